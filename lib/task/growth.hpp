#pragma once

#include <utility>
#include <vector>

#include "lib/base/ids.hpp"

namespace artel {

struct Edges {
  std::vector<std::pair<FileId, SubtaskId>> inputs;     // A file, and its reader.
  std::vector<std::pair<SubtaskId, SubtaskId>> afters;  // A subtask, and its follower.
  std::vector<FileId> results;                          // The user is their reader.
};

/// What one step has changed in a task that grows.
struct Growth {
  std::vector<SubtaskId> subtasks;  // Appended, retired or brought back.
  std::vector<FileId> pieces;
  Edges added;
  Edges dropped;
};

}  // namespace artel
