#include "lib/journal/checkpoints.hpp"

#include <algorithm>
#include <ranges>

namespace artel {
namespace {

auto of_subtask(auto& latest, SubtaskId subtask) {
  return std::ranges::subrange(latest.lower_bound({subtask, SeatId{}, false}),
                               latest.upper_bound({subtask, SeatId{~0ULL}, true}));
}

}  // namespace

void Checkpoints::apply(SubtaskId subtask, SeatId author, const Checkpointed& saved) {
  latest_[{subtask, author, saved.custody == Custody::parked}] = saved.checkpoint;
}

void Checkpoints::forget(SubtaskId subtask) {
  const auto all = of_subtask(latest_, subtask);
  latest_.erase(all.begin(), all.end());
}

std::vector<Checkpoints::Held> Checkpoints::usable(SubtaskId subtask) const {
  std::vector<Held> all;
  for (const auto& [key, checkpoint] : of_subtask(latest_, subtask)) {
    const auto [id, author, is_parked] = key;
    if (checkpoint.blob.is_absent() || checkpoint.read != lineage_.fingerprint(subtask) ||
        !(is_parked || roster_.is_live(author)))
      continue;
    auto held = std::ranges::find(all, checkpoint, &Held::checkpoint);
    if (held == all.end()) held = all.insert(held, {checkpoint});
    is_parked ? void(held->is_parked = true) : held->holders.push_back(author);
  }
  std::ranges::stable_sort(all, std::greater(), [](const Held& held) { return held.checkpoint.saved; });
  return all;
}

Duration Checkpoints::saved(SubtaskId subtask) const {
  if (latest_.empty()) return {};
  const std::vector<Held> all = usable(subtask);
  return all.empty() ? Duration{} : all.front().checkpoint.saved;
}

}  // namespace artel
