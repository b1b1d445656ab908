#include "lib/task/task.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace artel {

std::string name_of(const Task& task, SubtaskId subtask) {
  const std::string& rule = task.rule_of(subtask).name;
  const std::vector<std::string>& values = task.subtasks[subtask].values;
  return values.empty() ? rule : fmt::format("{}[{}]", rule, fmt::join(values, ","));
}

bool satisfies(const Resources& offer, const Resources& needs) {
  return offer.cores >= needs.cores && offer.memory >= needs.memory && offer.gpus >= needs.gpus &&
         std::ranges::includes(offer.tags, needs.tags);
}

}  // namespace artel
