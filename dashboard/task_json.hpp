#pragma once

#include "dashboard/pool_cache.hpp"

// What the API tells of one task beyond its status. docs/operating/api.md has the shapes: add fields, and never rename
// or drop one.
namespace artel::cli {

std::string graph_json(const WatchedTask& task);

struct TimelinePage {
  std::string json;
  bool is_last = false;  // The task has ended, and this is the rest of it.
};
/// What has changed since the page that gave this cursor. With any other, from the beginning.
TimelinePage timeline_page(const WatchedTask& task, const std::string& cursor);

/// Throws NotFound.
std::string logs_json(Connection& connection, const WatchedTask& task, const std::string& subtask);

}  // namespace artel::cli
