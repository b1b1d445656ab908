#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/amount.hpp"
#include "lib/base/blob.hpp"
#include "lib/base/few.hpp"
#include "lib/base/fields.hpp"
#include "lib/base/ids.hpp"
#include "lib/base/rare.hpp"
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
  bool volunteers = false;        // Work that asks for them runs nowhere else, and they get no other work.

  /// Cores, memory and GPUs; tags are not used up.
  void add(const Resources& other) {
    cores += other.cores;
    memory += other.memory;
    gpus += other.gpus;
  }
  void take(const Resources& part) {
    cores -= part.cores;
    memory -= part.memory;
    gpus -= part.gpus;
  }

  auto operator<=>(const Resources&) const = default;
  ARTEL_FIELDS(cores, memory, gpus, tags, volunteers)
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
  bool cache = true;
  std::optional<Resources> prefer;  // Zero stands for no preference.
  double verify = 0;                // If it needs volunteers, how often their result may be wrong.
  std::string compare;              // Says whether two of their results are the same. Empty to go by digests.
  bool backup = true;               // A second copy may be started on purpose.

  ARTEL_FIELDS(name, run, loop, env, needs, estimate, timeout, retries, cache, prefer, verify, compare, backup)
};

/// Only commands run, and only they count as subtasks for the user. The others have no values and no outputs.
enum class SubtaskKind : std::uint8_t {
  command,
  /// Holds inputs, or `after`s, that many subtasks share. To be `after` it is to have them all. It is after no
  /// junction.
  junction,
  /// Stands for the subtasks of its rule that wait on a directory's contents. It reads that directory, and all that
  /// they might read; whatever might read their outputs, or waits on their rule, is `after` it. It never ends.
  placeholder,
};

struct Subtask {
  RuleId rule{};
  std::vector<std::string> values;  // One for each loop variable.
  Few<FileId> inputs;               // Each once.
  Few<FileId> outputs;
  Few<SubtaskId> after;  // Each once.
  SubtaskKind kind = SubtaskKind::command;

  ARTEL_POSITIONS(rule, values, inputs, outputs, after, kind)
};

enum class FileKind : std::uint8_t {
  plain,
  listed,  // An output directory that a `foreach` loops over. Its maker's receipt names the files in it...
  piece,   // ...and this is one of those. Pieces come last among their maker's outputs, and are no results.
};

/// A file in a listed directory.
struct Piece {
  std::string path;  // From the task's folder.
  Blob blob;

  bool operator==(const Piece&) const = default;
  ARTEL_POSITIONS(path, blob)
};

struct File {
  std::string path;                // Relative and normal. A directory ends with '/'.
  std::optional<SubtaskId> maker;  // None for a file that the user ships...
  Rare<Blob> shipped;              // ...whose content the client fills in as it posts the task.
  FileKind kind = FileKind::plain;

  bool is_directory() const { return path.ends_with('/'); }
  ARTEL_POSITIONS(path, maker, shipped, kind)
};

/// A run in an earlier task. It serves any subtask with the same signature that would read the same.
struct Precedent {
  std::uint64_t signature = 0;
  std::uint64_t read = 0;
  Few<Blob> wrote;
  std::vector<Piece> pieces;
  Duration duration{};
  std::vector<Digest> parked;  // Those of its files that the board has.
  Few<std::uint16_t> marks;    // One for each input, if it had few: enough to tell a user which has changed.

  ARTEL_POSITIONS(signature, read, wrote, pieces, duration, parked, marks)
};

/// A task with every loop and glob expanded: what is posted.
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
  bool fail_fast = false;
  bool forced = false;  // Its user wanted nothing reused.
  /// All that it takes to expand the task again, once listed directories are made. Empty if it has none.
  std::string recipe;
  std::vector<Precedent> precedents;  // By signature.
  std::optional<Amount> budget;       // With one, it goes to the market.

  const Rule& rule_of(SubtaskId subtask) const { return rules[subtasks[subtask].rule]; }
  ARTEL_FIELDS(format, name, env, shell, deadline, reward, rules, subtasks, files, results, fail_fast, forced, recipe,
               precedents, budget)
};

/// For each listed directory that is made, by its path, the sorted paths of its pieces.
using Contents = std::map<std::string, std::vector<std::string>>;

/// `init`, or `step[3,7]`.
std::string name_of(const Task& task, SubtaskId subtask);

/// Those whose loops are not empty.
std::vector<RuleId> rules_in_use(const Task& task);

bool satisfies(const Resources& offer, const Resources& needs);

/// Throws InputError unless a task that came from elsewhere keeps every promise made above, with no path that leaves
/// its folder and content for each shipped file.
void validate(const Task& task);

}  // namespace artel
