#include "lib/journal/shares.hpp"

#include <algorithm>

namespace artel {
namespace {

/// The standing receipt, or the one that it restores. Null if nothing ran in this task, or a snapshot counts it.
const Receipt* run_behind(const Lineage& lineage, SubtaskId subtask) {
  const SignedReceipt standing = lineage.standing(subtask);
  if (!standing.is_success() || standing.is_cached_run() || lineage.is_pinned(subtask)) return nullptr;
  if (!standing->reissued) return standing.receipt;
  const std::span<const SignedReceipt> all = lineage.receipts(subtask);
  const auto original = std::ranges::find_if(all, [&](const SignedReceipt& other) {
    return other.is_success() && !other->reissued && other->read == standing->read && other->wrote == standing->wrote;
  });
  return original == all.end() ? nullptr : original->receipt;
}

}  // namespace

std::vector<Share> shares_of_work(const View& view, const Journals& journals,
                                  const std::function<bool(SubtaskId)>& counts) {
  std::map<std::string, Duration> by_agent;
  for (const auto& [agent, work] : view.loops().settled().shares) by_agent[agent] = work;
  for (const auto& [seat, member] : view.roster().all()) {
    if (!member.joined) continue;
    double speed = 1;  // As it was at each run, so that a slow node earns no more for the same subtask.
    for (const KeptEntry& entry : journals.of(seat)) {
      if (const auto* joined = entry.get_if<Joined>()) speed = joined->offer.speed;
      if (const auto* offered = entry.get_if<Offered>()) speed = offered->offer.speed;
      const auto* receipt = entry.get_if<Receipt>();
      const std::optional<SubtaskId> subtask = receipt != nullptr ? view.graph().find(receipt->subtask) : std::nullopt;
      if (!subtask || !counts(*subtask) || run_behind(view.lineage(), *subtask) != receipt) continue;
      by_agent[member.agent] +=
          from_seconds(to_seconds(receipt->duration) * speed * view.graph().needs(*subtask).cores);
    }
  }
  std::vector<Share> shares;
  shares.reserve(by_agent.size());
  for (const auto& [agent, work] : by_agent) shares.push_back({agent, work});
  return shares;
}

double reused_part_of(const View& view) {
  double all = 0;
  double unrun = 0;
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.graph().is_command(subtask)) continue;
    const Rule& rule = view.task().rule_of(subtask);
    const double work = to_seconds(rule.estimate.value_or(0s)) * rule.needs.cores;
    all += work;
    if (view.lineage().standing(subtask).is_cached_run() || view.lineage().is_skipped(subtask)) unrun += work;
  }
  return all > 0 ? unrun / all : 0;
}

}  // namespace artel
