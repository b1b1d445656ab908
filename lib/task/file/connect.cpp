#include <algorithm>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/resolver.hpp"

namespace artel::task_file {
namespace {

template <class Id>
bool holds(const std::vector<Id>& sorted, Id id) {
  return std::ranges::binary_search(sorted, id);
}

template <class Id, class Ids>
bool holds_any(const std::vector<Id>& sorted, const Ids& ids) {
  return std::ranges::any_of(ids, [&](Id id) { return holds(sorted, id); });
}

/// Gives each subtask its links, each of them once: either itself, or through one junction. Whether an entry becomes a
/// junction depends on that subtask alone, so it stays so as the task grows.
class Connector {
 public:
  Connector(const Sources& sources, UnorderedTask& unordered)
      : spec_(sources.spec), unordered_(unordered), task_(unordered.task), resolver_(sources, unordered) {}

  void run() {
    for (const SubtaskId subtask : task_.subtasks.ids()) {
      unordered_.in_subtask(subtask, spec_.vars, [&](const Scope& scope) { connect(subtask, scope); });
    }
    std::ranges::move(junctions_, std::back_inserter(task_.subtasks));
    task_.results = spec_.results ? results_named(*spec_.results) : unread_outputs();
    if (unordered_.certain.empty()) drop_unread_shipped();
  }

 private:
  /// The entries of one subtask.
  struct Gathered {
    Links own;
    std::vector<SharedResolution> shared;
    std::vector<FileId> opened;
  };

  void connect(SubtaskId id, const Scope& scope) {
    Subtask& subtask = task_.subtasks[id];
    const RuleSpec& rule = spec_.rules[subtask.rule];
    Gathered gathered;
    if (subtask.kind == SubtaskKind::placeholder) gathered.own = unordered_.certain[id] = unordered_.origins[id]->links;
    for (const Text& path : rule.inputs) at_line(path.line, [&] { gather_input(id, path, scope, gathered); });
    for (const Text& name : rule.after) {
      if (scope.lacks_value_for(name.value)) continue;
      at_line(name.line, [&] { gather(id, name, scope, resolver_.name(expand(name.value, scope).text), gathered); });
    }
    if (unordered_.origins[id]) follow_makers(*unordered_.origins[id], gathered);
    at_line(rule.line, [&] { settle(subtask, gathered); });
  }

  void gather_input(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered) {
    const Expansion path = expand(entry.value, scope);
    SharedResolution resolution = resolver_.path(path, id, may_recur(entry, scope));
    if (resolution->links.size() == 0) resolver_.excuse_nothing(path, id);
    if (holds_any(resolution->links.files, task_.subtasks[id].outputs)) {
      Resolution others = *resolution;
      std::erase_if(others.links.files, [&](FileId file) { return task_.files[file].maker == id; });
      if (others.links.size() == 0) {
        refuse("the input {} is this subtask's own output; write the output under a new name", quote(path.text));
      }
      resolution = std::make_shared<const Resolution>(std::move(others));
    }
    gather(id, entry, scope, resolution, gathered);
  }

  static bool may_recur(const Text& entry, const Scope& scope) {
    return !std::ranges::all_of(scope.loop, [&](const std::string& name) { return mentions(entry.value, name); });
  }

  void gather(SubtaskId id, const Text& entry, const Scope& scope, const SharedResolution& resolution,
              Gathered& gathered) {
    const Links& links = resolution->links;
    gathered.opened.insert(gathered.opened.end(), resolution->opened.begin(), resolution->opened.end());
    const auto certain = unordered_.certain.find(id);
    const bool is_placeholder = certain != unordered_.certain.end();
    const bool is_large =
        links.size() >= lone_links_min || (links.size() >= shared_links_min && may_recur(entry, scope));
    // A placeholder itself reads the directories that it waits for.
    if (is_large && !(is_placeholder && holds_any(links.files, unordered_.origins[id]->links.files))) {
      if (std::ranges::count(gathered.shared, resolution) > 0) return;
      if (std::ranges::none_of(gathered.shared,
                               [&](const SharedResolution& other) { return overlap(resolution, other); })) {
        return gathered.shared.push_back(resolution);
      }
    }
    count_links(links.size());
    gathered.own.add(links);
    if (is_placeholder && !scope.lacks_value_for(entry.value)) certain->second.add(links);
  }

  /// A subtask that reads nothing from a directory still owes its values to the maker.
  void follow_makers(const Origin& origin, Gathered& gathered) {
    std::ranges::sort(gathered.opened);
    gathered.own.sort();
    for (const FileId directory : origin.links.files) {
      if (holds(gathered.opened, directory) || holds(gathered.own.files, directory)) continue;
      count_links(1);
      gathered.own.after.push_back(task_.files[directory].maker.value_or(SubtaskId()));
    }
  }

  void settle(Subtask& subtask, Gathered& gathered) {
    Links& own = gathered.own;
    std::erase_if(gathered.shared, [&](const SharedResolution& resolution) {
      if (!takes_in(own.files, resolution)) return false;
      count_links(resolution->links.size());
      own.add(resolution->links);
      return true;
    });
    own.sort();
    drop_enclosed(own.files);
    for (const SharedResolution& resolution : gathered.shared) {
      std::erase_if(own.files, [&](FileId file) { return brings(resolution->links.files, file); });
      std::erase_if(own.after, [&](SubtaskId parent) { return holds(resolution->links.after, parent); });
    }
    for (const SharedResolution& resolution : gathered.shared)
      own.after.push_back(junction_for(resolution, subtask.rule));
    count_links(gathered.shared.size());
    subtask.inputs = own.files;
    subtask.after = own.after;
  }

