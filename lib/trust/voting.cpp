#include "lib/trust/voting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace artel::trust {
namespace {

// A run is late once it has taken this many times as long as its like, and this much longer.
constexpr int stall_factor = 3;
constexpr Duration stall_margin = 3s;
/// With nothing to go by. Each stall of a workunit doubles the wait, so long runs are repeated only a few times.
constexpr Duration first_stall_wait = 30s;
constexpr std::uint32_t stall_doublings_max = 16;
/// Nobody is blacklisted while more than one result in this many has been a repeat.
constexpr std::uint64_t results_per_repeat_min = 25;
/// A kind outlives its workunits, since a chain offers one at a time.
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
  machines_[own_machine] = {.whole = own, .free = std::move(own)};
}

void Voting::offer(WorkunitId id, Work work) {
  Kind& kind = kinds_[work.kind];
  Workunit& unit = workunits_[id] = {.work = std::move(work), .kind = &kind};
  unit.can_run_here = satisfies(machines_.at(own_machine).whole, unit.work.needs);
  unit.backers_min = newcomers_needed(unit.work.error, policy_);
  // Or a command that never repeats itself would pass unnoticed, where one answer is enough.
  if (kind.workunits++ == 0 && !kind.has_result) unit.replicas_min = 2;
  // A spot-check that had to queue for our cores would hold the workunit up.
  if (unit.can_run_here && wanting_own_run_.size() < machines_.at(own_machine).whole.cores &&
      random_.chance(policy_.check_rate)) {
    unit.awaits_own_check = true;
    wanting_own_run_.insert(id);
  }
  undecided_.insert(id);
  to_validate_.insert(id);
}

void Voting::withdraw(WorkunitId id) {
  const auto found = workunits_.find(id);
  if (found == workunits_.end()) return;
  Workunit& unit = found->second;
  close(id, unit);
  to_validate_.erase(id);
  --unit.kind->workunits;
  workunits_.erase(found);
  if (kinds_.size() > workunits_.size() + idle_kinds_max)
    std::erase_if(kinds_, [](const auto& kind) { return kind.second.workunits == 0; });
}

void Voting::add_machine(MachineId id, const std::string& name, Resources resources, double speed) {
  Volunteer& volunteer = volunteer_named(name);
  if (volunteer.reputation.blacklisted) return;
  if (volunteer.machines.empty()) present_.push_back(&volunteer);
  volunteer.machines.push_back(&(machines_[id] = {id, &volunteer, resources, std::move(resources), speed}));
  to_serve_.push_back(&volunteer);
  to_validate_.insert(undecided_.begin(), undecided_.end());
}

void Voting::remove_machine(MachineId id) {
  const auto found = machines_.find(id);
  if (found == machines_.end()) return;
  const Machine* machine = &found->second;
  Volunteer& volunteer = *machine->volunteer;
  std::erase(volunteer.machines, machine);
  if (volunteer.machines.empty()) std::erase(present_, &volunteer);
  const auto is_orphaned = [&](const Run& run) {
    if (run.machine != nullptr) return run.machine == machine;
    return run.volunteer == &volunteer && !has_room_for(volunteer, workunits_.at(run.id));
  };
  for (const Ticket ticket : keys_where(runs_, is_orphaned)) {
    discard_draw(workunits_.at(runs_.at(ticket).id), volunteer);
    abort_run(ticket);
  }
  machines_.erase(found);
  to_validate_.insert(undecided_.begin(), undecided_.end());
}

void Voting::learn(const Reputation& reputation) {
  Volunteer& volunteer = volunteer_named(reputation.name);
  if (reputation.checks_passed > volunteer.reputation.checks_passed) {
    volunteer.reputation.checks_passed = reputation.checks_passed;
    update_credibility(volunteer);
  }
  if (reputation.blacklisted) blacklist(volunteer);
}

void Voting::answer(Ticket ticket, std::optional<Answer> answer, TimePoint now) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  const Run& run = found->second;
  Workunit& unit = workunits_.at(run.id);
  if (answer) time_run(run, now);
  if (run.volunteer != nullptr) {
    unit.replies.push_back({run.volunteer, answer});
    if (!answer) discard_draw(unit, *run.volunteer);
  } else if (answer) {
    unit.own_answers.push_back(*answer);
  } else {
    unit.can_run_here = false;
    unit.has_failed_here = true;
  }
  end_run(ticket);
}

void Voting::decline(Ticket ticket) {
  const auto found = runs_.find(ticket);
  if (found == runs_.end()) return;
  if (found->second.volunteer != nullptr) return answer(ticket, std::nullopt, {});
  workunits_.at(found->second.id).can_run_here = false;
  end_run(ticket);
}

