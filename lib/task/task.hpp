#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/base/amount.hpp"
#include "lib/base/blob.hpp"
#include "lib/base/few.hpp"
#include "lib/base/fields.hpp"
#include "lib/base/hash.hpp"
#include "lib/base/ids.hpp"
#include "lib/base/rare.hpp"
#include "lib/base/table.hpp"
#include "lib/base/time.hpp"
#include "lib/task/round.hpp"
#include "lib/task/software.hpp"

namespace artel {

inline constexpr std::uint32_t task_format = 2;

/// So many of something that a node counts, such as licences.
struct NamedCount {
  std::string name;
  std::uint32_t count = 0;

  auto operator<=>(const NamedCount&) const = default;
  ARTEL_POSITIONS(name, count)
};

/// What a subtask must have, or what a node has.
struct Resources {
  std::uint32_t cores = 1;
  std::uint64_t memory = 0;  // Bytes.
  std::uint32_t gpus = 0;
  std::vector<std::string> tags;      // Sorted, each once.
  bool volunteers = false;            // Work that asks for them runs nowhere else, and they get no other work.
  std::vector<NamedCount> named;      // Sorted, each name once.
  std::vector<std::string> features;  // Engines, and the names of secrets. Sorted, each once.

  /// Tags and features are not used up.
  void add(const Resources& other);
  void take(const Resources& part);
  std::uint32_t count_of(std::string_view name) const;
  /// Runs that need this can keep each other waiting while cores are free.
  bool is_more_than_cores() const { return memory > 0 || gpus > 0 || !named.empty(); }
  /// Most nodes lack what this needs.
  bool is_special() const { return gpus > 0 || !tags.empty() || !named.empty() || !features.empty(); }

  auto operator<=>(const Resources&) const = default;
  ARTEL_FIELDS(cores, memory, gpus, tags, volunteers, named, features)
};

struct Variable {
  std::string name;
  std::string value;

  ARTEL_POSITIONS(name, value)
};

/// Between the items of a loop variable that is a list.
inline constexpr char list_separator = '\x1f';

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
  std::optional<Resources> prefer;   // Zero stands for no preference.
  double verify = 0;                 // If it needs volunteers, how often their result may be wrong.
  std::string compare;               // Says whether two of their results are the same. Empty to go by digests.
  bool backup = true;                // A second copy may be started on purpose.
  bool is_worker = false;            // `run` starts a process that serves one run after another.
  std::vector<std::string> preload;  // Python modules.
  std::uint32_t stage = 0;           // So many of the task's loops end before it begins...
  bool is_in_loop = false;           // ...and it has subtasks in the rounds of the next.
  std::uint32_t last_rounds = 0;     // So many of its first loop variables hold a loop's last round, and name nothing.
  bool has_checkpoint = false;
  std::optional<std::uint32_t> at_most;      // Runs at once.
  std::uint64_t output_bytes = 0;            // Of each output in earlier runs, for a quote.
  std::vector<std::uint64_t> larger_memory;  // Rising. A run that has outgrown its memory gets the next.
  bool needs_vary = false;  // Its subtasks have settings of their own. Its needs are then the least of theirs.
  bool may_fail = false;
  std::vector<std::string> shell;  // Empty for the task's.
  Software software;
  std::vector<std::string> secrets;  // Their names, sorted.
  std::vector<std::uint32_t> lists;  // The places of those loop variables that are lists, and so name nothing.
  bool reports_outputs = false;      // The tiny ones go in its receipts, for a client that waits on them.
  bool stages_once = false;          // Its worker reads the inputs that all runs share from its own folder.

  bool is_warm() const { return is_worker || !preload.empty(); }

  ARTEL_FIELDS(name, run, loop, env, needs, estimate, timeout, retries, cache, prefer, verify, compare, backup,
               is_worker, preload, stage, is_in_loop, last_rounds, has_checkpoint, at_most, output_bytes, larger_memory,
               needs_vary, may_fail, shell, software, secrets, lists, reports_outputs, stages_once)
};

/// The part of a rule that may use its loop variables.
struct Settings {
  Resources needs;
  std::vector<std::uint64_t> larger_memory;
  std::optional<Duration> estimate;
  std::optional<Duration> timeout;

  ARTEL_POSITIONS(needs, larger_memory, estimate, timeout)
};

