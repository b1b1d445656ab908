#include "lib/task/file/resolver.hpp"

#include "lib/task/file/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

/// No path holds a NUL, so that parts the text from the numbers.
void extend_key(std::string& key, std::size_t number) { key.append(1, '\0').append(std::to_string(number)); }

template <class Make>
SharedResolution recall(StringMap<SharedResolution>& known, const std::string& key, bool is_dear, Make make) {
  if (const auto found = known.find(key); found != known.end()) return found->second;
  SharedResolution resolution = std::make_shared<const Resolution>(make());
  if (!resolution->is_open && (is_dear || resolution->links.size() >= shared_links_min)) known.emplace(key, resolution);
  return resolution;
}

}  // namespace

Resolver::Resolver(const Sources& sources, UnorderedTask& unordered)
    : sources_(sources), unordered_(unordered), task_(unordered.task), names_(sources.spec, unordered.task) {
  for (const FileId file : task_.files.ids()) {
    if (!task_.files[file].maker && !task_.files[file].path.empty()) note_shipped(file);
  }
}

void Resolver::take_in(std::span<const SubtaskId> declared) {
  for (const SubtaskId subtask : declared) {
    if (!task_.subtasks[subtask].is_retired) names_.add(subtask);
  }
  if (!task_.loops.empty()) {  // A round adds to what a glob or a name stands for, with no placeholder to say so.
    paths_.clear();
    groups_.clear();
  }
  finder_.emplace(unordered_.outputs, sources_.input_disk, &unordered_.unmade);
  made_finder_.emplace(unordered_.outputs, no_disk_);
}

std::string Resolver::key_of(const Expansion& path, std::optional<SubtaskId> reader) const {
  std::string key = path.text;
  for (const Expansion::Wildcard& wildcard : path.wildcards) {
    extend_key(key, (2 * wildcard.position) + (wildcard.variable.empty() ? 0 : 1));
  }
  if (reader && (sources_.is_posted || !unordered_.unmade.empty())) {
    // What it waits for depends on who asks.
    extend_key(key.append({'\0', 'r'}), index_of(task_.subtasks[*reader].rule));
    extend_key(key, index_of(task_.subtasks[*reader].kind));
    if (!task_.loops.empty()) extend_key(key, index_of(unordered_.place_of(*reader)));
  }
  return key;
}

SharedResolution Resolver::path(const Expansion& path, std::optional<SubtaskId> reader, bool may_recur) {
  std::string key = key_of(path, reader);
  const bool is_dear = may_recur && !path.wildcards.empty();
  SharedResolution whole = recall(paths_, key, is_dear, [&] { return look_up(path, reader); });

  const Origin* origin = reader ? unordered_.origin_of(*reader) : nullptr;
  if (origin == nullptr || origin->is_open || whole->is_open) return whole;
  std::vector<FileId> directories;
  key.append({'\0', 'd'});
  for (const FileId directory : origin->links.files) {
    if (!std::ranges::binary_search(whole->links.files, directory)) continue;
    if (depth_of(normal_path(path.text)) <= depth_of(task_.files[directory].path)) continue;
    directories.push_back(directory);
    extend_key(key, index_of(directory));
  }
  if (directories.empty()) return whole;
  return recall(paths_, key, is_dear, [&] { return open(path, *whole, directories); });
}

std::string Resolver::key_of(const std::string& name, SubtaskId reader) const {
  std::string key = '/' + name;  // No path starts so.
  if (!task_.loops.empty()) extend_key(key, index_of(unordered_.place_of(reader)));
  return key;
}

SharedResolution Resolver::name(const std::string& name, SubtaskId reader) {
  return recall(groups_, key_of(name, reader), false, [&] {
    Links links{.after = names_.find(name, unordered_.loops.settled)};
    hide_later_rounds(reader, links);
    return finished(std::move(links));
  });
}

void Resolver::hide_later_rounds(SubtaskId reader, Links& links) const {
  if (task_.loops.empty()) return;
  const auto is_hidden = [&](SubtaskId maker) {
    return sources_.is_posted ? unordered_.place_of(maker) > unordered_.place_of(reader)
                              : are_in_one_loop(reader, maker);
  };
  std::erase_if(links.after, is_hidden);
  std::erase_if(links.files,
                [&](FileId file) { return task_.files[file].maker && is_hidden(*task_.files[file].maker); });
}

bool Resolver::are_in_one_loop(SubtaskId one, SubtaskId other) const {
  const std::string& variable = sources_.spec.rules[task_.subtasks[one].rule].round_variable;
  return !variable.empty() && variable == sources_.spec.rules[task_.subtasks[other].rule].round_variable;
}

Resolution Resolver::look_up(const Expansion& path, std::optional<SubtaskId> reader) {
  // What is shipped is kept anyway.
  const bool is_retainer = reader && task_.subtasks[*reader].kind == SubtaskKind::retainer;
  Links links;
  for (const Finder::Source& source : (is_retainer ? made_finder_ : finder_)->sources_of(path)) {
    // What an earlier run of the loop has left would otherwise be read until its round is reached.
    if (source.made || path.wildcards.empty() || !unordered_.round_patterns->may_be_made(source.shipped))
      links.files.push_back(source.made ? *source.made : ship(source.shipped));
  }
  if (reader && !is_retainer && sources_.is_posted) prefer_shipped(*reader, links.files);
  if ((reader || sources_.is_posted) && !unordered_.unmade.empty()) add_waits(path, reader, links);
  if (reader) hide_later_rounds(*reader, links);
  return finished(std::move(links));
}

bool Resolver::is_dismissed(std::optional<SubtaskId> reader, RuleId maker) const {
  return reader &&
         (sources_.dismissed == nullptr || sources_.dismissed->contains({task_.subtasks[*reader].rule, maker}));
}

