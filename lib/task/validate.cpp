#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <span>
#include <unordered_map>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/task/batch.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"
#include "lib/task/task.hpp"

namespace artel {
namespace {

void require(bool holds, std::string_view subject, std::string_view fault) {
  if (holds) return;
  throw InputError(fmt::format("the task is malformed: '{}' {}", printable(subject.substr(0, name_bytes_max)), fault));
}

bool is_text(const std::string& text) { return text.size() <= text_bytes_max && text.find('\0') == std::string::npos; }

bool is_name(const std::string& name) { return name.size() <= name_bytes_max && is_text(name); }

bool is_duration(const std::optional<Duration>& duration) {
  return !duration || (*duration >= 0s && *duration <= duration_max);
}

/// The ids seen in one list. Starting on the next list costs nothing.
template <class Id>
class Seen {
 public:
  explicit Seen(std::size_t ids) : list_of_(ids) {}

  /// Starts on this list. False if an id is out of range or comes twice.
  bool load(std::span<const Id> ids) {
    ++list_;
    return std::ranges::all_of(
        ids, [&](Id id) { return list_of_.contains(id) && std::exchange(list_of_[id], list_) != list_; });
  }
  bool contains(Id id) const { return list_of_[id] == list_; }

 private:
  Table<Id, std::uint32_t> list_of_;
  std::uint32_t list_ = 0;
};

void check_env(const std::vector<Variable>& env) {
  for (const auto& [name, value] : env) {
    require(is_variable_name(name), name, "is no name for a variable");
    require(is_text(value), name, "has a value that is too long or holds a NUL");
  }
}

void check_header(const Task& task) {
  if (task.format > task_format) {
    throw InputError(fmt::format("the task is in format {}, and this artel reads up to format {}; upgrade artel here",
                                 task.format, task_format));
  }
  require(task.format != 0, task.name, "has no format");
  require(is_name(task.name), task.name, "is no name for a task");
  require(std::ranges::all_of(task.shell, is_text), task.name, "has a shell that is too long or holds a NUL");
  require(is_duration(task.deadline), task.name, "has a deadline out of range");
  require(std::isfinite(task.reward) && task.reward >= 0, task.name, "has a reward out of range");
  require(task.priority >= -priority_max && task.priority <= priority_max, task.name, "has a priority out of range");
  require(!task.subtasks.empty() || task.is_open(), task.name, "has no subtasks");
  require(!task.is_open() || (task.rules.empty() && task.files.empty() && !task.grows() && !task.budget), task.name,
          "is open, and not posted empty");
  require(is_duration(task.idle_limit), task.name, "has an idle limit out of range");
  const auto commands =
      static_cast<std::size_t>(std::ranges::count(task.subtasks, SubtaskKind::command, &Subtask::kind));
  require(std::max(task.rules.size(), commands) <= subtasks_max && task.subtasks.size() - commands <= stand_ins_max,
          task.name, "has too many subtasks");
  require(std::ranges::is_sorted(task.precedents, {}, &CachedRun::signature), task.name, "has precedents out of order");
  require(task.files.size() <= files_max, task.name, "has too many files");
  require(task.loops.size() <= loops_max && (task.loops.empty() || task.grows()), task.name, "has bad loops");
  for (const Rule& rule : task.rules)
    require(rule.stage + (rule.is_in_loop ? 1ULL : 0ULL) <= task.loops.size(), rule.name,
            "has a loop that does not exist");
  check_env(task.env);
}

void check_settings(const Settings& settings, const Rule& rule) {
  const Resources& needs = settings.needs;
  require(needs.cores >= 1 && std::max(needs.cores, needs.gpus) <= processors_max, rule.name,
          "needs a number of cores or GPUs that is out of range");
  require(std::ranges::all_of(needs.tags, is_name) &&
              std::ranges::adjacent_find(needs.tags, std::greater_equal()) == needs.tags.end(),
          rule.name, "has tags that are bad, repeated or out of order");
  const auto is_sound = [](const NamedCount& need) {
    return is_name(need.name) && need.count > 0 && need.count <= named_count_max;
  };
  require(needs.named.size() <= named_resources_max && std::ranges::all_of(needs.named, is_sound) &&
              std::ranges::adjacent_find(needs.named, std::greater_equal(), &NamedCount::name) == needs.named.end(),
          rule.name, "has resources that are bad, repeated or out of order");
  require(std::ranges::is_sorted(needs.features), rule.name, "has features out of order");
  require(is_duration(settings.estimate) && is_duration(settings.timeout), rule.name, "has a time out of range");
}

void check_rule(const Rule& rule) {
  const Resources& needs = rule.needs;
  require(!rule.name.empty() && is_name(rule.name), rule.name, "is no name for a subtask");
  require(is_text(rule.run), rule.name, "has a command that is too long or holds a NUL");
  require(rule.loop.size() <= loop_variables_max && std::ranges::all_of(rule.loop, is_variable_name), rule.name,
          "has bad loop variables");
  check_settings({needs, rule.larger_memory, rule.estimate, rule.timeout}, rule);
  require(rule.at_most != 0U, rule.name, "may never run");
  require(std::ranges::all_of(rule.shell, is_text) && is_text(rule.software.source) &&
              rule.software.kind <= Software::Kind::container,
          rule.name, "has a bad shell, environment or image");
  require(std::ranges::all_of(rule.secrets, is_variable_name), rule.name, "has a secret with a bad name");
  require(rule.retries <= retries_max, rule.name, "has too many retries");
  require(!needs.volunteers || (rule.verify >= verify_min && rule.verify <= verify_max), rule.name,
          "has a `verify` out of range");
  require(is_text(rule.compare), rule.name, "has a `compare` that is too long or holds a NUL");
  require(rule.preload.size() <= preloaded_modules_max && std::ranges::all_of(rule.preload, is_name), rule.name,
          "has too much to preload, or a bad name among it");
  check_env(rule.env);
}

/// Checks the files themselves, and then each list of them that lands in one folder.
class FileChecker {
 public:
  explicit FileChecker(const Task& task) : task_(task), enclosing_(task.files.size()), seen_(task.files.size()) {
    std::unordered_map<std::string_view, FileId> by_path(task.files.size());
    for (const FileId id : task.files.ids()) {
      const File& file = task.files[id];
      require(is_safe_path(file.path), file.path, "is not a plain path inside the task's folder");
      require(file.maker.has_value() != file.shipped.has_value(), file.path, "must be either made or shipped");
      require(file.kind == FileKind::plain || (file.maker && (file.kind == FileKind::piece || file.is_directory())),
              file.path, "is of the wrong kind");
      require(by_path.emplace(without_slash(file.path), id).second, file.path, "is listed twice");
    }
    for (const FileId id : task.files.ids()) {
      const File& file = task.files[id];
      for (auto above = parent_of(without_slash(file.path)); !above.empty(); above = parent_of(above)) {
        const auto found = by_path.find(above);
        if (found == by_path.end()) continue;
        // One subtask may be sent a folder and another a file from it. What is made has its path to itself.
        const File& outer = task.files[found->second];
        const bool is_its_piece = file.kind == FileKind::piece && outer.kind == FileKind::listed;
        require(outer.is_directory() && outer.maker == file.maker && (!file.maker || is_its_piece), file.path,
                "lies inside another file");
        enclosing_[id] = found->second;
        break;
      }
      require(file.kind != FileKind::piece || enclosing_[id], file.path, "is a piece of no directory");
    }
  }

