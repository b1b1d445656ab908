#include "agent/community/files/cache_lookup.hpp"

#include <algorithm>

namespace artel {
namespace {

/// Every agent is sent the list. Whoever has one of these tells of all that it has, and the list moves on.
constexpr std::size_t sought_max = 256;

bool lacks_its_files(const View& view, SubtaskId subtask) {
  return view.lineage().standing(subtask).is_cached_run() && view.lineage().is_needed(subtask);
}

}  // namespace

std::vector<Digest> sought_files(const View& view) {
  std::vector<Digest> sought;
  if (view.task().precedents.empty()) return sought;
  // From the end, since a file that is found there makes all behind it needless.
  const std::span<const SubtaskId> order = view.graph().subtasks();
  for (std::size_t index = order.size(); index-- > 0;) {
    const SubtaskId subtask = order[index];
    if (!lacks_its_files(view, subtask)) continue;
    for (const FileId output : view.graph()[subtask].outputs) {
      const Blob* content = view.lineage().content(output);
      if (content == nullptr || !view.lineage().is_wanted(output) || view.holdings().is_available(content->digest))
        continue;
      sought.push_back(content->digest);
      if (sought.size() == sought_max) return sought;
    }
  }
  return sought;
}

void CacheLookup::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  if (view.task().precedents.empty()) return;
  if (lacks_its_files(view, subtask)) {
    if (are_rounds_gone_ && view.graph()[subtask].round != Round{}) return;
    if (!is_held_.emplace(subtask, true).second) return;
    ++held_;
    since_.emplace_back(replica_.clock.now, subtask);
  } else if (const auto known = is_held_.extract(subtask); known && known.mapped()) {
    last_find_ = replica_.clock.now;
    if (--held_ == 0) since_.clear();
  }
}

bool CacheLookup::holds_back(SubtaskId subtask) const {
  if (!is_on()) return false;
  const auto known = is_held_.find(subtask);
  return known != is_held_.end() && known->second;
}

std::vector<SubtaskId> CacheLookup::take_released() {
  std::vector<SubtaskId> released;
  for (; !since_.empty() && *next_wake() <= replica_.clock.now; since_.pop_front()) {
    const auto known = is_held_.find(since_.front().second);
    if (known == is_held_.end() || !std::exchange(known->second, false)) continue;
    --held_;
    released.push_back(known->first);
    are_rounds_gone_ |= replica_.view.graph()[known->first].round != Round{};
  }
  return released;
}

std::optional<TimePoint> CacheLookup::next_wake() const {
  if (since_.empty()) return std::nullopt;
  return std::max(since_.front().first, last_find_) + replica_.time_to_join();
}

}  // namespace artel
