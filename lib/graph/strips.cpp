#include "lib/graph/strips.hpp"

#include <algorithm>
#include <tuple>

namespace artel {
namespace {

/// One with more gathers, and carries nobody's work on.
constexpr std::size_t strip_inputs_max = 256;

std::size_t values_shared(const Task& task, SubtaskId one, SubtaskId other) {
  const std::vector<std::string>& names = task.rule_of(one).loop;
  const std::vector<std::string>& other_names = task.rule_of(other).loop;
  std::size_t shared = 0;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto place = static_cast<std::size_t>(std::ranges::find(other_names, names[index]) - other_names.begin());
    if (place < other_names.size() && task.subtasks[one].values[index] == task.subtasks[other].values[place]) ++shared;
  }
  return shared;
}

}  // namespace

std::optional<SubtaskId> lead_of(const Graph& graph, SubtaskId subtask) {
  const Task& task = graph.task();
  if (!graph.is_command(subtask) || graph[subtask].inputs.size() > strip_inputs_max) return std::nullopt;
  std::optional<SubtaskId> lead;
  std::tuple<std::size_t, bool, std::ptrdiff_t> best;
  bool is_tied = false;
  for (const FileId input : graph[subtask].inputs) {
    const std::optional<SubtaskId>& maker = task.files[input].maker;
    if (!maker) continue;
    const std::tuple closeness(values_shared(task, subtask, *maker), graph[*maker].rule == graph[subtask].rule,
                               -std::ssize(graph.readers(input)));
    if (lead && closeness < best) continue;
    is_tied = lead && closeness == best && (is_tied || lead != maker);
    lead = maker;
    best = closeness;
  }
  // With no value in common, only a file that nobody else reads ties two subtasks together.
  const bool is_close = std::get<0>(best) > 0 || std::get<2>(best) == -1;
  return is_close && !is_tied ? lead : std::nullopt;
}

}  // namespace artel