  /// A directory brings all that is in it, and the two would collide in the folder that they are put in.
  bool brings(const std::vector<FileId>& sorted, FileId file) const {
    return holds(sorted, file) || holds_any(sorted, resolver_.holders_of(file));
  }

  void drop_enclosed(std::vector<FileId>& sorted) const {
    if (sorted.size() < 2) return;
    std::vector<FileId> directories;
    std::ranges::copy_if(sorted, std::back_inserter(directories),
                         [&](FileId file) { return task_.files[file].is_directory(); });
    if (directories.empty()) return;
    std::erase_if(sorted, [&](FileId file) { return holds_any(directories, resolver_.holders_of(file)); });
  }

  /// Whether one of these files is a directory that holds some of the resolution.
  bool takes_in(const std::vector<FileId>& files, const SharedResolution& resolution) {
    const auto [known, is_new] = sorted_paths_.try_emplace(resolution);
    std::vector<FileId>& by_path = known->second;
    const auto path_of = [&](FileId file) -> const std::string& { return task_.files[file].path; };
    if (is_new) {
      std::ranges::copy_if(resolution->links.files, std::back_inserter(by_path), [&](FileId file) {
        return !task_.files[file].maker || task_.files[file].kind == FileKind::piece;
      });
      std::ranges::sort(by_path, {}, path_of);
    }
    return std::ranges::any_of(files, [&](FileId file) {
      if (!task_.files[file].is_directory()) return false;
      const auto next = std::ranges::upper_bound(by_path, path_of(file), {}, path_of);
      return next != by_path.end() && path_of(*next).starts_with(path_of(file));
    });
  }

  bool overlap(const SharedResolution& a, const SharedResolution& b) {
    const auto [known, is_new] = overlaps_.try_emplace({a, b});
    if (!is_new) return known->second;
    const bool a_is_smaller = a->links.size() < b->links.size();
    const Links& small = (a_is_smaller ? a : b)->links;
    const SharedResolution& large = a_is_smaller ? b : a;
    known->second = holds_any(large->links.after, small.after) || takes_in(small.files, large) ||
                    std::ranges::any_of(small.files, [&](FileId file) { return brings(large->links.files, file); });
    return known->second;
  }

  SubtaskId junction_for(const SharedResolution& resolution, RuleId rule) {
    const auto next = static_cast<SubtaskId>(task_.subtasks.size() + junctions_.size());
    const auto [known, is_new] = junction_ids_.try_emplace(resolution, next);
    if (is_new) {
      count_links(resolution->links.size());
      junctions_.push_back({.rule = rule,
                            .inputs = resolution->links.files,
                            .after = resolution->links.after,
                            .kind = SubtaskKind::junction});
    }
    return known->second;
  }

  void count_links(std::size_t more) {
    links_ += more;
    if (links_ <= links_max) return;
    refuse("the task has over {} inputs and 'after's; where many wait on many, name them all with one glob", links_max);
  }

  std::vector<FileId> results_named(const std::vector<Text>& entries) {
    Links results;
    for (const Text& entry : entries) {
      at_line(entry.line, [&] {
        const Expansion path = expand(entry.value, {.vars = &spec_.vars});
        const SharedResolution resolution = resolver_.path(path, std::nullopt, false);
        if (resolution->links.size() == 0) resolver_.excuse_nothing(path, std::nullopt);
        count_links(resolution->links.size());
        results.add(resolution->links);
      });
    }
    results.sort();
    drop_enclosed(results.files);
    return std::move(results.files);
  }

  Table<FileId, bool> files_read() const {
    Table<FileId, bool> is_read(task_.files.size());
    for (const Subtask& subtask : task_.subtasks) {
      for (const FileId input : subtask.inputs) is_read[input] = true;
    }
    return is_read;
  }

  std::vector<FileId> unread_outputs() const {
    const Table<FileId, bool> is_read = files_read();
    std::vector<FileId> unread;
    for (const FileId id : task_.files.ids()) {
      const File& file = task_.files[id];
      if (file.maker && !is_read[id] && file.kind != FileKind::piece && !unordered_.looped_over.contains(id)) {
        unread.push_back(id);
      }
    }
    return unread;
  }

  /// Those that were only ever listed along with a directory that holds them. Shipped files come last.
  void drop_unread_shipped() {
    Table<FileId, bool> is_needed = files_read();
    for (const FileId result : task_.results) is_needed[result] = true;
    Table<FileId, FileId> renumbered(task_.files.size());
    std::size_t kept = 0;
    for (const FileId id : task_.files.ids()) {
      if (!task_.files[id].maker && !is_needed[id]) continue;
      renumbered[id] = static_cast<FileId>(kept++);
      if (renumbered[id] != id) task_.files[renumbered[id]] = std::move(task_.files[id]);
    }
    if (kept == task_.files.size()) return;
    task_.files.resize(kept);
    for (FileId& result : task_.results) result = renumbered[result];
    for (Subtask& subtask : task_.subtasks) {
      for (FileId& input : subtask.inputs) input = renumbered[input];
    }
  }

  const Spec& spec_;
  UnorderedTask& unordered_;
  Task& task_;
  Resolver resolver_;
  std::vector<Subtask> junctions_;
  // These are only looked up, so the order of addresses decides nothing.
  std::map<SharedResolution, SubtaskId> junction_ids_;
  std::map<SharedResolution, std::vector<FileId>> sorted_paths_;  // Those that a directory might hold.
  std::map<std::pair<SharedResolution, SharedResolution>, bool> overlaps_;
  std::size_t links_ = 0;
};

}  // namespace

void connect(const Sources& sources, UnorderedTask& unordered) { Connector(sources, unordered).run(); }

}  // namespace artel::task_file
