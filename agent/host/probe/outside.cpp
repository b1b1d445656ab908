#include "agent/host/probe/outside.hpp"

#include <algorithm>
#include <utility>

#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/system_files.hpp"
#include "lib/journal/cached_runs.hpp"

namespace artel {
namespace {

/// To tell what a run did to a file, that is read beforehand. A growing log must not be.
constexpr std::uint64_t hashed_beforehand_bytes_max = std::uint64_t{1} << 20U;

constexpr std::size_t marks_max = 64;

/// Their files are made up as they are read.
bool is_the_kernels(std::string_view path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

/// All of it that can name something.
Command text_of(const Task& task, SubtaskId subtask) {
  const std::span<const std::string> paths = task.subtasks[subtask].absolute_paths();
  const Rule& rule = task.rule_of(subtask);
  return {.run = rule.run,
          .shell = task.shell_of(rule),
          .env = variables_of(task, subtask),
          .absolute_inputs = {paths.begin(), paths.end()},
          .software = rule.software};
}

}  // namespace

std::vector<OutsideProbe::Named> OutsideProbe::before(const Command& command) {
  files_.begin_scan();
  std::vector<Named> all = look(command);
  for (Named& named : all) {
    if (named.file.size <= hashed_beforehand_bytes_max) named.content = files_.content_of(named.file);
  }
  return all;
}

void OutsideProbe::after(const std::vector<Named>& before, RunEnded& ended) {
  files_.begin_scan();
  ended.outside = environment_.hash();
  ended.marks = environment_.marks();
  for (const Named& old : before) {
    const FileStatus now = old.is_input ? files_.stat_all(old.name) : stat_named(old.file.path, old.use);
    const bool is_touched = now.stamp != old.file.stamp;
    const bool is_changed =
        now.size != old.file.size ||
        (old.content ? (is_touched || !old.file.is_stable) && files_.content_of(now) != old.content : is_touched);
    if (!is_changed && old.use != Use::appended && (!is_touched || old.use == Use::unknown)) {
      const Hash128 share = share_of(old);
      ended.outside += share;
      ended.marks.push_back(context_mark(old.name, share));
    } else if (std::optional<WrittenFile> written = as_written(old, now, is_changed)) {
      ended.written.push_back(std::move(*written));
    } else {
      ended.outside += unique_hash();
    }
  }
  if (ended.marks.size() > marks_max) ended.marks = {};
}

Few<std::uint32_t> OutsideProbe::marks_of(const Task& task, SubtaskId subtask) {
  Few<std::uint32_t> marks = environment_.marks();
  for (const Named& named : look(text_of(task, subtask))) {
    if (named.use == Use::unknown) marks.push_back(context_mark(named.name, share_of(named)));
  }
  return marks;
}

/// None if somebody else may as well have changed it, so that nobody can say what the run read.
std::optional<WrittenFile> OutsideProbe::as_written(const Named& old, const FileStatus& now, bool is_changed) {
  if (!old.name.starts_with('/') || old.is_input) return std::nullopt;
  if (old.use == Use::appended) return WrittenFile{old.name, is_changed};
  if (old.use == Use::written) return WrittenFile{old.name, is_changed, files_.content_of(now)};
  if (!old.file.exists()) {
    const bool may_be_a_log = now.size <= hashed_beforehand_bytes_max && now.matches.empty();
    return WrittenFile{old.name, true, files_.content_of(now), may_be_a_log ? now.size : 0};
  }
  const bool is_appended_to =
      now.size > old.file.size && old.content && FileProbe::starts_with(now, old.file.size, *old.content);
  return is_appended_to ? std::optional(WrittenFile{old.name}) : std::nullopt;
}

bool OutsideProbe::is_as_left(const WrittenFile& written, const FileStatus& now) {
  if (written.prefix_bytes > 0) return FileProbe::starts_with(now, written.prefix_bytes, written.content);
  return written.content == Hash128{} || files_.content_of(now) == written.content;
}

ContextsChecked OutsideProbe::check(const CheckContexts& request) {
  files_.begin_scan();
  const Task& task = request.query.task;
  std::optional<std::map<std::string, std::set<RuleId>>> readers;
  const auto is_read_by_another = [&](const std::string& path, RuleId rule) {
    if (!readers) readers = readers_of_paths(task);
    return std::ranges::any_of((*readers)[path], [rule](RuleId reader) { return reader != rule; });
  };
  // A subtask's cached runs come in a row, and one look serves them all.
  std::optional<SubtaskId> looked_at;
  std::vector<Named> all;
  const auto see = [&](SubtaskId subtask, const Context& context) {
    if (std::exchange(looked_at, subtask) != subtask) all = look(text_of(task, subtask));
    const std::vector<WrittenFile> none;
    const std::vector<WrittenFile>& written = context.written ? *context.written : none;
    Hash128 outside = environment_.hash();
    for (const Named& named : all) {
      const auto own = std::ranges::find(written, named.name, &WrittenFile::name);
      if (own == written.end()) {
        outside += share_of(named);
      } else if (!is_as_left(*own, named.file) && is_read_by_another(named.name, task.subtasks[subtask].rule)) {
        return Hash128{};
      }
    }
    return outside;
  };
  return {request.seat, confirm_contexts(request.query, see)};
}

PathsChecked OutsideProbe::check(const CheckPaths& request) const {
  PathsChecked checked{request.seat};
  for (const std::string& path : request.paths) checked.present.push_back(files_.can_read(path));
  return checked;
}

const std::string* OutsideProbe::lacked_by(const Command& command) const {
  const auto lacked = std::ranges::find_if_not(command.absolute_inputs, std::bind_front(&FileProbe::can_read, &files_));
  return lacked == command.absolute_inputs.end() ? nullptr : &*lacked;
}

std::map<std::string, std::set<RuleId>> OutsideProbe::readers_of_paths(const Task& task) const {
  std::map<std::string, std::set<RuleId>> readers;
  std::set<RuleId> seen;
  const auto add = [&](RuleId rule, const Command& text) {
    seen.insert(rule);
    for (const auto& [name, use] : mentions_of(text)) {
      if (name.starts_with('/') && use == Use::unknown) readers[name].insert(rule);
    }
  };
  for (const SubtaskId subtask : task.subtasks.ids()) add(task.subtasks[subtask].rule, text_of(task, subtask));
  // Their subtasks were checked before, or are not yet known.
  for (const RuleId rule : task.rules.ids()) {
    if (!seen.contains(rule))
      add(rule,
          {.run = task.rules[rule].run, .shell = task.shell_of(task.rules[rule]), .env = variables_of(task, rule, {})});
  }
  return readers;
}

Mentions OutsideProbe::mentions_of(const Command& command) const {
  std::vector<Variable> variables = environment_.passed();
  std::ranges::copy_if(command.env, std::back_inserter(variables), [](const Variable& variable) {
    return !variable.name.starts_with("ARTEL_") && variable.name != gpus_variable;
  });
  // In a container, a name means what the image has.
  Mentions mentions = command.software.is_container()
                          ? Mentions()
                          : mentions_in(command.run, command.shell, variables, environment_.inherited());
  if (command.software.kind == Software::Kind::conda && !command.software.is_input)
    mentions[history_of("/" / find_conda_environment(command.software.source, environment_.engines()))] = Use::unknown;
  for (const std::string& input : command.absolute_inputs) mentions[input] = Use::unknown;
  return mentions;
}

std::vector<OutsideProbe::Named> OutsideProbe::look(const Command& command) {
  std::string_view path = environment_.path();
  for (const Variable& variable : command.env) {
    if (variable.name == "PATH") path = variable.value;
  }
  const std::vector<std::string> folders = split(path, ":");

  std::vector<Named> all;
  for (const auto& [name, use] : mentions_of(command)) {
    if (std::ranges::binary_search(command.absolute_inputs, name)) {
      if (!is_the_kernels(name)) all.push_back({.name = name, .file = files_.stat_all(name), .is_input = true});
    } else if (name.starts_with('/')) {
      if (!is_the_kernels(name)) all.push_back({name, use, stat_named(name, use)});
    } else if (std::optional<FileStatus> program = files_.find_program(name, folders)) {
      all.push_back({name, use, std::move(*program)});
    }
  }
  return all;
}

FileStatus OutsideProbe::stat_named(const std::string& path, Use use) {
  return use == Use::unknown ? files_.stat_matches(path) : files_.stat_file(path);
}

/// The path counts, since two environments may hold one `python` and different packages.
Hash128 OutsideProbe::share_of(const Named& named) {
  return hash_in(hash_in(named.content ? *named.content : files_.content_of(named.file), named.name), named.file.path);
}

}  // namespace artel
