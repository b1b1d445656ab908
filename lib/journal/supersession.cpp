#include "lib/journal/supersession.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

void Supersession::read(SeatId author, const KeptEntry& entry) {
  entry.visit(Overloaded{
      [&](const Planned& planned) { plan_ = std::max(plan_, {planned.epoch, author}); },
      [&](const Wanted& wanted) { wanted_ = std::max(wanted_, {wanted.epoch, author}); },
      [&](const RollCalled& called) { calls_[author] = called.call; },
      [&](const Claimed& claimed) {
        for (const Grant& grant : claimed.grants) raise(grant.subtask, {grant.claim, false});
      },
      [&](const Started& started) { raise(started.subtask, {started.claim, true}); },
      [&](const Offered& offered) {
        if (const Offered* before = std::exchange(offers_[author], &offered)) unused_offers_.insert(before);
      },
      // A run's work is reckoned by the speed that its author then offered.
      [&](const Receipt&) { offers_.erase(author); },
      [](const auto&) {},
  });
}

bool Supersession::may_cover(const KeptEntry& entry) {
  return entry.is_one_of<Planned, Wanted, RollCalled, Answered, Claimed, Offered>();
}

bool Supersession::covers(SeatId author, const KeptEntry& entry) const {
  return entry.visit(Overloaded{
      [&](const Planned& planned) { return Edition{planned.epoch, author} < plan_; },
      [&](const Wanted& wanted) { return Edition{wanted.epoch, author} < wanted_; },
      [&](const RollCalled& called) { return called.call < calls_.at(author); },
      [&](const Answered& answer) { return calls_.contains(answer.caller) && answer.call < calls_.at(answer.caller); },
      [&](const Claimed& claimed) {
        return claimed.grounds != Grounds::backup && std::ranges::all_of(claimed.grants, [this](const Grant& grant) {
                 return UsedClaim(grant.claim, false) < claims_.at(grant.subtask);
               });
      },
      [&](const Offered& offered) { return !offered.steps_back && unused_offers_.contains(&offered); },
      [](const auto&) { return false; },
  });
}

void Supersession::raise(SubtaskKey subtask, const UsedClaim& claim) {
  UsedClaim& highest = claims_[subtask];
  highest = std::max(highest, claim);
}

}  // namespace artel
