#include "lib/task/file/task_document.hpp"

#include <algorithm>

#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

constexpr std::size_t included_files_max = 63;

void put_entry(Node& map, const Entry& entry) {
  std::erase_if(map.entries, [&](const Entry& old) { return old.key->text == entry.key->text; });
  map.entries.push_back(entry);
}

void note_keys(const Node& root, std::string_view key, std::set<std::string>& names) {
  const Entry* map = find_entry(root, key);
  if (map == nullptr) return;
  for (const Entry& entry : read_map(*map, "{name: value}").entries) names.insert(entry.key->text);
}

}  // namespace

TaskDocument::TaskDocument(const std::string& source, const SheetReader& read, std::vector<std::string>& files)
    : read_(read), files_(files), root_(&documents_.emplace_back(source).root()) {
  if (find_entry(*root_, "include") == nullptr) return;
  const Node& own = *root_;
  root_ = merged_ = &nodes_.emplace_back(own);
  paths_.insert(files.front().substr(files.front().rfind('/') + 1));
  for (const char* key : {"vars", "params"}) note_keys(own, key, variables_);
  note_keys(own, "subtasks", subtasks_);
  include_all(own, "");
}

void TaskDocument::include_all(const Node& root, const std::string& path) {
  const Entry* entry = find_entry(root, "include");
  if (entry == nullptr) return;
  for (const Text& name : read_texts(*entry)) {
    if (name.value.find('*') != std::string::npos) refuse_at(name.line, "'include' takes no glob; list the files");
    const std::string other = path_beside(path, name.value);
    if (!paths_.insert(other).second) continue;
    if (files_.size() > included_files_max)
      refuse_at(name.line, "the task includes over {} files; join some", included_files_max);
    const std::string& source = at_line(name.line, [&]() -> const std::string& { return read_(other); });
    files_.push_back(path_beside(files_.front(), other));
    const Node& included = documents_.emplace_back(source, static_cast<std::uint32_t>(files_.size() - 1)).root();
    if (included.kind != Node::Kind::map)
      refuse_at(name.line, "{} is no task file; start it with the key 'subtasks:'", quote(other));
    merge(included);
    include_all(included, other);
  }
}

void TaskDocument::merge(const Node& included) {
  const Keys keys = keys_of_task(included);
  for (const char* key : {"budget", "verify"}) {
    if (const Entry* entry = keys.find(key))
      refuse_at(entry->key->line, "'{}' holds for a whole task; move it to the file that includes this one", key);
  }
  for (const char* key : {"vars", "params"}) {
    if (const Entry* entry = keys.find(key)) add_variables(*entry);
  }
  if (const Entry* until = keys.find("until")) {
    Node& loops = collection(*until, Node::Kind::map);
    for (const Entry& loop : read_map(*until, "{t: stop/$t}").entries) {
      if (find_entry(loops, loop.key->text) != nullptr)
        refuse_at(loop.key->line, "another file has a loop over {} too; rename one", quote(loop.key->text));
      loops.entries.push_back(loop);
    }
  }
  if (const Entry* keep = keys.find("keep"))
    std::ranges::copy(as_list(*keep), std::back_inserter(collection(*keep, Node::Kind::list).entries));
  if (const Entry* subtasks = keys.find("subtasks")) {
    for (const Entry& subtask : read_map(*subtasks, "{NAME: {run: COMMAND}}").entries) {
      if (!subtasks_.insert(subtask.key->text).second)
        refuse_at(subtask.key->line, "another file has a subtask {} too; rename one", quote(subtask.key->text));
      collection(*subtasks, Node::Kind::map);
      add_subtask(subtask, included);
    }
  }
}

/// The file that includes another overrides its values.
void TaskDocument::add_variables(const Entry& from) {
  for (const Entry& variable : read_map(from, "{name: value}").entries) {
    if (variables_.insert(variable.key->text).second) collection(from, Node::Kind::map).entries.push_back(variable);
  }
}

/// What its file says of all its subtasks goes into each.
void TaskDocument::add_subtask(const Entry& subtask, const Node& included) {
  Node& rule = nodes_.emplace_back(read_map(subtask, "{run: COMMAND}"));
  const bool has_software = find_entry(rule, "conda") != nullptr || find_entry(rule, "container") != nullptr;
  for (const std::string_view key : {"shell", "conda", "container"}) {
    const Entry* common = find_entry(included, key);
    if (common != nullptr && (key == "shell" ? find_entry(rule, key) == nullptr : !has_software))
      put_entry(rule, *common);
  }
  if (const Entry* common = find_entry(included, "env")) {
    const Entry* own = find_entry(rule, "env");
    const Node& env = read_map(*common, "{name: value}");
    put_entry(rule, {common->key, own == nullptr ? &env : &joined(env, read_map(*own, "{name: value}"))});
  }
  const Entry* own_secrets = find_entry(rule, "secrets");
  const bool has_no_secrets = own_secrets != nullptr && lower_case(own_secrets->value->text) == "false";
  if (const Entry* common = find_entry(included, "secrets"); common != nullptr && !has_no_secrets) {
    Node& all = nodes_.emplace_back(Node{.kind = Node::Kind::list, .line = common->key->line});
    for (const Entry* secrets : {common, own_secrets}) {
      if (secrets != nullptr) std::ranges::copy(as_list(*secrets), std::back_inserter(all.entries));
    }
    put_entry(rule, {common->key, &all});
  }
  collections_.at("subtasks")->entries.push_back({subtask.key, &rule});
}

Node& TaskDocument::joined(const Node& first, const Node& second) {
  Node& both = nodes_.emplace_back(first);
  for (const Entry& entry : second.entries) put_entry(both, entry);
  return both;
}

Node& TaskDocument::collection(const Entry& like, Node::Kind kind) {
  Node*& made = collections_[like.key->text];
  if (made != nullptr) return *made;
  made = &nodes_.emplace_back(Node{.kind = kind, .line = like.key->line});
  if (const Entry* own = find_entry(*merged_, like.key->text)) {
    const std::span<const Entry> entries =
        kind == Node::Kind::list ? as_list(*own) : read_map(*own, "{name: value}").entries;
    made->entries.assign(entries.begin(), entries.end());
  }
  put_entry(*merged_, {like.key, made});
  return *made;
}

}  // namespace artel::task_file
