#pragma once

#include <vector>

#include "board/effects.hpp"
#include "board/host/sql.hpp"

// The table of runs that later tasks may reuse. A row holds all that one write brought of one task's rule.
namespace artel {

void insert_cached_runs(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans);

/// Leaves `parked` empty.
CachedRuns find_cached_runs(SQLite::Database& sqlite, const CacheQuery& query);

}  // namespace artel
