#include "lib/journal/supersession.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

namespace {

/// Claims begin anew in each generation.
std::uint64_t in_its_generation(SubtaskKey subtask, const KeptEntry& entry) {
  return index_of(subtask) + generation_of(entry.round);
}

}  // namespace

void Supersession::read(SeatId author, const KeptEntry& entry) {
  entry.visit(Overloaded{
      [&](const Planned& planned) { plan_ = std::max(plan_, {planned.epoch, author}); },
      [&](const Wanted& wanted) { wanted_ = std::max(wanted_, {wanted.epoch, author}); },
      [&](const RollCalled& called) { calls_[author] = called.call; },
      [&](const Claimed& claimed) {
        for (const Grant& grant : claimed.grants) raise(in_its_generation(grant.subtask, entry), {grant.claim, false});
      },
      [&](const Started& started) { raise(in_its_generation(started.subtask, entry), {started.claim, true}); },
      [&](const Offered& offered) {
        if (const Offered* before = std::exchange(offers_[author], &offered)) unused_offers_.insert(before);
      },
      [&](const Settled& settled) { settled_ = std::max(settled_, {settled.round, author}); },
      [&](const Checkpointed& saved) {
        checkpoints_[{saved.subtask, author, saved.custody == Custody::parked}] = &saved;
      },
      [&](const Confirmed& confirmed) { confirmations_[author] = &confirmed; },
      // A run's work is reckoned by the speed that its author then offered.
      [&](const Receipt&) { offers_.erase(author); },
      [](const auto&) {},
  });
}

bool Supersession::may_cover(const KeptEntry& entry) {
  return entry.round != Round{} ||
         entry.is_one_of<Planned, Wanted, RollCalled, Answered, Claimed, Offered, Settled, Checkpointed, Confirmed>();
}

bool Supersession::covers(SeatId author, const KeptEntry& entry) const {
  if (is_before(entry.round, settled_.first)) return true;
  return entry.visit(Overloaded{
      [&](const Planned& planned) { return Edition{planned.epoch, author} < plan_; },
      [&](const Wanted& wanted) { return Edition{wanted.epoch, author} < wanted_; },
      [&](const RollCalled& called) { return called.call < calls_.at(author); },
      [&](const Answered& answer) { return calls_.contains(answer.caller) && answer.call < calls_.at(answer.caller); },
      [&](const Claimed& claimed) {
        return claimed.grounds != Grounds::backup && std::ranges::all_of(claimed.grants, [&](const Grant& grant) {
                 return UsedClaim(grant.claim, false) < claims_.at(in_its_generation(grant.subtask, entry));
               });
      },
      [&](const Offered& offered) { return !offered.steps_back && unused_offers_.contains(&offered); },
      [&](const Settled& settled) { return std::pair(settled.round, author) < settled_; },
      [&](const Checkpointed& saved) {
        return checkpoints_.at({saved.subtask, author, saved.custody == Custody::parked}) != &saved;
      },
      [&](const Confirmed& confirmed) { return confirmed.contexts.empty() && confirmations_.at(author) != &confirmed; },
      [](const auto&) { return false; },
  });
}

void Supersession::raise(std::uint64_t subtask, const UsedClaim& claim) {
  UsedClaim& highest = claims_[subtask];
  highest = std::max(highest, claim);
}

}  // namespace artel