void Voting::look_for_stalls(TimePoint now) {
  const auto may_stall = [](const Run& run) {
    // One that is queued is in no danger while its volunteer gets on with the others.
    return !run.is_late && run.volunteer != nullptr && (run.machine != nullptr || run.volunteer->late_runs > 0);
  };
  for (const Ticket ticket : keys_where(runs_, may_stall)) {
    Run& run = runs_.at(ticket);
    Workunit& unit = workunits_.at(run.id);
    const Duration usual = std::max(unit.kind->longest, unit.work.estimate.value_or(0s));
    const Duration wait = usual > 0s ? (stall_factor * usual) + stall_margin : first_stall_wait;
    if ((now - run.since) / (1U << std::min(unit.stalls, stall_doublings_max)) < wait) continue;
    run.is_late = true;
    ++unit.stalls;
    to_validate_.insert(run.id);
    if (run.machine == nullptr) continue;
    run.machine->speed /= 2;
    ++run.volunteer->late_runs;
  }
}

std::vector<Decision> Voting::decide(TimePoint now) {
  while (!to_validate_.empty()) {
    const WorkunitId id = to_validate_.extract(to_validate_.begin()).value();
    validate(id, workunits_.at(id));
  }
  for (const WorkunitId id : std::exchange(wanting_volunteers_, {})) draw_volunteers(id, workunits_.at(id), now);
  for (Volunteer* volunteer : to_serve_) start_queued_runs(*volunteer, now);
  to_serve_.clear();
  assign_own_runs(now);
  return std::exchange(decisions_, {});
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
  if (is_new) update_credibility(found->second);
  return found->second;
}

void Voting::update_credibility(Volunteer& volunteer) {
  volunteer.reputation.credibility = credibility_after(volunteer.reputation.checks_passed, policy_);
  volunteer.odds = odds_of(volunteer.reputation.credibility);
  if (!std::exchange(volunteer.has_changed, true)) changed_.push_back(&volunteer);
}

void Voting::bar(Volunteer& volunteer, WorkunitId id) {
  if (!volunteer.barred_from.insert(workunits_.at(id).work.command).second) return;
  decisions_.emplace_back(Bar{volunteer.reputation.name, id});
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
  update_credibility(volunteer);
  decisions_.emplace_back(AddToBlacklist{volunteer.reputation.name});
  while (!volunteer.machines.empty()) remove_machine(volunteer.machines.back()->id);
  for (const WorkunitId id : undecided_) {
    Workunit& unit = workunits_.at(id);
    if (std::erase_if(unit.replies, [&](const Reply& reply) { return reply.volunteer == &volunteer; }) == 0) continue;
    discard_draw(unit, volunteer);
    to_validate_.insert(id);
  }
}

void Voting::discard_draw(Workunit& unit, const Volunteer& volunteer) {
  std::erase_if(unit.draws, [&](const Draw& draw) { return draw.volunteer == &volunteer; });
}

void Voting::end_run(Ticket ticket) {
  const Run run = runs_.extract(ticket).mapped();
  Workunit& unit = workunits_.at(run.id);
  to_validate_.insert(run.id);
  if (run.machine != nullptr) run.machine->free.add(unit.work.needs);
  if (run.volunteer == nullptr) return unit.own_run.reset();

  std::erase(unit.runs, ticket);
  --run.volunteer->runs;
  if (run.machine == nullptr) return void(std::erase(run.volunteer->queue, ticket));
  if (run.is_late) --run.volunteer->late_runs;
  to_serve_.push_back(run.volunteer);
}

void Voting::abort_run(Ticket ticket) {
  if (runs_.at(ticket).machine != nullptr) decisions_.emplace_back(Abort{ticket});
  end_run(ticket);
}

void Voting::close(WorkunitId id, Workunit& unit) {
  unit.is_closed = true;
  while (!unit.runs.empty()) abort_run(unit.runs.back());
  if (unit.own_run) abort_run(*unit.own_run);
  for (std::set<WorkunitId>* list : {&undecided_, &wanting_volunteers_, &wanting_own_run_}) list->erase(id);
}

void Voting::time_run(const Run& run, TimePoint now) {
  Kind& kind = *workunits_.at(run.id).kind;
  const Duration took = std::max<Duration>(now - run.since, 1us);
  // A late run counts in part, or one instant answer would make all honest ones late for ever.
  const Duration counted = run.is_late && kind.longest > 0s ? std::min(took, (2 * kind.longest) + stall_margin) : took;
  kind.longest = std::max(counted, kind.longest - (kind.longest / 16));

  double& speed = run.machine->speed;
  const double seconds = to_seconds(took);
  const double work = kind.work.value_or(seconds * speed);
  kind.work = std::lerp(work, seconds * speed, learning_rate);
  speed = std::lerp(speed, std::clamp(work / seconds, 1e-3, 1e3), learning_rate);
}

}  // namespace artel::trust