  void check_list(std::span<const FileId> files, std::string_view owner) {
    require(seen_.load(files), owner, "lists a file twice, or one that does not exist");
    for (const FileId file : files) {
      for (auto outer = enclosing_[file]; outer; outer = enclosing_[*outer]) {
        require(!seen_.contains(*outer), task_.files[file].path, "is listed together with a directory that holds it");
      }
    }
  }

  void check_outputs(std::span<const FileId> files, std::string_view owner) {
    require(seen_.load(files), owner, "lists a file twice, or one that does not exist");
    require(std::ranges::is_partitioned(files, [&](FileId file) { return task_.files[file].kind != FileKind::piece; }),
            owner, "has an output after its pieces");
  }

 private:
  const Task& task_;
  Table<FileId, std::optional<FileId>> enclosing_;
  Seen<FileId> seen_;
};

void check_kind(const Task& task, const Subtask& subtask, const Rule& rule) {
  if (subtask.kind == SubtaskKind::command) {
    require(subtask.values.size() == rule.loop.size() && std::ranges::all_of(subtask.values, is_text), rule.name,
            "has values that do not fit its loop");
    return;
  }
  require(subtask.kind == SubtaskKind::junction || subtask.kind == SubtaskKind::placeholder, rule.name,
          "is of an unknown kind");
  require(subtask.values.empty() && subtask.outputs.empty(), rule.name, "has values or outputs, and is no command");
  if (subtask.kind == SubtaskKind::junction) {
    const auto is_junction = [&](SubtaskId parent) { return task.subtasks[parent].kind == SubtaskKind::junction; };
    require(std::ranges::none_of(subtask.after, is_junction), rule.name, "has a junction after a junction");
    return;
  }
  const auto is_listed = [&](FileId file) { return task.files[file].kind == FileKind::listed; };
  require(std::ranges::any_of(subtask.inputs, is_listed) || !subtask.after.empty() || !task.loops.empty(), rule.name,
          "has a placeholder that waits for no directory");
}

/// Journals know a command by its name.
void check_names(const Task& task) {
  std::vector<std::pair<std::size_t, SubtaskId>> hashes;
  hashes.reserve(task.subtasks.size());
  for (const SubtaskId id : task.subtasks.ids()) {
    if (task.subtasks[id].kind == SubtaskKind::command)
      hashes.emplace_back(std::hash<std::string>()(name_of(task, id)), id);
  }
  std::ranges::sort(hashes);
  std::set<std::string> alike;
  for (std::size_t i = 1; i < hashes.size(); ++i) {
    if (hashes[i].first != hashes[i - 1].first) continue;
    alike.insert(name_of(task, hashes[i - 1].second));
    const std::string name = name_of(task, hashes[i].second);
    require(!alike.contains(name), name, "names two subtasks");
  }
}

/// Its lists hold only ids that exist.
void check_subtask(const Task& task, SubtaskId id) {
  const Subtask& subtask = task.subtasks[id];
  const Rule& rule = task.rules[subtask.rule];
  check_kind(task, subtask, rule);
  if (subtask.settings) check_settings(*subtask.settings, rule);
  require(!subtask.required ||
              std::ranges::all_of(*subtask.required, [&](FileId file) { return task.files.contains(file); }),
          rule.name, "requires a file that does not exist");
  require(!subtask.checkpoint || is_safe_path(*subtask.checkpoint), rule.name, "has a checkpoint outside its folder");
  const auto is_absolute = [](std::string_view path) { return path.starts_with('/') && is_safe_path(path.substr(1)); };
  require(std::ranges::all_of(subtask.absolute_paths(), is_absolute), rule.name, "has a malformed absolute input");
  const auto is_earlier = [&](std::optional<SubtaskId> parent) { return !parent || *parent < id; };
  const auto maker = [&](FileId file) { return task.files[file].maker; };
  require(std::ranges::all_of(subtask.after, is_earlier) && std::ranges::all_of(subtask.inputs, is_earlier, maker),
          rule.name, "comes before a subtask that it waits on");
  require(std::ranges::all_of(subtask.outputs, [&](FileId file) { return maker(file) == id; }), rule.name,
          "lists an output that it does not make");
}

template <class Id>
bool are_distinct_ids(const Few<Id>& ids, std::size_t end) {
  return std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end() &&
         (ids.empty() || index_of(ids.back()) < end);
}

void check_apart(const Task& task, const Few<FileId>& inputs) {
  if (inputs.size() < 2) return;
  std::set<std::string_view> paths;
  for (const FileId input : inputs)
    require(paths.insert(without_slash(task.files[input].path)).second, task.files[input].path, "is listed twice");
  for (const std::string_view path : paths) {
    for (auto above = parent_of(path); !above.empty(); above = parent_of(above))
      require(!paths.contains(above), path, "is listed together with a directory that holds it");
  }
}

void check_subtasks(const Task& task, FileChecker& files) {
  Seen<SubtaskId> parents(task.subtasks.size());
  std::size_t links = 0;
  std::size_t outputs = 0;
  for (const SubtaskId id : task.subtasks.ids()) {
    const Subtask& subtask = task.subtasks[id];
    require(task.rules.contains(subtask.rule), task.name, "has a subtask with no rule");
    const Rule& rule = task.rules[subtask.rule];
    links += subtask.inputs.size() + subtask.after.size();
    require(links <= links_max, task.name, "has too many dependencies");

    files.check_list(subtask.inputs, rule.name);
    files.check_outputs(subtask.outputs, rule.name);
    require(parents.load(subtask.after), rule.name, "waits on a subtask twice, or on one that does not exist");
    check_subtask(task, id);
    outputs += subtask.outputs.size();
  }
  const auto made = std::ranges::count_if(task.files, [](const File& file) { return file.maker.has_value(); });
  require(std::cmp_equal(made, outputs), task.name, "has a file that its maker does not list");
}

}  // namespace

void validate(const Task& task) {
  check_header(task);
  std::ranges::for_each(task.rules, check_rule);
  FileChecker files(task);
  check_subtasks(task, files);
  check_names(task);
  files.check_list(task.results, task.name);
  for (const FileId result : task.results) {
    require(task.files[result].kind != FileKind::piece, task.files[result].path, "is a piece, and cannot be a result");
  }
}

void validate_addition(const Task& task, const Extent& before) {
  if (std::max(task.subtasks.size(), task.rules.size()) > subtasks_max || task.files.size() > files_max) {
    throw InputError(fmt::format("an open task may have {} subtasks and {} files in all; close it, and open another",
                                 subtasks_max, files_max));
  }
  for (const RuleId id : task.rules.ids(before.rules)) {
    const Rule& rule = task.rules[id];
    check_rule(rule);
    require(rule.stage == 0 && !rule.is_in_loop && !rule.needs.volunteers, rule.name, "cannot be in an open task");
  }
  std::size_t made = 0;
  for (const FileId id : task.files.ids(before.files)) {
    const File& file = task.files[id];
    require(is_safe_path(file.path), file.path, "is not a plain path inside the task's folder");
    require(file.maker.has_value() != file.shipped.has_value(), file.path, "must be either made or shipped");
    require(file.kind == FileKind::plain, file.path, "is of the wrong kind");
    made += file.maker ? 1 : 0;
  }
  for (const SubtaskId id : task.subtasks.ids(before.subtasks)) {
    const Subtask& subtask = task.subtasks[id];
    require(task.rules.contains(subtask.rule), task.name, "has a subtask with no rule");
    const std::set<FileId> outputs(subtask.outputs.begin(), subtask.outputs.end());
    require(are_distinct_ids(subtask.inputs, task.files.size()) && are_distinct_ids(subtask.after, index_of(id)) &&
                outputs.size() == subtask.outputs.size() && (outputs.empty() || task.files.contains(*outputs.rbegin())),
            task.rule_of(id).name, "lists a file or a subtask twice, out of order, or one that does not exist");
    require(subtask.kind != SubtaskKind::placeholder, task.rule_of(id).name, "cannot be in an open task");
    check_subtask(task, id);
    check_apart(task, subtask.inputs);
    made -= outputs.size();
  }
  require(made == 0, task.name, "has a file that its maker does not list");
}

}  // namespace artel
