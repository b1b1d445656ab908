// Whom a tribunal asks, and for what.

#include <algorithm>

#include "lib/trust/tribunal.hpp"

namespace artel::trust {
namespace {

/// A volunteer that has failed this often where others succeeded gets no more of that kind.
constexpr std::uint32_t letdowns_max = 2;
/// A check that has gone to many may have been seen by a saboteur's friends.
constexpr std::size_t checks_per_case_max = 12;
constexpr int draws_for_a_check = 8;

}  // namespace

void Tribunal::rank(HandId id, Hand& hand) {
  if (id == own_hand) return;
  if (hand.rank) free_hands_.erase(*hand.rank);
  hand.rank.reset();
  if (hand.free.cores == 0) return;
  const auto turn = static_cast<double>(hand.last_turn);
  switch (policy_.scheme) {
    case Scheme::round_robin:
      hand.rank = {turn, 0, id};
      break;
    case Scheme::fastest:
      hand.rank = {-hand.speed, turn, id};
      break;
    case Scheme::credible:
      hand.rank = {-hand.volunteer->odds, -hand.speed, id};
  }
  free_hands_.insert(*hand.rank);
}

bool Tribunal::may_ask(const Hand& hand, const Case& item) const {
  const auto letdowns = item.kind->letdowns.find(hand.volunteer);
  return std::ranges::count(item.words, hand.volunteer, &Word::volunteer) == 0 &&
         std::ranges::none_of(item.runs, [&](Ticket ticket) { return runs_.at(ticket).volunteer == hand.volunteer; }) &&
         (letdowns == item.kind->letdowns.end() || letdowns->second < letdowns_max) &&
         satisfies(hand.whole, item.work.needs);
}

/// Even if every run that is under way agrees with the leading answer, that will not be enough.
bool Tribunal::wants_another(const Case& item) const {
  if (item.words.size() + item.runs.size() >= answers_max + fruitless_runs_max) return false;
  Tally tally = tally_of(item);
  for (const Ticket ticket : item.runs) {
    const Run& run = runs_.at(ticket);
    if (run.is_late) continue;
    tally.weight *= run.volunteer->odds;
    ++tally.backers;
  }
  if (!item.own_answers.empty()) return tally.backers == 0;
  if (policy_.scheme == Scheme::fastest && item.words.empty()) {
    const std::size_t to_spare = enlisted_.size() / undecided_.size();
    if (item.runs.size() < to_spare && item.runs.size() < newcomers_needed(item.work.error, policy_)) return true;
  }
  return tally.backers < (tally.rivals > 0 ? 2 : item.witnesses_min) ||
         doubt_of(tally.weight, tally.rivals) > item.work.error;
}

/// One case after another, and not a little of each: only a finished vote earns anybody credibility.
void Tribunal::ask_volunteers(TimePoint now) {
  for (auto id = wanting_volunteers_.begin(); id != wanting_volunteers_.end() && !free_hands_.empty();) {
    Case& item = cases_.at(*id);
    if (!wants_another(item)) {
      // Those who have answered may have earned enough since.
      const bool may_be_over = std::ranges::all_of(item.runs, [this](Ticket run) { return runs_.at(run).is_late; });
      if (may_be_over && !wanting_own_run_.contains(*id) && item.words.size() + item.runs.size() < answers_max)
        to_judge_.insert(*id);
      id = wanting_volunteers_.erase(id);
      continue;
    }
    const auto chosen = std::ranges::find_if(free_hands_, [&](const Rank& place) {
      const Hand& hand = hands_.at(std::get<HandId>(place));
      return may_ask(hand, item) && satisfies(hand.free, item.work.needs);
    });
    if (chosen == free_hands_.end()) {
      ++id;
    } else {
      ask_or_check(std::get<HandId>(*chosen), *id, item, now);
    }
  }
}

void Tribunal::ask_own_hand(TimePoint now) {
  const Hand& own = hands_.at(own_hand);
  for (auto id = wanting_own_run_.begin(); id != wanting_own_run_.end() && own.free.cores > 0; ++id) {
    const Case& item = cases_.at(*id);
    if (!item.own_run && satisfies(own.free, item.work.needs)) ask(own_hand, *id, now);
  }
}

void Tribunal::ask_or_check(HandId hand_id, CaseId id, Case& item, TimePoint now) {
  if (!random_.chance(policy_.check_rate)) return ask(hand_id, id, now);
  const Hand& hand = hands_.at(hand_id);
  for (int draw = 0; draw < draws_for_a_check && !known_.empty(); ++draw) {
    const auto place = known_.begin() + static_cast<std::ptrdiff_t>(random_.below(known_.size()));
    const auto known = cases_.find(*place);
    if (known == cases_.end() || known->second.is_closed ||
        known->second.words.size() + known->second.runs.size() >= checks_per_case_max) {
      known_.erase(place);
      --draw;
    } else if (!in_doubt_.contains(*place) && may_ask(hand, known->second) &&
               satisfies(hand.free, known->second.work.needs)) {
      return ask(hand_id, *place, now);
    }
  }
  // With no known answer at hand, this case gets one: by our own run, unless it would have to queue for it.
  if (item.can_run_here && item.own_answers.empty() && wanting_own_run_.size() < hands_.at(own_hand).whole.cores) {
    item.awaits_own_check = true;
    wanting_own_run_.insert(id);
  } else {
    item.witnesses_min = 2;
  }
  ask(hand_id, id, now);
}

void Tribunal::ask(HandId hand_id, CaseId id, TimePoint now) {
  Hand& hand = hands_.at(hand_id);
  Case& item = cases_.at(id);
  const Ticket ticket{++last_ticket_};
  runs_[ticket] = {id, hand_id, hand.volunteer, now};
  if (hand_id == own_hand) {
    item.own_run = ticket;
  } else {
    item.runs.push_back(ticket);
  }
  hand.free.take(item.work.needs);
  hand.last_turn = ++turns_;
  rank(hand_id, hand);
  rulings_.emplace_back(Ask{ticket, id, hand_id});
}

}  // namespace artel::trust
