#include "lib/journal/precedent.hpp"

#include <algorithm>
#include <unordered_set>

namespace artel {
namespace {

constexpr std::size_t inputs_marked_max = 64;
/// Enough to go back and forth between a few versions of an input.
constexpr std::ptrdiff_t precedents_per_subtask_max = 8;

std::uint16_t mark_of(const Lineage& lineage, FileId input) {
  return static_cast<std::uint16_t>(lineage.share_of(input));
}

}  // namespace

std::optional<Filing> filing_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask) {
  std::optional<Filing> filing = filing_of(graph.task(), subtask);
  if (!filing) return filing;
  if (const std::vector<FileId> inputs = graph.all_inputs(subtask); inputs.size() <= inputs_marked_max) {
    for (const FileId input : inputs) filing->marks.push_back(mark_of(lineage, input));
  }
  return filing;
}

Precedent precedent_of(const Receipt& receipt) {
  return {.signature = receipt.filing->subtask,
          .read = receipt.read,
          .wrote = receipt.wrote,
          .pieces = receipt.pieces,
          .duration = receipt.duration,
          .marks = receipt.filing->marks};
}

std::vector<Precedent> select_precedents(const Task& task, std::vector<Precedent> found) {
  // Which subtasks a graph will grow cannot be known yet.
  if (!found.empty() && std::ranges::count(task.files, FileKind::listed, &File::kind) == 0) {
    std::unordered_set<std::uint64_t> signatures;
    for (const SubtaskId subtask : task.subtasks.ids()) {
      if (const auto filing = filing_of(task, subtask)) signatures.insert(filing->subtask);
    }
    std::erase_if(found, [&](const Precedent& precedent) { return !signatures.contains(precedent.signature); });
  }
  std::ranges::stable_sort(found, {}, &Precedent::signature);

  std::vector<Precedent> chosen;
  for (Precedent& precedent : found) {
    const auto newer = std::ranges::equal_range(chosen, precedent.signature, {}, &Precedent::signature);
    const bool is_superseded = std::ranges::count(newer, precedent.read, &Precedent::read) > 0;
    if (!is_superseded && std::ssize(newer) < precedents_per_subtask_max) chosen.push_back(std::move(precedent));
  }
  return chosen;
}

std::vector<FileId> changed_inputs(const Graph& graph, const Lineage& lineage, SubtaskId subtask,
                                   std::span<const Precedent> precedents) {
  std::optional<std::vector<FileId>> fewest;
  for (const Precedent& precedent : precedents) {
    if (precedent.marks.empty()) continue;
    std::vector<FileId> changed = graph.all_inputs(subtask);
    std::erase_if(changed,
                  [&](FileId input) { return std::ranges::count(precedent.marks, mark_of(lineage, input)) > 0; });
    if (!fewest || changed.size() < fewest->size()) fewest = std::move(changed);
  }
  return fewest.value_or(std::vector<FileId>());
}

}  // namespace artel
