#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/yaml.hpp"
#include "lib/task/import/record.hpp"

// JSON is YAML, and that reader knows its lines.
namespace artel::task_file {
namespace {

/// Null if it is absent, or null.
const Node* find_field(const Node& object, std::string_view key) {
  if (object.kind != Node::Kind::map) refuse_at(object.line, "an object with {} belongs here; correct it", quote(key));
  const auto found = std::ranges::find_if(object.entries, [&](const auto& entry) { return entry.key->text == key; });
  return found == object.entries.end() || found->value->is_null() ? nullptr : found->value;
}

const Node& field(const Node& object, std::string_view key) {
  const Node* value = find_field(object, key);
  if (value == nullptr) refuse_at(object.line, "this object lacks {}; add it", quote(key));
  return *value;
}

const std::string& scalar(const Node& node) {
  if (node.kind != Node::Kind::scalar) refuse_at(node.line, "text or a number belongs here; correct it");
  return node.text;
}

std::span<const Node::Entry> items(const Node* list) {
  if (list == nullptr) return {};
  if (list->kind != Node::Kind::list) refuse_at(list->line, "a list belongs here; put it in brackets");
  return list->entries;
}

/// Version 1.4 renamed some fields, and files do not always follow the version that they claim.
const Node* find_renamed(const Node& object, std::string_view key, std::string_view earlier_key) {
  const Node* value = find_field(object, key);
  return value != nullptr ? value : find_field(object, earlier_key);
}

std::optional<double> runtime_in(const Node& task) {
  const Node* runtime = find_renamed(task, "runtimeInSeconds", "runtime");
  if (runtime == nullptr) return std::nullopt;
  return read_runtime(scalar(*runtime), runtime->line);
}

/// The early schemas say that `size` is in KB, but the same runs in later versions show that it is in bytes.
std::uint64_t size_in(const Node& file) {
  const Node* size = find_renamed(file, "sizeInBytes", "size");
  if (size == nullptr) refuse_at(file.line, "this file has no size; add one, in bytes");
  return read_file_size(scalar(*size), size->line);
}

Record::Job& add_task(const Node& task, std::string_view id_key, Record& record) {
  const std::string& id = scalar(field(task, id_key));
  for (const auto& parent : items(find_field(task, "parents"))) {
    record.links.push_back({scalar(*parent.value), id, parent.value->line});
  }
  for (const auto& child : items(find_field(task, "children"))) {
    record.links.push_back({id, scalar(*child.value), child.value->line});
  }
  return record.jobs.emplace_back(Record::Job{.id = id, .line = task.line});
}

void read_until_1_4(const Node& workflow, Record& record) {
  const auto tasks = items(find_renamed(workflow, "tasks", "jobs"));
  std::unordered_set<std::string_view> names;
  for (const auto& task : tasks) names.insert(scalar(field(*task.value, "name")));
  const bool names_repeat = names.size() < tasks.size();
  for (const auto& entry : tasks) {
    const Node& task = *entry.value;
    Record::Job& job = add_task(task, names_repeat && find_field(task, "id") != nullptr ? "id" : "name", record);
    job.runtime = runtime_in(task);
    for (const auto& item : items(find_field(task, "files"))) {
      const Node& file = *item.value;
      const Node* path = find_field(file, "path");
      const std::string& link = scalar(field(file, "link"));
      if (link != "input" && link != "output") {
        refuse_at(file.line, "a file's link cannot be {}; write input or output", quote(link));
      }
      (link == "input" ? job.reads : job.writes)
          .push_back({(path == nullptr ? "" : scalar(*path)) + scalar(field(file, "name")), size_in(file)});
    }
  }
}

using ById = std::unordered_map<std::string_view, const Node*>;

ById index_by_id(const Node* list) {
  ById index;
  for (const auto& item : items(list)) {
    const auto [first, is_new] = index.emplace(scalar(field(*item.value, "id")), item.value);
    if (is_new) continue;
    refuse_at(item.value->line, "the id {} repeats the one on line {}; remove or rename one", quote(first->first),
              first->second->line);
  }
  return index;
}

std::vector<Record::Use> uses_in(const Node* list, const ById& files) {
  std::vector<Record::Use> uses;
  for (const auto& item : items(list)) {
    const std::string& id = scalar(*item.value);
    const auto file = files.find(id);
    if (file == files.end()) refuse_at(item.value->line, "the file {} has no size; add it under 'files'", quote(id));
    uses.push_back({id, size_in(*file->second)});
  }
  return uses;
}

void read_since_1_5(const Node& workflow, Record& record) {
  const Node& specification = field(workflow, "specification");
  const Node* execution = find_field(workflow, "execution");
  const ById files = index_by_id(find_field(specification, "files"));
  const ById runs = index_by_id(execution == nullptr ? nullptr : find_field(*execution, "tasks"));
  for (const auto& task : items(find_field(specification, "tasks"))) {
    Record::Job& job = add_task(*task.value, "id", record);
    if (const auto run = runs.find(job.id); run != runs.end()) job.runtime = runtime_in(*run->second);
    job.reads = uses_in(find_field(*task.value, "inputFiles"), files);
    job.writes = uses_in(find_field(*task.value, "outputFiles"), files);
  }
}

}  // namespace

std::optional<Record> read_wfformat(const std::string& json) {
  const Document document(json);
  const Node& root = document.root();
  if (root.kind != Node::Kind::map || find_field(root, "subtasks") != nullptr) return std::nullopt;
  const Node* workflow = find_field(root, "workflow");
  if (workflow == nullptr) return std::nullopt;

  constexpr auto versions = std::to_array<std::string_view>({"1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"});
  const Node& version = field(root, "schemaVersion");
  if (std::ranges::find(versions, scalar(version)) == versions.end()) {
    refuse_at(version.line, "this is WfFormat {}; give a trace of version 1.0 to 1.6", quote(version.text));
  }
  Record record{.format = "WfFormat " + version.text};
  if (const Node* name = find_field(root, "name")) record.name = scalar(*name);
  (version.text >= "1.5" ? read_since_1_5 : read_until_1_4)(*workflow, record);
  return record;
}

}  // namespace artel::task_file
