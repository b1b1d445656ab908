#pragma once

#include "dashboard/watched_task.hpp"

// What the API tells of one task beyond its status. docs/operating/api.md has the shapes: add fields, and never rename
// or drop one.
namespace artel::cli {

std::string graph_json(const WatchedTask& task);

struct TimelinePage {
  std::string json;
  std::string cursor;    // For the next.
  bool is_last = false;  // The task has ended, and this is the rest of it.
};
/// What has changed since the page that gave this cursor. With any other, from the beginning.
TimelinePage timeline_page(const WatchedTask& task, const std::string& cursor);

std::string shunned_json(const std::vector<Shunned>& shunned);
/// Reads what the judges have printed, for no longer than until then.
std::string rounds_json(WatchedTask& task, TimePoint until);

}  // namespace artel::cli
