#include "lib/trust/voting.hpp"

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
/// Nobody is blacklisted while more than one result in this many has been a repeat.
constexpr std::uint64_t results_per_repeat_min = 25;
/// A kind outlives its cases, since a chain offers one at a time.
constexpr std::size_t idle_kinds_max = 512;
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

Voting::Voting(Policy policy, Resources own, std::uint64_t seed)
    : policy_(policy), random_(seed), last_ticket_(random_.next() >> 1U) {
  hands_[own_hand] = {.whole = own, .free = std::move(own)};
}

void Voting::offer(CaseId id, Work work) {
  Kind& kind = kinds_[work.kind];
  Case& item = cases_[id] = {.work = std::move(work), .kind = &kind};
  item.can_run_here = satisfies(hands_.at(own_hand).whole, item.work.needs);
  item.backers_min = newcomers_needed(item.work.error, policy_);
  // Or a command that never repeats itself would pass unnoticed, where one answer is enough.
  if (kind.cases++ == 0 && !kind.has_result) item.witnesses_min = 2;
  // A spot-check that had to queue for our cores would hold the case up.
  if (item.can_run_here && wanting_own_run_.size() < hands_.at(own_hand).whole.cores &&
      random_.chance(policy_.check_rate)) {
    item.awaits_own_check = true;
    wanting_own_run_.insert(id);
  }
  undecided_.insert(id);
  to_judge_.insert(id);
}

void Voting::withdraw(CaseId id) {
  const auto found = cases_.find(id);
  if (found == cases_.end()) return;
  Case& item = found->second;
  close(id, item);
  to_judge_.erase(id);
  --item.kind->cases;
  cases_.erase(found);
  if (kinds_.size() > cases_.size() + idle_kinds_max)
    std::erase_if(kinds_, [](const auto& kind) { return kind.second.cases == 0; });
}

void Voting::enlist(HandId id, const std::string& name, Resources resources, double speed) {
  Volunteer& volunteer = volunteer_named(name);
  if (volunteer.reputation.blacklisted) return;
  if (volunteer.hands.empty()) present_.push_back(&volunteer);
  volunteer.hands.push_back(&(hands_[id] = {id, &volunteer, resources, std::move(resources), speed}));
  to_serve_.push_back(&volunteer);
  to_judge_.insert(undecided_.begin(), undecided_.end());
}

void Voting::discharge(HandId id) {
  const auto found = hands_.find(id);
  if (found == hands_.end()) return;
  const Hand* hand = &found->second;
  Volunteer& volunteer = *hand->volunteer;
  std::erase(volunteer.hands, hand);
  if (volunteer.hands.empty()) std::erase(present_, &volunteer);
  const auto is_stranded = [&](const Run& run) {
    if (run.hand != nullptr) return run.hand == hand;
    return run.volunteer == &volunteer && !has_room_for(volunteer, cases_.at(run.id));
  };
  for (const Ticket ticket : keys_where(runs_, is_stranded)) {
    strike_out(cases_.at(runs_.at(ticket).id), volunteer);
    call_off(ticket);
  }
  hands_.erase(found);
  to_judge_.insert(undecided_.begin(), undecided_.end());
}

void Voting::learn(const Reputation& reputation) {
  Volunteer& volunteer = volunteer_named(reputation.name);
  if (reputation.checks_passed > volunteer.reputation.checks_passed) {
    volunteer.reputation.checks_passed = reputation.checks_passed;
    restate(volunteer);
  }
  if (reputation.blacklisted) blacklist(volunteer);
}

void Voting::answer(Ticket ticket, std::optional<Answer> answer, TimePoint now) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  const Run& run = found->second;
  Case& item = cases_.at(run.id);
  if (answer) time_run(run, now);
  if (run.volunteer != nullptr) {
    item.words.push_back({run.volunteer, answer});
    if (!answer) strike_out(item, *run.volunteer);
  } else if (answer) {
    item.own_answers.push_back(*answer);
  } else {
    item.can_run_here = false;
    item.has_failed_here = true;
  }
  end_run(ticket);
}

void Voting::excuse(Ticket ticket) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  if (found->second.volunteer != nullptr) return answer(ticket, std::nullopt, {});
  cases_.at(found->second.id).can_run_here = false;
  end_run(ticket);
}

void Voting::look_for_stalls(TimePoint now) {
  const auto may_stall = [](const Run& run) {
    // One that is queued is in no danger while its volunteer gets on with the others.
    return !run.is_late && run.volunteer != nullptr && (run.hand != nullptr || run.volunteer->late_runs > 0);
  };
  for (const Ticket ticket : keys_where(runs_, may_stall)) {
    Run& run = runs_.at(ticket);
    Case& item = cases_.at(run.id);
    const Duration usual = std::max(item.kind->longest, item.work.estimate.value_or(0s));
    const Duration wait = usual > 0s ? (stall_factor * usual) + stall_margin : first_stall_wait;
    if ((now - run.since) / (1U << std::min(item.stalls, stall_doublings_max)) < wait) continue;
    run.is_late = true;
    ++item.stalls;
    to_judge_.insert(run.id);
    if (run.hand == nullptr) continue;
    run.hand->speed /= 2;
    ++run.volunteer->late_runs;
  }
}

