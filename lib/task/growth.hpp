#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/base/fields.hpp"
#include "lib/base/ids.hpp"
#include "lib/task/round.hpp"

namespace artel {

struct Edges {
  std::vector<std::pair<FileId, SubtaskId>> inputs;     // A file, and its reader.
  std::vector<std::pair<SubtaskId, SubtaskId>> afters;  // A subtask, and its follower.
  std::vector<FileId> results;                          // The user is their reader.
  std::vector<FileId> kept;                             // For subtasks that a loop has yet to give.
};

/// What one step has changed in a task that grows.
struct Growth {
  std::vector<SubtaskId> subtasks;  // Appended, retired or brought back.
  std::vector<FileId> pieces;
  Edges added;
  Edges dropped;
};

/// Retired subtasks, with their outputs, whose ids are free to be given to others.
struct Forgotten {
  std::vector<SubtaskId> subtasks;
  std::vector<SubtaskKey> commands;
  std::vector<FileId> files;
};

/// A subtask of a round that is over, which stays for the sake of its outputs.
struct SettledSubtask {
  RuleId rule{};
  std::vector<std::string> values;
  Round round{};

  ARTEL_POSITIONS(rule, values, round)
};

/// How far a task's loops have come.
struct LoopState {
  Round settled{};  // The rounds before it are over. Of their subtasks, only these stay:
  std::vector<SettledSubtask> subtasks;
  std::vector<std::string> last_rounds;  // Of the loops that have ended, as their variables spell them.
  std::vector<Round> horizons;           // For each loop, the last round to expand.
};

/// A round that has been expanded.
struct OpenRound {
  Round round{};
  std::size_t subtasks_before = 0;  // In the expanded rounds of its loop.
};

/// The file with which a round can end its loop.
struct Stop {
  FileId file{};
  std::string value;  // Of the loop's variable.
};

}  // namespace artel
