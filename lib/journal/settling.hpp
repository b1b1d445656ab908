#pragma once

#include <optional>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/journal/journals.hpp"
#include "lib/journal/view.hpp"

// How a snapshot of a loop is made. Each of these takes time in proportion to the graph.

namespace artel {

struct SnapshotDraft {
  Settled settled;          // With only those of its files that are parked by now.
  std::vector<Blob> files;  // All that later subtasks may read of it.
  std::size_t gain = 0;     // The subtasks that it lets members forget.
};

/// The first round in which some subtask has yet to pass. None unless that is in the open loop.
std::optional<Round> first_unfinished_round(const View& view);

/// Of the rounds before this one, all of which must have passed.
SnapshotDraft draft_snapshot(const View& view, const Journals& journals, Round round);

/// It is pinned, its files are lost, and there is no hope of making the same again.
bool is_beyond_repair(const View& view, SubtaskId orphan);

}  // namespace artel