/// Only commands run, and only they count as subtasks for the user. The others have no values and no outputs.
enum class SubtaskKind : std::uint8_t {
  command,
  /// Holds inputs, or `after`s, that many subtasks share. To be `after` it is to have them all. It is after no
  /// junction.
  junction,
  /// Stands for the subtasks of its rule that wait on a directory's contents. It reads that directory; whatever might
  /// read their outputs, or waits on their rule, is `after` it. It never ends.
  placeholder,
  /// Is after a placeholder, and reads all that its subtasks might, so that those files are kept. Nothing waits on it,
  /// so a wrong guess closes no cycle. A posted task has none: there, the placeholder itself has these inputs.
  retainer,
};

struct Subtask {
  RuleId rule{};
  std::vector<std::string> values;  // One for each loop variable.
  Few<FileId> inputs;               // Each once.
  Few<FileId> outputs;
  Few<SubtaskId> after;  // Each once.
  SubtaskKind kind = SubtaskKind::command;
  bool is_retired = false;  // It keeps its id and its outputs, and has no edges. Never in a posted task.

  Rare<Few<FileId>> required;  // The inputs that it names one by one. It is skipped if one is left out.
  Rare<std::string> checkpoint;
  Round round{};                                   // Never in a posted task.
  Rare<std::vector<std::string>> absolute_inputs;  // Sorted. They are used where they lie, and never copied.
  Rare<Settings> settings;                         // If those of its rule vary.

  std::span<const std::string> absolute_paths() const {
    return absolute_inputs ? std::span<const std::string>(*absolute_inputs) : std::span<const std::string>();
  }

  ARTEL_POSITIONS(rule, values, inputs, outputs, after, kind, required, checkpoint, absolute_inputs, settings)
};

enum class FileKind : std::uint8_t {
  plain,
  listed,  // An output directory that a `foreach` loops over. Its maker's receipt names the files in it...
  piece,   // ...and this is one of those. Pieces come last among their maker's outputs, and are no results.
};

/// A file or an empty folder in a listed directory.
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
  bool is_optional = false;
  bool is_only_kept = false;  // It is a result only so that the board has it for reuse.

  bool is_directory() const { return path.ends_with('/'); }
  ARTEL_POSITIONS(path, maker, shipped, kind, is_optional, is_only_kept)
};

/// A hash of an agent's name. Two that share one only make a community wait for the wrong agent.
enum class AgentTag : std::uint32_t {};
inline AgentTag tag_of(std::string_view agent) { return static_cast<AgentTag>(hash_in(0, agent)); }

/// A file outside its folder that a run named, and wrote.
struct WrittenFile {
  std::string name;
  bool is_changed = true;          // If not, it was given the content that it had.
  Hash128 content;                 // As the run left it. Zero if it only appended.
  std::uint64_t prefix_bytes = 0;  // If not zero, it may be a log, and only so much of it counts.

  ARTEL_POSITIONS(name, is_changed, content, prefix_bytes)
};

/// What a run could depend on beyond its command and its inputs.
struct Context {
  /// The programs and absolute paths that it names, and its agent's variables. Zero if nothing needs to be checked.
  Hash128 outside;
  Rare<std::vector<WrittenFile>> written;  // Those are no part of it.
  Rare<Hash128> after;                     // The runs that it was `after`.
  AgentTag agent{};
  Few<std::uint32_t> marks;  // One for each part of `outside`, if it has few: enough to tell a user which has changed.

  Hash128 after_or_zero() const { return after ? *after : Hash128{}; }
  ARTEL_POSITIONS(outside, written, after, agent, marks)
};

/// A run in an earlier task. It serves any subtask with the same signature that would read the same, in the same
/// context.
struct CachedRun {
  Hash128 signature;
  Hash128 read;
  Few<Blob> wrote;
  std::vector<Piece> pieces;
  Duration duration{};
  std::vector<Digest> parked;  // Those of its files that the board has.
  Few<std::uint16_t> marks;    // One for each input, if it had few: enough to tell a user which has changed.
  Context context;

  ARTEL_POSITIONS(signature, read, wrote, pieces, duration, parked, marks, context)
};

/// One entry under `until`.
struct UntilLoop {
  std::string variable;
  std::string stop;  // The path that ends it, as typed.
  std::int64_t cap = 0;

  ARTEL_FIELDS(variable, stop, cap)
};

