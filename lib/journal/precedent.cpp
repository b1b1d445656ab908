#include "lib/journal/precedent.hpp"

#include <algorithm>
#include <array>

namespace artel {
namespace {

constexpr std::size_t inputs_marked_max = 64;
/// Enough to go back and forth between a few versions of an input or a program.
constexpr std::ptrdiff_t precedents_per_subtask_max = 8;

std::uint16_t mark_of(const Lineage& lineage, FileId input) {
  return static_cast<std::uint16_t>(lineage.share_of(input).low);
}

std::array<Hash128, 3> conditions_of(const Precedent& run) {
  return {run.read, run.context.outside, run.context.after_or_zero()};
}

}  // namespace

Filing filing_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask) {
  Filing filing = filing_of(graph.task(), subtask);
  if (const std::vector<FileId> inputs = graph.all_inputs(subtask); inputs.size() <= inputs_marked_max) {
    for (const FileId input : inputs) filing.marks.push_back(mark_of(lineage, input));
  }
  if (const Hash128 after = lineage.after_key(subtask); after != Hash128{}) filing.context.after = after;
  return filing;
}

std::span<const Precedent> precedents_of(const Task& task, SubtaskId subtask) {
  if (!is_reusable(task, subtask)) return {};
  return std::ranges::equal_range(task.precedents, filing_of(task, subtask).subtask, {}, &Precedent::signature);
}

std::vector<Hash128> confirm_contexts(const Graph& graph, const Table<RuleId, bool>& rules, const OutsideView& see) {
  std::set<Hash128> confirmed;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (!rules[graph[subtask].rule]) continue;
    for (const Precedent& precedent : precedents_of(graph.task(), subtask)) {
      const Hash128 key = context_key(graph[subtask].rule, precedent.context);
      if (!confirmed.contains(key) && see(subtask, precedent.context) == precedent.context.outside)
        confirmed.insert(key);
    }
  }
  return {confirmed.begin(), confirmed.end()};
}

Precedent precedent_of(const Receipt& receipt) {
  return {.signature = receipt.filing->subtask,
          .read = receipt.read,
          .wrote = receipt.wrote,
          .pieces = receipt.pieces,
          .duration = receipt.duration,
          .marks = receipt.filing->marks,
          .context = receipt.filing->context};
}

std::vector<Precedent> select_precedents(const Task& task, std::vector<Precedent> found) {
  // A run from a task in format 1 has no context to check.
  std::erase_if(found, [](const Precedent& precedent) { return precedent.signature.high == 0; });
  // Which subtasks a graph will grow cannot be known yet.
  if (!found.empty() && std::ranges::count(task.files, FileKind::listed, &File::kind) == 0) {
    std::vector<Hash128> signatures;
    for (const SubtaskId subtask : task.subtasks.ids()) {
      if (is_reusable(task, subtask)) signatures.push_back(filing_of(task, subtask).subtask);
    }
    std::ranges::sort(signatures);
    std::erase_if(found, [&](const Precedent& run) { return !std::ranges::binary_search(signatures, run.signature); });
  }
  std::ranges::stable_sort(found, {}, &Precedent::signature);

  std::vector<Precedent> chosen;
  for (Precedent& precedent : found) {
    const auto newer = std::ranges::equal_range(chosen, precedent.signature, {}, &Precedent::signature);
    const bool is_superseded = std::ranges::count(newer, conditions_of(precedent), conditions_of) > 0;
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
