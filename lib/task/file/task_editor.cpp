#include "lib/task/file/task_editor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/sort_unique.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

std::string identity_of(const Subtask& command) {
  return fmt::format("{} {}", index_of(command.rule), fmt::join(command.values, std::string(1, '\0')));
}

std::string identity_of(const File& made) {
  return fmt::format("{} {}", index_of(made.maker.value_or(SubtaskId())), made.path);
}

template <class Id, class Row>
Id take_free(std::vector<Id>& free, Table<Id, Row>& table) {
  if (free.empty()) return table.add({});
  const Id id = free.back();
  free.pop_back();
  return id;
}

template <class Id>
void merge_into(Few<Id>& sorted, const std::vector<Id>& more) {
  const std::size_t kept = sorted.size();
  sorted.resize(kept + more.size());
  Id* const middle = sorted.begin() + kept;
  std::ranges::copy(more, middle);
  if (kept > 0 && !more.empty() && more.front() < middle[-1]) std::inplace_merge(sorted.begin(), middle, sorted.end());
}

}  // namespace

void Links::add(const Links& more) {
  files.insert(files.end(), more.files.begin(), more.files.end());
  after.insert(after.end(), more.after.begin(), more.after.end());
}

void Links::sort() {
  sort_unique(files);
  sort_unique(after);
}

TaskEditor::TaskEditor(Task& task, Growth* growth)
    : task_(task), growth_(growth), readers_(task.files.size()), is_result_(task.files.size()) {}

SubtaskId TaskEditor::add(Subtask subtask) {
  const bool may_be_known = !retired_commands_.empty() && subtask.kind == SubtaskKind::command;
  const auto known = may_be_known ? retired_commands_.extract(identity_of(subtask)) : StringMap<SubtaskId>::node_type();
  const SubtaskId id = known ? known.mapped() : take_free(free_subtasks_, task_.subtasks);
  if (!known) task_.subtasks[id] = std::move(subtask);
  Subtask& added = task_.subtasks[id];
  added.is_retired = false;
  if (known) retired_from_rounds_.erase({added.round, id});
  if (growth_ != nullptr) (added.kind == SubtaskKind::command ? commands_ : stand_ins_).push_back(id);
  followers_.resize(task_.subtasks.size());
  if (growth_ != nullptr) growth_->subtasks.push_back(id);
  return id;
}

FileId TaskEditor::id_for(const File& file) const {
  const auto known = retired_files_.empty() ? retired_files_.end() : retired_files_.find(identity_of(file));
  if (known != retired_files_.end()) return known->second;
  return free_files_.empty() ? static_cast<FileId>(task_.files.size()) : free_files_.back();
}

FileId TaskEditor::add_file(File file) {
  count_text(file.path);
  const FileId id = id_for(file);
  if (!task_.files.contains(id) || task_.files[id].path.empty()) {
    if (index_of(id) == files_max) refuse("the task has over {} files; gather some into directories", files_max);
    if (file.maker) task_.subtasks[*file.maker].outputs.push_back(id);
    if (file.kind == FileKind::piece && growth_ != nullptr) growth_->pieces.push_back(id);
    task_.files[take_free(free_files_, task_.files)] = std::move(file);
    readers_.resize(task_.files.size());
    is_result_.resize(task_.files.size());
  }
  touch(id);
  return id;
}

void TaskEditor::link(SubtaskId subtask, const Links& links) {
  merge_into(task_.subtasks[subtask].inputs, links.files);
  merge_into(task_.subtasks[subtask].after, links.after);
  for (const FileId file : links.files) {
    if (readers_[file]++ == 0) touch(file);
    if (growth_ != nullptr) growth_->added.inputs.emplace_back(file, subtask);
  }
  if (growth_ == nullptr) return;
  for (const SubtaskId parent : links.after) {
    ++followers_[parent];
    if (task_.subtasks[parent].kind == SubtaskKind::placeholder) after_placeholder_[parent].push_back(subtask);
    growth_->added.afters.emplace_back(parent, subtask);
  }
}

void TaskEditor::unlink(SubtaskId id) {
  Subtask& subtask = task_.subtasks[id];
  task_.empty_folders.erase(id);
  subtask.required = {};
  links_ -= std::min(links_, subtask.inputs.size() + subtask.after.size());
  for (const FileId file : std::exchange(subtask.inputs, {})) {
    if (--readers_[file] == 0) touch(file);
    growth_->dropped.inputs.emplace_back(file, id);
  }
  for (const SubtaskId parent : std::exchange(subtask.after, {})) {
    if (--followers_[parent] == 0 && task_.subtasks[parent].kind == SubtaskKind::junction)
      unused_junctions_.push_back(parent);
    growth_->dropped.afters.emplace_back(parent, id);
  }
}

void TaskEditor::set_absolute_inputs(SubtaskId subtask, std::vector<std::string> paths) {
  sort_unique(paths);
  count_links(paths.size());
  for (const std::string& path : paths) count_text(path);
  if (!paths.empty()) task_.subtasks[subtask].absolute_inputs = std::move(paths);
}

void TaskEditor::keep_on_the_board(FileId file) {
  if (is_result_[file]) return;
  set_result(file, true);
  task_.files[file].is_only_kept = true;
}