/// A task with every loop and glob expanded: what is posted.
struct Task {
  std::uint32_t format = task_format;
  std::string name;
  std::vector<Variable> env;       // `vars`, then `env`. A later name overrides an earlier one.
  std::vector<std::string> shell;  // A program and its flags; `-c` and the command follow. Empty for the default.
  std::optional<Duration> deadline;
  double reward = 0;
  std::int32_t priority = 0;
  Table<RuleId, Rule> rules;
  Table<SubtaskId, Subtask> subtasks;  // As posted, every subtask comes after all that it waits on.
  Table<FileId, File> files;
  std::vector<FileId> results;  // Each once.
  bool fail_fast = false;
  bool forced = false;  // Its user wanted nothing reused.
  /// All that it takes to expand the task further, as listed directories are made and rounds are reached. Empty if it
  /// has neither.
  std::string recipe;
  std::vector<UntilLoop> loops;       // In the order in which they run.
  std::vector<CachedRun> precedents;  // By signature, and then the newest first.
  std::optional<Amount> budget;       // With one, it goes to the market.
  bool has_fixed_pool = false;        // No other machine will come, so it waits for nothing that this one lacks.
  std::uint32_t cores_max = 0;        // If not zero, no subtask asks for more.
  std::vector<std::string> rerun;     // The subtasks, as its user named them, for which nothing is reused.
  bool has_targets = false;           // It is only a part of what its file describes.
  /// An open task is posted empty, and its user adds batches. It closes by itself after so long with nothing to do.
  std::optional<Duration> idle_limit;

  /// Folders that subtasks name as inputs, and into which a loop came to write nothing. Never in a posted task.
  std::map<SubtaskId, std::vector<std::string>> empty_folders;

  /// In format 1, a stored task's hashes have 64 bits, and its runs no context.
  bool has_wide_hashes() const { return format > 1; }
  bool is_open() const { return idle_limit.has_value(); }
  bool grows() const { return !recipe.empty(); }
  const Rule& rule_of(SubtaskId subtask) const { return rules[subtasks[subtask].rule]; }
  const std::vector<std::string>& shell_of(const Rule& rule) const { return rule.shell.empty() ? shell : rule.shell; }

  const Resources& needs_of(SubtaskId id) const { return setting(id, &Settings::needs, &Rule::needs); }
  const auto& larger_memory_of(SubtaskId id) const {
    return setting(id, &Settings::larger_memory, &Rule::larger_memory);
  }
  const auto& estimate_of(SubtaskId id) const { return setting(id, &Settings::estimate, &Rule::estimate); }
  const auto& timeout_of(SubtaskId id) const { return setting(id, &Settings::timeout, &Rule::timeout); }
  template <class Value>
  const Value& setting(SubtaskId id, Value Settings::* own, Value Rule::* common) const {
    return subtasks[id].settings ? (*subtasks[id].settings).*own : rule_of(id).*common;
  }

  /// Once per edge, so a parent that makes two of the inputs comes twice.
  template <class Visit>
  void for_each_parent(SubtaskId subtask, Visit visit) const {
    for (const FileId input : subtasks[subtask].inputs) {
      if (const auto& maker = files[input].maker) visit(*maker);
    }
    for (const SubtaskId parent : subtasks[subtask].after) visit(parent);
  }

  ARTEL_FIELDS(format, name, env, shell, deadline, reward, rules, subtasks, files, results, fail_fast, forced, recipe,
               precedents, budget, loops, priority, has_fixed_pool, cores_max, rerun, has_targets, idle_limit)
};

/// What journals call a command of a task that grows.
SubtaskKey key_by_name(const Task& task, SubtaskId command);

/// `init`, or `step[3,7]`.
std::string name_of(const Task& task, SubtaskId subtask);

/// Whether a user's name stands for it: its rule's, its own, or its own with only the first values.
bool is_named(const Task& task, SubtaskId subtask, std::string_view name);

/// The task's, the loop's and the rule's. A later name overrides an earlier one.
std::vector<Variable> variables_of(const Task& task, SubtaskId subtask);
std::vector<Variable> variables_of(const Task& task, RuleId id, std::span<const std::string> values);

/// Those whose loops are not empty.
std::vector<RuleId> rules_in_use(const Task& task);

/// What some of a rule's subtasks ask for.
using RuleNeeds = std::pair<RuleId, Resources>;
/// Each once, in order.
std::vector<RuleNeeds> needs_in_use(const Task& task);

/// Of each rule, and of each subtask that has its own.
void change_settings(Task& task, const std::function<void(Settings&)>& change);

bool satisfies(const Resources& offer, const Resources& needs);

/// Throws InputError unless a task that came from elsewhere keeps every promise made above, with no path that leaves
/// its folder and content for each shipped file.
void validate(const Task& task);

}  // namespace artel
