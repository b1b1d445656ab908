#include "lib/journal/aptitudes.hpp"

#include <algorithm>

namespace artel {

template <class Change>
void Aptitudes::amend(SeatId seat, SubtaskId subtask, Change change) {
  Record& record = records_[{graph_[subtask].rule, seat}];
  const bool was_bad = record.is_bad();
  change(record);
  if (record.is_bad() != was_bad) ++revision_;
}

void Aptitudes::add(SubtaskId subtask, const Inability& inability) {
  inabilities_[subtask].push_back(inability);
  if (!failed_.contains(subtask)) amend(inability.seat, subtask, [](Record& record) { ++record.inabilities; });
}

void Aptitudes::add_success(SubtaskId subtask, SeatId seat) {
  amend(seat, subtask, [](Record& record) { record.succeeded = true; });
}

void Aptitudes::add_failure(SubtaskId subtask) {
  if (!failed_.insert(subtask).second) return;
  for (const Inability& inability : inabilities(subtask)) {
    amend(inability.seat, subtask, [](Record& record) { --record.inabilities; });
  }
}

bool Aptitudes::fits(SeatId seat, SubtaskId subtask) const {
  if (!could_try(roster_[seat], subtask)) return false;
  const RuleId rule = graph_[subtask].rule;
  return !is_shunned(seat, rule) || std::ranges::none_of(roster_.live(), [&](const Member* other) {
    return !is_shunned(other->seat, rule) && could_try(*other, subtask);
  });
}

bool Aptitudes::is_shunned(SeatId seat, RuleId rule) const {
  if (is_blank()) return false;
  const auto record = records_.find({rule, seat});
  return record != records_.end() && record->second.is_bad();
}

/// By address, since an agent that leaves and joins again is no abler in its new seat.
bool Aptitudes::has_tried(SeatId seat, SubtaskId subtask) const {
  return std::ranges::any_of(inabilities(subtask), [&](const Inability& inability) {
    return roster_[inability.seat].address == roster_[seat].address;
  });
}

std::span<const Inability> Aptitudes::inabilities(SubtaskId subtask) const {
  const auto found = inabilities_.find(subtask);
  return found == inabilities_.end() ? std::span<const Inability>() : found->second;
}

bool Aptitudes::could_try(const Member& member, SubtaskId subtask) const {
  return member.is_live() && satisfies(member.offer.resources, graph_.needs(subtask)) &&
         !has_tried(member.seat, subtask);
}

}  // namespace artel