std::vector<Ruling> Voting::rule(TimePoint now) {
  while (!to_judge_.empty()) {
    const CaseId id = to_judge_.extract(to_judge_.begin()).value();
    judge(id, cases_.at(id));
  }
  for (const CaseId id : std::exchange(wanting_volunteers_, {})) draw_volunteers(id, cases_.at(id), now);
  for (Volunteer* volunteer : to_serve_) start_queued_runs(*volunteer, now);
  to_serve_.clear();
  ask_own_hand(now);
  return std::exchange(rulings_, {});
}

Reputation Voting::reputation_of(const std::string& volunteer) const {
  const auto found = volunteers_.find(volunteer);
  return found != volunteers_.end() ? found->second.reputation
                                    : Reputation{volunteer, 0, credibility_after(0, policy_)};
}

std::vector<Reputation> Voting::take_reputations() {
  std::vector<Reputation> reputations;
  for (Volunteer* volunteer : std::exchange(changed_, {})) {
    volunteer->has_changed = false;
    reputations.push_back(volunteer->reputation);
  }
  return reputations;
}

Voting::Volunteer& Voting::volunteer_named(const std::string& name) {
  const auto [found, is_new] = volunteers_.try_emplace(name, Volunteer{{name}, volunteers_.size()});
  if (is_new) restate(found->second);
  return found->second;
}

void Voting::restate(Volunteer& volunteer) {
  volunteer.reputation.credibility = credibility_after(volunteer.reputation.checks_passed, policy_);
  volunteer.odds = odds_of(volunteer.reputation.credibility);
  if (!std::exchange(volunteer.has_changed, true)) changed_.push_back(&volunteer);
}

void Voting::bar(Volunteer& volunteer, CaseId id) {
  if (!volunteer.barred_from.insert(cases_.at(id).work.command).second) return;
  rulings_.emplace_back(Bar{volunteer.reputation.name, id});
  if (++volunteer.strikes == strikes_max) to_blacklist_.push_back(&volunteer);
}

/// A blacklisting has results done again, so saboteurs with credentials to spare could use it to waste our work. The
/// bound does not need it, so it can wait.
void Voting::blacklist_next() {
  if (to_blacklist_.empty() || repeated_results_ * results_per_repeat_min > results_) return;
  Volunteer& volunteer = *to_blacklist_.front();
  to_blacklist_.pop_front();
  if (volunteer.strikes >= strikes_max) blacklist(volunteer);
}

void Voting::blacklist(Volunteer& volunteer) {
  if (std::exchange(volunteer.reputation.blacklisted, true)) return;
  restate(volunteer);
  rulings_.emplace_back(Convict{volunteer.reputation.name});
  while (!volunteer.hands.empty()) discharge(volunteer.hands.back()->id);
  for (const CaseId id : undecided_) {
    Case& item = cases_.at(id);
    if (std::erase_if(item.words, [&](const Word& word) { return word.volunteer == &volunteer; }) == 0) continue;
    strike_out(item, volunteer);
    to_judge_.insert(id);
  }
}

void Voting::strike_out(Case& item, const Volunteer& volunteer) {
  std::erase_if(item.draws, [&](const Draw& draw) { return draw.volunteer == &volunteer; });
}

void Voting::end_run(Ticket ticket) {
  const Run run = runs_.extract(ticket).mapped();
  Case& item = cases_.at(run.id);
  to_judge_.insert(run.id);
  if (run.hand != nullptr) run.hand->free.add(item.work.needs);
  if (run.volunteer == nullptr) return item.own_run.reset();

  std::erase(item.runs, ticket);
  --run.volunteer->runs;
  if (run.hand == nullptr) return void(std::erase(run.volunteer->queue, ticket));
  if (run.is_late) --run.volunteer->late_runs;
  to_serve_.push_back(run.volunteer);
}

void Voting::call_off(Ticket ticket) {
  if (runs_.at(ticket).hand != nullptr) rulings_.emplace_back(CallOff{ticket});
  end_run(ticket);
}

void Voting::close(CaseId id, Case& item) {
  item.is_closed = true;
  while (!item.runs.empty()) call_off(item.runs.back());
  if (item.own_run) call_off(*item.own_run);
  for (std::set<CaseId>* list : {&undecided_, &wanting_volunteers_, &wanting_own_run_}) list->erase(id);
}

void Voting::time_run(const Run& run, TimePoint now) {
  Kind& kind = *cases_.at(run.id).kind;
  const Duration took = std::max<Duration>(now - run.since, 1us);
  // A late run counts in part, or one instant answer would make all honest ones late for ever.
  const Duration counted = run.is_late && kind.longest > 0s ? std::min(took, (2 * kind.longest) + stall_margin) : took;
  kind.longest = std::max(counted, kind.longest - (kind.longest / 16));

  double& speed = run.hand->speed;
  const double seconds = to_seconds(took);
  const double work = kind.work.value_or(seconds * speed);
  kind.work = std::lerp(work, seconds * speed, learning_rate);
  speed = std::lerp(speed, std::clamp(work / seconds, 1e-3, 1e3), learning_rate);
}

}  // namespace artel::trust
