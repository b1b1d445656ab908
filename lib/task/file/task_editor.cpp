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
  const SubtaskId id = known ? known.mapped() : task_.subtasks.add(std::move(subtask));
  task_.subtasks[id].is_retired = false;
  followers_.resize(task_.subtasks.size());
  if (growth_ != nullptr) growth_->subtasks.push_back(id);
  return id;
}

FileId TaskEditor::id_for(const File& file) const {
  const auto known = retired_files_.empty() ? retired_files_.end() : retired_files_.find(identity_of(file));
  return known == retired_files_.end() ? static_cast<FileId>(task_.files.size()) : known->second;
}

FileId TaskEditor::add_file(File file) {
  count_text(file.path);
  const FileId id = id_for(file);
  if (!task_.files.contains(id)) {
    if (task_.files.size() == files_max) refuse("the task has over {} files; gather some into directories", files_max);
    if (file.maker) task_.subtasks[*file.maker].outputs.push_back(id);
    if (file.kind == FileKind::piece && growth_ != nullptr) growth_->pieces.push_back(id);
    task_.files.add(std::move(file));
    readers_.add(0);
    is_result_.add(false);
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

void TaskEditor::set_result(FileId file, bool is_result) {
  if (is_result_[file] == is_result) return;
  is_result_[file] = is_result;
  is_result ? task_.results.push_back(file) : void(std::erase(task_.results, file));
  if (growth_ != nullptr) (is_result ? growth_->added : growth_->dropped).results.push_back(file);
}

void TaskEditor::clear_results() {
  for (const FileId file : std::exchange(task_.results, {})) set_result(file, false);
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
  for (const SubtaskId id : task_.subtasks.ids()) {
    retire(id);
    if (task_.subtasks[id].kind == SubtaskKind::command) retired_commands_.emplace(identity_of(task_.subtasks[id]), id);
  }
  for (const FileId id : task_.files.ids()) {
    if (task_.files[id].maker) retired_files_.emplace(identity_of(task_.files[id]), id);
  }
  clear_results();
  after_placeholder_.clear();
  touched_.clear();
  text_bytes_ = links_ = 0;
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
