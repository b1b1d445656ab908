#include "lib/trust/tribunal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace artel::trust {
namespace {

// A run is late once it has taken this many times as long as its like, and this much longer.
constexpr int stall_factor = 3;
constexpr Duration stall_margin = 3s;
/// With nothing to go by. Each stall of a case doubles the wait, so long runs are repeated only a few times.
constexpr Duration first_stall_wait = 30s;
constexpr std::uint32_t stall_doublings_max = 16;
/// How far one run moves what is believed of speeds and lengths.
constexpr double learning_rate = 0.2;

/// In order, so that no decision follows the order of a hash table.
template <class Map, class Predicate>
auto keys_where(const Map& map, Predicate holds) {
  std::vector<typename Map::key_type> keys;
  for (const auto& [key, value] : map) {
    if (holds(value)) keys.push_back(key);
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

Tribunal::Tribunal(Policy policy, Resources own, std::uint64_t seed)
    : policy_(policy), random_(seed), last_ticket_(random_.next() >> 1U) {
  hands_[own_hand] = {.whole = own, .free = std::move(own)};
}

void Tribunal::offer(CaseId id, Work work) {
  Kind& kind = kinds_[work.kind];
  Case& item = cases_[id] = {.work = std::move(work), .kind = &kind};
  item.can_run_here = satisfies(hands_.at(own_hand).whole, item.work.needs);
  // Or a command that never repeats itself would pass unnoticed, once volunteers are believed alone.
  if (kind.cases++ == 0) item.witnesses_min = 2;
  undecided_.insert(id);
  to_judge_.insert(id);
}

void Tribunal::withdraw(CaseId id) {
  const auto found = cases_.find(id);
  if (found == cases_.end()) return;
  Case& item = found->second;
  stop_asking(id, item);
  to_judge_.erase(id);
  if (--item.kind->cases == 0) kinds_.erase(item.work.kind);
  cases_.erase(found);
}

void Tribunal::enlist(HandId id, const std::string& name, Resources resources, double speed) {
  Volunteer& volunteer = volunteer_named(name);
  if (volunteer.reputation.blacklisted) return;
  volunteer.hands.push_back(id);
  enlisted_.insert(id);
  rank(id, hands_[id] = {&volunteer, resources, std::move(resources), speed});
  to_judge_.insert(undecided_.begin(), undecided_.end());
}

void Tribunal::discharge(HandId id) {
  if (enlisted_.erase(id) == 0) return;
  for (const Ticket ticket : keys_where(runs_, [id](const Run& run) { return run.hand == id; })) call_off(ticket);
  const Hand hand = std::move(hands_.extract(id).mapped());
  if (hand.rank) free_hands_.erase(*hand.rank);
  std::erase(hand.volunteer->hands, id);
  to_judge_.insert(undecided_.begin(), undecided_.end());
}

void Tribunal::learn(const Reputation& reputation) {
  Volunteer& volunteer = volunteer_named(reputation.name);
  if (reputation.checks_passed > volunteer.reputation.checks_passed) {
    volunteer.reputation.checks_passed = reputation.checks_passed;
    restate(volunteer);
  }
  if (reputation.blacklisted) blacklist(volunteer);
}

void Tribunal::answer(Ticket ticket, std::optional<Answer> answer, TimePoint now) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  const Run& run = found->second;
  Case& item = cases_.at(run.id);
  if (answer) time_run(run, now);
  if (run.volunteer != nullptr) {
    item.words.push_back({run.volunteer, answer});
  } else if (answer) {
    item.own_answers.push_back(*answer);
  } else {
    item.can_run_here = false;
    item.has_failed_here = true;
  }
  end_run(ticket);
}

void Tribunal::excuse(Ticket ticket) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  if (found->second.hand != own_hand) return answer(ticket, std::nullopt, {});
  cases_.at(found->second.id).can_run_here = false;
  end_run(ticket);
}

void Tribunal::look_for_stalls(TimePoint now) {
  for (const Ticket ticket : keys_where(runs_, [](const Run& run) { return !run.is_late && run.hand != own_hand; })) {
    Run& run = runs_.at(ticket);
    Case& item = cases_.at(run.id);
    const Duration usual = std::max(item.kind->longest, item.work.estimate.value_or(0s));
    const Duration wait = usual > 0s ? (stall_factor * usual) + stall_margin : first_stall_wait;
    if ((now - run.since) / (1U << std::min(item.stalls, stall_doublings_max)) < wait) continue;
    run.is_late = true;
    ++item.stalls;
    Hand& hand = hands_.at(run.hand);
    hand.speed /= 2;
    rank(run.hand, hand);
    to_judge_.insert(run.id);
    // A spot-check has nobody waiting for it, and would keep its hand from cases that do.
    if (item.accepted && !in_doubt_.contains(run.id)) call_off(ticket);
  }
}

std::vector<Ruling> Tribunal::rule(TimePoint now) {
  do {
    while (!to_judge_.empty()) {
      const CaseId id = to_judge_.extract(to_judge_.begin()).value();
      judge(id, cases_.at(id));
    }
    ask_volunteers(now);
  } while (!to_judge_.empty());
  ask_own_hand(now);
  return std::exchange(rulings_, {});
}

Reputation Tribunal::reputation_of(const std::string& volunteer) const {
  const auto found = volunteers_.find(volunteer);
  return found != volunteers_.end() ? found->second.reputation
                                    : Reputation{volunteer, 0, credibility_after(0, policy_)};
}

std::vector<Reputation> Tribunal::take_reputations() {
  std::vector<Reputation> reputations;
  for (Volunteer* volunteer : std::exchange(changed_, {})) {
    volunteer->has_changed = false;
    reputations.push_back(volunteer->reputation);
  }
  return reputations;
}

Tribunal::Volunteer& Tribunal::volunteer_named(const std::string& name) {
  const auto [found, is_new] = volunteers_.try_emplace(name, Volunteer{{name}});
  if (is_new) restate(found->second);
  return found->second;
}

void Tribunal::restate(Volunteer& volunteer) {
  volunteer.reputation.credibility = credibility_after(volunteer.reputation.checks_passed, policy_);
  volunteer.odds = odds_of(volunteer.reputation.credibility);
  if (!std::exchange(volunteer.has_changed, true)) changed_.push_back(&volunteer);
  if (policy_.scheme != Scheme::credible) return;
  for (const HandId hand : volunteer.hands) rank(hand, hands_.at(hand));
}

void Tribunal::blacklist(Volunteer& volunteer) {
  if (std::exchange(volunteer.reputation.blacklisted, true)) return;
  restate(volunteer);
  rulings_.emplace_back(Convict{volunteer.reputation.name});
  for (const HandId hand : std::vector(volunteer.hands)) discharge(hand);

  const auto has_its_word = [&](const Case& item) {
    return std::ranges::count(item.words, &volunteer, &Word::volunteer) > 0;
  };
  for (const CaseId id : keys_where(cases_, has_its_word)) {
    std::vector<Word>& words = cases_.at(id).words;
    const auto word = std::ranges::find(words, &volunteer, &Word::volunteer);
    if (word->is_surety) {
      withdraw(id);
      rulings_.emplace_back(Overturn{id});
    } else {
      words.erase(word);
      to_judge_.insert(id);
    }
  }
}

void Tribunal::end_run(Ticket ticket) {
  const Run run = runs_.extract(ticket).mapped();
  Case& item = cases_.at(run.id);
  if (item.own_run == ticket) item.own_run.reset();
  std::erase(item.runs, ticket);
  to_judge_.insert(run.id);

  Hand& hand = hands_.at(run.hand);
  hand.free.add(item.work.needs);
  rank(run.hand, hand);
}

void Tribunal::call_off(Ticket ticket) {
  end_run(ticket);
  rulings_.emplace_back(CallOff{ticket});
}

void Tribunal::stop_asking(CaseId id, Case& item) {
  while (!item.runs.empty()) call_off(item.runs.back());
  if (item.own_run) call_off(*item.own_run);
  for (std::set<CaseId>* list : {&undecided_, &wanting_volunteers_, &wanting_own_run_, &in_doubt_}) list->erase(id);
}

void Tribunal::time_run(const Run& run, TimePoint now) {
  Kind& kind = *cases_.at(run.id).kind;
  const Duration took = std::max<Duration>(now - run.since, 1us);
  if (!run.is_late || kind.longest == 0s) kind.longest = std::max(took, kind.longest - (kind.longest / 16));

  double& speed = hands_.at(run.hand).speed;
  const double seconds = to_seconds(took);
  const double work = kind.work.value_or(seconds * speed);
  kind.work = std::lerp(work, seconds * speed, learning_rate);
  speed = std::lerp(speed, std::clamp(work / seconds, 1e-3, 1e3), learning_rate);
}

}  // namespace artel::trust
