#include "sim/world/batches.hpp"

#include <algorithm>

#include "lib/task/limits.hpp"

namespace artel::sim {

Task opening_of(Task whole) {
  whole.rules.clear();
  whole.subtasks.clear();
  whole.files.clear();
  whole.results.clear();
  whole.precedents.clear();
  whole.idle_limit = duration_max;
  return whole;
}

std::vector<Batch> batches_of(const Task& whole, std::size_t subtasks_each) {
  std::vector<Batch> batches;
  Batch batch{.precedents = whole.precedents};
  std::map<FileId, FileId> ids;
  const auto renumbered = [&](auto files) {
    for (FileId& file : files) {
      const auto [id, is_new] = ids.try_emplace(file, static_cast<FileId>(ids.size()));
      if (is_new) batch.files.push_back(whole.files[file]);
      file = id->second;
    }
    return files;
  };
  const auto finish = [&] {
    batches.push_back(std::move(batch));
    batch = {.number = static_cast<std::uint32_t>(batches.size())};
  };

  for (std::size_t rules = 0; Subtask subtask : whole.subtasks) {
    while (rules <= index_of(subtask.rule)) batch.rules.push_back(whole.rules[static_cast<RuleId>(rules++)]);
    subtask.inputs = renumbered(subtask.inputs);
    subtask.outputs = renumbered(subtask.outputs);
    if (subtask.required) subtask.required = renumbered(*subtask.required);
    std::ranges::sort(subtask.inputs);
    std::ranges::sort(subtask.after);
    batch.subtasks.push_back(std::move(subtask));
    if (batch.subtasks.size() == subtasks_each) finish();
  }
  // Asked for late, as by a program, so some have to be made again.
  batch.results = renumbered(whole.results);
  batch.closes = true;
  finish();
  return batches;
}

}  // namespace artel::sim
