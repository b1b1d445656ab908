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
  if (is_dear || resolution->links.size() >= shared_links_min) known.emplace(key, resolution);
  return resolution;
}

}  // namespace

Resolver::Resolver(const Sources& sources, UnorderedTask& unordered)
    : sources_(sources),
      unordered_(unordered),
      task_(unordered.task),
      finder_(unordered.outputs, sources.input_disk, &unordered.unmade),
      names_(sources.spec, unordered.task) {}

SharedResolution Resolver::path(const Expansion& path, std::optional<SubtaskId> reader, bool may_recur) {
  std::string key = path.text;
  for (const Expansion::Wildcard& wildcard : path.wildcards) {
    extend_key(key, (2 * wildcard.position) + (wildcard.variable.empty() ? 0 : 1));
  }
  if (reader && !unordered_.unmade.empty()) {
    // What it waits for depends on who asks.
    extend_key(key.append({'\0', 'r'}), index_of(task_.subtasks[*reader].rule));
    extend_key(key, index_of(task_.subtasks[*reader].kind));
  }
  const bool is_dear = may_recur && !path.wildcards.empty();
  SharedResolution whole = recall(paths_, key, is_dear, [&] { return look_up(path, reader); });

  const Origin* origin = reader ? unordered_.origins[*reader].get() : nullptr;
  if (origin == nullptr || origin->is_open) return whole;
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

SharedResolution Resolver::name(const std::string& name) {
  return recall(groups_, name, false, [&] { return Resolution{{.after = names_.find(name)}}; });
}

Resolution Resolver::look_up(const Expansion& path, std::optional<SubtaskId> reader) {
  Resolution resolution;
  for (const Finder::Source& source : finder_.sources_of(path)) {
    resolution.links.files.push_back(source.made ? *source.made : ship(source.shipped));
  }
  if (reader && !unordered_.unmade.empty()) add_waits(path, *reader, resolution.links);
  resolution.links.sort();
  return resolution;
}

void Resolver::add_waits(const Expansion& path, SubtaskId reader, Links& links) {
  // Nothing else may be made at an output's path, or inside it.
  if (path.wildcards.empty() && unordered_.outputs.covers(normal_path(path.text))) return;
  const RuleId rule = task_.subtasks[reader].rule;
  const bool is_placeholder = task_.subtasks[reader].kind == SubtaskKind::placeholder;
  const bool is_on_disk = !links.files.empty() && std::ranges::none_of(links.files, [&](FileId id) {
    return task_.files[id].maker.has_value();
  });
  for (const PatternIndex::Output* output : unordered_.unmade.near(path)) {
    if (is_on_disk) {
      unordered_.doubts.emplace(rule, output->rule);
      if (sources_.dismissed == nullptr || sources_.dismissed->contains({rule, output->rule})) continue;
    }
    if (!is_placeholder || output->rule != rule) links.after.push_back(output->placeholder);
  }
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
  const bool is_placeholder = reader && task_.subtasks[*reader].kind == SubtaskKind::placeholder;
  if (is_placeholder && sources_.contents != nullptr) return;  // It may yet come to no subtasks.
  if (!reader && !unordered_.unmade.near(path).empty()) return;
  const std::string normal = normal_path(path.text);
  if (sources_.contents != nullptr) {
    // A loop over a directory may have given no subtasks, and so no files for a glob or a folder.
    for (const PatternIndex::Output* output : sources_.feeds.fed_outputs().near(path)) {
      if (!path.wildcards.empty() || depth_of(normal) < output->path.parts.size()) return;
    }
  }
  if (const auto& directory = unordered_.outputs.nearest(normal); directory.file && directory.is_directory) {
    refuse("the input {} is not among the files made in {}; loop over those that are", quote(path.text),
           quote(directory.spelling()));
  }
  refuse("the {} {} {}; {}", reader ? "input" : "result", quote(path.text),
         path.wildcards.empty() ? "is made by no subtask, and is not beside the task file"
                                : "matches no output, and no file beside the task file",
         finder_.suggest(path.text, "put it there, or list it in the 'outputs' of the subtask that makes it"));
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
  const auto [known, is_new] = shipped_.try_emplace(path);
  if (!is_new) return known->second;
  known->second = unordered_.add_file({.path = std::string(path)});
  if (path.ends_with('/')) shipped_directories_.emplace(without_slash(path), known->second);
  return known->second;
}

}  // namespace artel::task_file
