#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "lib/task/task.hpp"

// A task as its author sees it, in words that tests can compare.
namespace artel::test {

inline std::string sorted_words(std::vector<std::string> words) {
  std::ranges::sort(words);
  return fmt::to_string(fmt::join(words, " "));
}

/// A placeholder is its rule's name and a question mark.
inline std::string label(const Task& task, SubtaskId subtask) {
  return name_of(task, subtask) + (task.subtasks[subtask].kind == SubtaskKind::placeholder ? "?" : "");
}

inline std::string names(const Task& task) {
  std::vector<std::string> all;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    if (task.subtasks[subtask].kind != SubtaskKind::junction) all.push_back(label(task, subtask));
  }
  return fmt::to_string(fmt::join(all, " "));
}

inline const Subtask& find(const Task& task, const std::string& name) {
  for (const SubtaskId subtask : task.subtasks.ids()) {
    if (task.subtasks[subtask].kind != SubtaskKind::junction && label(task, subtask) == name)
      return task.subtasks[subtask];
  }
  throw std::out_of_range(name);
}

inline std::string paths(const Task& task, std::span<const FileId> files) {
  std::vector<std::string> all;
  all.reserve(files.size());
  for (const FileId file : files) all.push_back(task.files[file].path);
  return sorted_words(all);
}

/// With what its junctions hold in their place.
inline Subtask flattened(const Task& task, Subtask subtask) {
  for (const SubtaskId parent : std::exchange(subtask.after, {})) {
    const Subtask& junction = task.subtasks[parent];
    if (junction.kind != SubtaskKind::junction) {
      subtask.after.push_back(parent);
      continue;
    }
    for (const FileId input : junction.inputs) subtask.inputs.push_back(input);
    for (const SubtaskId behind : junction.after) subtask.after.push_back(behind);
  }
  return subtask;
}

inline std::string inputs(const Task& task, const std::string& name) {
  return paths(task, flattened(task, find(task, name)).inputs);
}

inline std::string waits(const Task& task, const std::string& name) {
  std::vector<std::string> all;
  for (const SubtaskId parent : flattened(task, find(task, name)).after) all.push_back(label(task, parent));
  return sorted_words(all);
}

}  // namespace artel::test