/// A reader that does not wait for a maker must find the same before and after that maker's subtasks are declared.
void Resolver::prefer_shipped(SubtaskId reader, std::vector<FileId>& files) const {
  if (sources_.dismissed->empty()) return;
  std::vector<FileId> shipped;
  for (const FileId id : files) {
    const File& file = task_.files[id];
    if (file.maker && !is_dismissed(reader, task_.subtasks[*file.maker].rule)) return;
    if (const auto hidden = shipped_.find(file.path); hidden != shipped_.end()) shipped.push_back(hidden->second);
  }
  if (!shipped.empty()) files = std::move(shipped);
}

void Resolver::add_waits(const Expansion& path, std::optional<SubtaskId> reader, Links& links) {
  const bool is_on_disk = !links.files.empty() && std::ranges::none_of(links.files, [&](FileId id) {
    return task_.files[id].maker.has_value();
  });
  // Nothing else may be made at an output's path, or inside it.
  if (path.wildcards.empty() && unordered_.outputs.covers(normal_path(path.text))) return;
  const Subtask* subtask = reader ? &task_.subtasks[*reader] : nullptr;
  for (const PatternIndex::Output* output : unordered_.unmade.near(path)) {
    if (is_on_disk && subtask != nullptr) unordered_.doubts.emplace(subtask->rule, output->rule);
    const bool is_own =
        subtask != nullptr && subtask->kind == SubtaskKind::placeholder && output->rule == subtask->rule;
    if (!is_own && !(is_on_disk && is_dismissed(reader, output->rule))) links.after.push_back(output->placeholder);
  }
}

Resolution Resolver::finished(Links links) const {
  links.sort();
  const auto is_placeholder = [this](SubtaskId id) { return task_.subtasks[id].kind == SubtaskKind::placeholder; };
  const bool is_open = sources_.is_posted && std::ranges::any_of(links.after, is_placeholder);
  return {.links = std::move(links), .is_open = is_open};
}

Resolution Resolver::open(const Expansion& path, Resolution whole, const std::vector<FileId>& directories) {
  std::erase_if(whole.links.files, [&](FileId file) { return std::ranges::binary_search(directories, file); });
  for (const FileId directory : directories) {
    for (const Finder::Source& piece : unordered_.listings.at(directory).finder.sources_of(path)) {
      if (piece.made) whole.links.files.push_back(*piece.made);
    }
  }
  whole.links.sort();
  whole.opened = directories;
  return whole;
}

void Resolver::excuse_nothing(const Expansion& path, std::optional<SubtaskId> reader) const {
  // Its placeholder may yet come to no subtasks.
  if (reader && task_.subtasks[*reader].kind == SubtaskKind::retainer) return;
  const bool is_any_round = reader && !sources_.is_posted && task_.rule_of(*reader).is_in_loop;
  if ((!reader || is_any_round) && !unordered_.unmade.near(path).empty()) return;
  const std::string normal = normal_path(path.text);
  for (const PatternIndex::Output* output : sources_.feeds.conditional_outputs().near(path)) {
    if (!reader || !path.wildcards.empty() || depth_of(normal) < output->path.parts.size()) return;
    refuse(
        "the input {} is not made, since the `when` of {} leaves its maker out; give this subtask the same `when`, "
        "or read it through a glob",
        quote(path.text), quote(task_.rules[output->rule].name));
  }
  if (sources_.is_posted) {
    // A loop over a directory may have given no subtasks, and so no files for a glob or a folder.
    for (const PatternIndex::Output* output : sources_.feeds.fed_outputs().near(path)) {
      if (!path.wildcards.empty() || depth_of(normal) < output->path.parts.size()) return;
    }
  }
  if (const auto& directory = unordered_.outputs.nearest(normal); directory.file && directory.is_directory) {
    refuse("the input {} is not among the files made in {}; loop over those that are", quote(path.text),
           quote(directory.spelling()));
  }
  if (unordered_.round_patterns && unordered_.round_patterns->may_be_made(normal) && path.wildcards.empty()) {
    refuse(
        "the {} {} is of a round that its maker's loop does not reach; check the ranges, and outside the loop name the "
        "last round with its variable",
        reader ? "input" : "result", quote(path.text));
  }
  refuse("the {} {} {}; {}", reader ? "input" : "result", quote(path.text),
         path.wildcards.empty() ? "is made by no subtask, and is not beside the task file"
                                : "matches no output, and no file beside the task file",
         finder_->suggest(path.text, "put it there, or list it in the 'outputs' of the subtask that makes it"));
}

std::vector<FileId> Resolver::holders_of(FileId id) const {
  const File& file = task_.files[id];
  std::vector<FileId> holders;
  if (file.kind == FileKind::piece) holders.push_back(unordered_.outputs.nearest(file.path).file.value_or(id));
  if (file.maker || shipped_directories_.empty()) return holders;
  for (auto above = parent_of(without_slash(file.path)); !above.empty(); above = parent_of(above)) {
    if (const auto found = shipped_directories_.find(above); found != shipped_directories_.end()) {
      holders.push_back(found->second);
    }
  }
  return holders;
}

FileId Resolver::ship(std::string_view path) {
  if (const auto known = shipped_.find(path); known != shipped_.end()) return known->second;
  if (sources_.is_posted) refuse("{} was not shipped with the task; name it in 'inputs'", quote(path));
  const FileId file = unordered_.editor.add_file({.path = std::string(path)});
  note_shipped(file);
  return file;
}

void Resolver::note_shipped(FileId file) {
  const std::string& path = task_.files[file].path;
  shipped_.emplace(path, file);
  if (path.ends_with('/')) shipped_directories_.emplace(without_slash(path), file);
}

}  // namespace artel::task_file
