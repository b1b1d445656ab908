#pragma once

#include "lib/task/task.hpp"

namespace artel {

/// Encoded. With other entries, it still fits a message.
inline constexpr std::size_t batch_bytes_max = std::size_t{32} << 20U;

/// What a user appends to an open task. Batches have one order, so their ids are those of the whole task.
struct Batch {
  std::uint32_t number = 0;    // Counts from 0.
  std::uint64_t previous = 0;  // A hash of the batch before, as it was encoded.
  std::vector<Rule> rules;
  std::vector<File> files;
  std::vector<Subtask> subtasks;
  std::vector<FileId> results;  // They may be files of earlier batches.
  std::vector<CachedRun> precedents;
  std::uint32_t commands = 0;  // Of the whole task, for the board to list.
  bool closes = false;
  SeatId owner{};  // Of its subtasks, at first, since the founder may be long gone.

  ARTEL_FIELDS(number, previous, rules, files, subtasks, results, precedents, commands, closes, owner)
};

/// How long a task's tables were.
struct Extent {
  std::size_t rules = 0;
  std::size_t files = 0;
  std::size_t subtasks = 0;
};
inline Extent extent_of(const Task& task) { return {task.rules.size(), task.files.size(), task.subtasks.size()}; }

/// As `validate`, for what has been appended to a valid task, and in time that goes by that alone. It leaves out
/// whether names and made paths are unique.
void validate_addition(const Task& task, const Extent& before);

}  // namespace artel
