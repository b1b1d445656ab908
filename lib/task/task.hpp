#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/base/fields.hpp"
#include "lib/base/ids.hpp"
#include "lib/base/table.hpp"
#include "lib/base/time.hpp"

namespace artel {

inline constexpr std::uint32_t task_format = 1;

/// What a subtask must have, or what a node has.
struct Resources {
  std::uint32_t cores = 1;
  std::uint64_t memory = 0;  // Bytes.
  std::uint32_t gpus = 0;
  std::vector<std::string> tags;  // Sorted, each once.

  auto operator<=>(const Resources&) const = default;
  ARTEL_FIELDS(cores, memory, gpus, tags)
};

struct Variable {
  std::string name;
  std::string value;

  ARTEL_POSITIONS(name, value)
};

/// One entry under `subtasks:`: all that the subtasks of its `foreach` have in common.
struct Rule {
  std::string name;
  std::string run;
  std::vector<std::string> loop;  // The names of its loop variables.
  std::vector<Variable> env;
  Resources needs;
  std::optional<Duration> estimate;  // At speed 1.
  std::optional<Duration> timeout;
  std::uint32_t retries = 0;

  ARTEL_FIELDS(name, run, loop, env, needs, estimate, timeout, retries)
};

struct Subtask {
  RuleId rule{};
  std::vector<std::string> values;  // One for each loop variable.
  std::vector<FileId> inputs;       // Each once.
  std::vector<FileId> outputs;
  std::vector<SubtaskId> after;  // Each once.

  ARTEL_POSITIONS(rule, values, inputs, outputs, after)
};

struct File {
  std::string path;                // Relative and normal. A directory ends with '/'.
  std::optional<SubtaskId> maker;  // None for a file that the user ships...
  std::optional<Blob> shipped;     // ...whose content the client fills in as it posts the task.

  bool is_directory() const { return path.ends_with('/'); }
  ARTEL_POSITIONS(path, maker, shipped)
};

/// A task with every loop and glob expanded: what is posted, and what journals refer to by position.
struct Task {
  std::uint32_t format = task_format;
  std::string name;
  std::vector<Variable> env;       // `vars`, then `env`. A later name overrides an earlier one.
  std::vector<std::string> shell;  // A program and its flags; `-c` and the command follow. Empty for the default.
  std::optional<Duration> deadline;
  double reward = 0;
  Table<RuleId, Rule> rules;
  Table<SubtaskId, Subtask> subtasks;  // Every subtask comes after all that it waits on.
  Table<FileId, File> files;
  std::vector<FileId> results;  // Each once.

  const Rule& rule_of(SubtaskId subtask) const { return rules[subtasks[subtask].rule]; }
  ARTEL_FIELDS(format, name, env, shell, deadline, reward, rules, subtasks, files, results)
};

/// `init`, or `step[3,7]`.
std::string name_of(const Task& task, SubtaskId subtask);

bool satisfies(const Resources& offer, const Resources& needs);

/// Throws InputError unless a task that came from elsewhere keeps every promise made above, with no path that leaves
/// its folder and content for each shipped file.
void validate(const Task& task);

}  // namespace artel