void TaskEditor::set_result(FileId file, bool is_result) {
  task_.files[file].is_only_kept = false;
  if (is_result_[file] == is_result) return;
  is_result_[file] = is_result;
  is_result ? task_.results.push_back(file) : void(std::erase(task_.results, file));
  if (growth_ != nullptr) (is_result ? growth_->added : growth_->dropped).results.push_back(file);
}

void TaskEditor::clear_results() {
  for (const FileId file : std::exchange(task_.results, {})) set_result(file, false);
}

void TaskEditor::keep(FileId file) {
  if (kept_.insert(file).second) growth_->added.kept.push_back(file);
}

void TaskEditor::set_settings(SubtaskId subtask, Settings settings) {
  settings.needs.features = task_.rule_of(subtask).needs.features;
  if (task_.cores_max > 0) settings.needs.cores = std::min(settings.needs.cores, task_.cores_max);
  for (const std::string& tag : settings.needs.tags) count_text(tag);
  task_.subtasks[subtask].settings = std::move(settings);
}

void TaskEditor::set_required(SubtaskId subtask, std::vector<FileId> files) {
  sort_unique(files);
  if (!files.empty()) task_.subtasks[subtask].required = Few<FileId>(files);
}

std::vector<SubtaskId> TaskEditor::retire_placeholder(SubtaskId placeholder) {
  std::vector<SubtaskId> junctions;
  for (const SubtaskId follower : std::exchange(after_placeholder_[placeholder], {})) {
    Subtask& subtask = task_.subtasks[follower];
    auto* const edge = std::ranges::lower_bound(subtask.after, placeholder);
    if (edge == subtask.after.end() || *edge != placeholder) continue;
    subtask.after.erase(edge, edge + 1);
    growth_->dropped.afters.emplace_back(placeholder, follower);
    if (subtask.kind == SubtaskKind::retainer) retire(follower);
    if (subtask.kind == SubtaskKind::junction) junctions.push_back(follower);
  }
  after_placeholder_.erase(placeholder);
  retire(placeholder);
  return junctions;
}

void TaskEditor::retire_if_unused(SubtaskId junction) {
  if (followers_[junction] == 0) retire(junction);
}

void TaskEditor::retire_unused_junctions() {
  for (const SubtaskId junction : std::exchange(unused_junctions_, {})) retire_if_unused(junction);
}

void TaskEditor::retire_all() {
  for (const SubtaskId id : std::exchange(stand_ins_, {})) retire(old_stand_ins_.emplace_back(id));
  for (const SubtaskId id : std::exchange(commands_, {})) {
    retire(id);
    const Subtask& command = task_.subtasks[id];
    retired_commands_.emplace(identity_of(command), id);
    if (command.round != Round{}) retired_from_rounds_.emplace(command.round, id);
    for (const FileId output : command.outputs) retired_files_.emplace(identity_of(task_.files[output]), output);
  }
  for (const FileId file : std::exchange(kept_, {})) growth_->dropped.kept.push_back(file);
  unused_junctions_.clear();
  clear_results();
  after_placeholder_.clear();
  touched_.clear();
  text_bytes_ = links_ = 0;
}

Forgotten TaskEditor::forget(Round settled, std::size_t commands_spared) {
  Forgotten forgotten{.subtasks = std::exchange(old_stand_ins_, {})};
  while (retired_from_rounds_.size() > commands_spared && retired_from_rounds_.begin()->first < settled) {
    const SubtaskId id = retired_from_rounds_.extract(retired_from_rounds_.begin()).value().second;
    forgotten.subtasks.push_back(id);
    forgotten.commands.push_back(key_by_name(task_, id));
    retired_commands_.erase(identity_of(task_.subtasks[id]));
    for (const FileId output : task_.subtasks[id].outputs) {
      retired_files_.erase(identity_of(std::exchange(task_.files[output], {})));
      forgotten.files.push_back(output);
    }
  }
  for (const SubtaskId id : forgotten.subtasks)
    task_.subtasks[id] = {.kind = SubtaskKind::retainer, .is_retired = true};
  // The lowest go first, so that ids still rise along most edges.
  free_subtasks_.insert(free_subtasks_.end(), forgotten.subtasks.begin(), forgotten.subtasks.end());
  free_files_.insert(free_files_.end(), forgotten.files.begin(), forgotten.files.end());
  std::ranges::sort(free_subtasks_, std::greater());
  std::ranges::sort(free_files_, std::greater());
  return forgotten;
}

void TaskEditor::retire(SubtaskId subtask) {
  if (std::exchange(task_.subtasks[subtask].is_retired, true)) return;
  unlink(subtask);
  growth_->subtasks.push_back(subtask);
}

std::vector<FileId> TaskEditor::take_touched() {
  sort_unique(touched_);
  return std::exchange(touched_, {});
}

void TaskEditor::count_text(std::string_view text) {
  text_bytes_ += text.size();
  if (text_bytes_ <= expanded_bytes_max) return;
  refuse("the task's paths and loop values come to over {} MiB; shorten them", expanded_bytes_max / mebibyte);
}

void TaskEditor::count_links(std::size_t more) {
  links_ += more;
  if (links_ <= links_max) return;
  refuse("the task has over {} inputs and 'after's; where many wait on many, name them all with one glob", links_max);
}

}  // namespace artel::task_file
