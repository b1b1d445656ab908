#pragma once

#include <filesystem>
#include <memory>

#include "lib/client/connection.hpp"
#include "lib/graph/graph.hpp"

namespace artel {

/// A task whose files a board has. Nothing runs before it is posted.
struct Submission {
  std::shared_ptr<const Graph> graph;
  Posting posting;
  std::vector<Blob> files;
};

/// Those that could serve it, for its `precedents`.
std::vector<CachedRun> find_cached_runs(Connection& connection, const Task& task);

/// Uploads the task and the files that it ships, which are under `folder`.
Submission ship(Connection& connection, Task task, const std::filesystem::path& folder);

/// Once this returns the task is safe on a board's disk, and on that of each other that answers promptly. Posting it
/// again changes nothing.
Summary post(Connection& connection, const Submission& submission);

}  // namespace artel
