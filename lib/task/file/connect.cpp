#include <algorithm>
#include <unordered_set>

#include "lib/task/file/draft.hpp"
#include "lib/task/file/finder.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

template <class Id>
void sort_unique(std::vector<Id>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

class Connector {
 public:
  Connector(const Spec& spec, Disk& disk, Draft& draft)
      : spec_(spec), draft_(draft), task_(draft.task), finder_(draft.outputs, disk) {}

  void run() {
    index_names();
    for (const SubtaskId subtask : task_.subtasks.ids()) {
      draft_.in_subtask(subtask, spec_.vars, [&](const Scope& scope) { connect(subtask, scope); });
    }
    task_.results = spec_.results ? files_of(*spec_.results, {.vars = &spec_.vars}, std::nullopt) : unread_outputs();
  }

 private:
  using Sources = std::vector<Finder::Source>;

  /// Subtasks that stand together in the file's order.
  struct Group {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  /// Single subtasks of a loop are indexed only if a name with brackets might refer to one, or clash with one.
  void index_names() {
    const auto is_indexed = [](const std::string& name) { return name.find_first_of("[$") != std::string::npos; };
    const auto waits = [](const RuleSpec& rule) { return !rule.after.empty(); };
    const auto waits_on_one = [&](const RuleSpec& rule) {
      return std::ranges::any_of(rule.after, is_indexed, &Text::value);
    };
    const bool with_values =
        std::ranges::any_of(spec_.rules, waits_on_one) || std::ranges::any_of(task_.rules, is_indexed, &Rule::name);
    if (!with_values && std::ranges::none_of(spec_.rules, waits)) return;

    for (const Rule& rule : task_.rules) groups_[rule.name] = {};
    for (const SubtaskId subtask : task_.subtasks.ids()) {
      Group& group = groups_[task_.rule_of(subtask).name];
      if (group.count++ == 0) group.first = index_of(subtask);
      if (!with_values || task_.subtasks[subtask].values.empty()) continue;
      if (const std::string name = name_of(task_, subtask);
          !groups_.emplace(name, Group{index_of(subtask), 1}).second) {
        refuse_at(spec_.rules[task_.subtasks[subtask].rule].line, "two subtasks are named {}; rename one", quote(name));
      }
    }
  }

  void connect(SubtaskId id, const Scope& scope) {
    Subtask& subtask = task_.subtasks[id];
    const RuleSpec& rule = spec_.rules[subtask.rule];
    subtask.inputs = files_of(rule.inputs, scope, id);
    for (const Text& name : rule.after) {
      at_line(name.line, [&] {
        const auto [first, count] = group_named(expand(name.value, scope).text);
        count_links(count);
        for (std::size_t i = 0; i < count; ++i) subtask.after.push_back(static_cast<SubtaskId>(first + i));
      });
    }
    sort_unique(subtask.after);
  }

  Group group_named(const std::string& name) const {
    if (const auto found = groups_.find(name); found != groups_.end()) return found->second;
    Suggestion suggestion(name);
    for (const Rule& rule : task_.rules) suggestion.consider(rule.name);
    refuse("no subtask is named {}; {}", quote(name),
           suggestion.or_else("use a key under 'subtasks', or one with its loop values, like \"step[3,7]\""));
  }

  /// The inputs of `reader`, or with none, the results.
  std::vector<FileId> files_of(const std::vector<Text>& paths, const Scope& scope, std::optional<SubtaskId> reader) {
    Sources sources;
    for (const Text& path : paths) {
      at_line(path.line, [&] {
        const Sources found = sources_of(expand(path.value, scope), reader);
        count_links(found.size());
        sources.insert(sources.end(), found.begin(), found.end());
      });
    }
    drop_enclosed(sources);

    std::vector<FileId> files;
    files.reserve(sources.size());
    for (const Finder::Source& source : sources) {
      files.push_back(source.made ? *source.made : at_line(paths.front().line, [&] { return ship(source.shipped); }));
    }
    sort_unique(files);
    return files;
  }

  Sources sources_of(const Expansion& path, std::optional<SubtaskId> reader) {
    Sources sources = finder_.sources_of(path);
    const auto is_own = [&](const Finder::Source& source) {
      return source.made && task_.files[*source.made].maker == reader;
    };
    const bool had_own = std::erase_if(sources, is_own) > 0;
    if (!sources.empty()) return sources;
    if (had_own)
      refuse("the input {} is this subtask's own output; write the output under a new name", quote(path.text));
    refuse("the {} {} {}; {}", reader ? "input" : "result", quote(path.text),
           path.wildcards.empty() ? "is made by no subtask, and is not beside the task file"
                                  : "matches no output, and no file beside the task file",
           finder_.suggest(path.text, "put it there, or list it in the 'outputs' of the subtask that makes it"));
  }

  /// A shipped directory brings all that is in it, and the two would collide in the folder that they are put in.
  static void drop_enclosed(Sources& sources) {
    std::unordered_set<std::string_view> directories;
    for (const Finder::Source& source : sources) {
      if (source.shipped.ends_with('/')) directories.insert(without_slash(source.shipped));
    }
    if (directories.empty()) return;
    std::erase_if(sources, [&](const Finder::Source& source) {
      std::string_view above = parent_of(without_slash(source.shipped));
      while (!above.empty() && !directories.contains(above)) above = parent_of(above);
      return !above.empty();
    });
  }

  FileId ship(std::string_view path) {
    const auto [known, is_new] = shipped_.try_emplace(path);
    if (is_new) known->second = draft_.add_file({.path = std::string(path)});
    return known->second;
  }

  void count_links(std::size_t more) {
    links_ += more;
    if (links_ <= links_max) return;
    refuse("the task has over {} inputs and 'after's; where many wait on many, put one subtask between them",
           links_max);
  }

  std::vector<FileId> unread_outputs() const {
    Table<FileId, bool> is_read(task_.files.size());
    for (const Subtask& subtask : task_.subtasks) {
      for (const FileId input : subtask.inputs) is_read[input] = true;
    }
    std::vector<FileId> unread;
    for (const FileId file : task_.files.ids()) {
      if (!is_read[file]) unread.push_back(file);
    }
    return unread;
  }

  const Spec& spec_;
  Draft& draft_;
  Task& task_;
  Finder finder_;
  StringMap<Group> groups_;
  std::unordered_map<std::string_view, FileId> shipped_;
  std::size_t links_ = 0;
};

}  // namespace

void connect(const Spec& spec, Disk& disk, Draft& draft) { Connector(spec, disk, draft).run(); }

}  // namespace artel::task_file
