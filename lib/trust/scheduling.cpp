// To whom Voting assigns each run.

#include <algorithm>
#include <utility>

#include "lib/trust/voting.hpp"

namespace artel::trust {
namespace {

/// A volunteer that has failed this often where others succeeded gets no more of that kind.
constexpr std::uint32_t lone_failures_max = 2;

}  // namespace

Voting::Rank Voting::rank_of(const Volunteer& volunteer) const {
  double cores = 0;
  double speed = 0;
  for (const Machine* machine : volunteer.machines) {
    cores += machine->whole.cores;
    speed += machine->whole.cores * machine->speed;
  }
  const auto runs = static_cast<double>(volunteer.runs);
  const bool is_stalled = volunteer.late_runs > 0;
  switch (policy_.scheme) {
    case Scheme::round_robin:
      return {is_stalled, runs / cores, static_cast<double>(volunteer.last_turn), volunteer.number};
    case Scheme::fastest:
      return {is_stalled, (runs + 1) / speed, 0, volunteer.number};
    case Scheme::credible:
      break;
  }
  return {is_stalled, runs / cores, -volunteer.odds, volunteer.number};
}

bool Voting::has_room_for(const Volunteer& volunteer, const Workunit& unit) {
  return std::ranges::any_of(volunteer.machines,
                             [&](const Machine* machine) { return satisfies(machine->whole, unit.work.needs); });
}

Voting::Candidates Voting::candidates_for(const Workunit& unit) const {
  Candidates candidates;
  candidates.volunteers.reserve(present_.size());
  std::size_t able = 0;
  for (Volunteer* volunteer : present_) {
    const auto lone_failures = unit.kind->lone_failures.find(volunteer);
    if (lone_failures != unit.kind->lone_failures.end() && lone_failures->second >= lone_failures_max) continue;
    if (!has_room_for(*volunteer, unit)) continue;
    // One that is barred counts too: it may be honest, and the saboteurs all among the rest.
    ++able;
    if (!volunteer->barred_from.contains(unit.work.command) &&
        std::ranges::count(unit.draws, volunteer, &Draw::volunteer) == 0 &&
        std::ranges::count(unit.replies, volunteer, &Reply::volunteer) == 0) {
      candidates.volunteers.push_back(volunteer);
    }
  }
  // One who answered and left may be back under another name.
  const auto gone =
      std::ranges::count_if(unit.draws, [](const Draw& draw) { return draw.volunteer->machines.empty(); });
  candidates.saboteurs = saboteurs_among(able, policy_.saboteurs) + static_cast<std::size_t>(gone);
  return candidates;
}

/// The bound leaves room to pass over some, which keeps work from queueing for the slowest.
void Voting::shorten(Candidates& candidates, const Workunit& unit) const {
  std::vector<Volunteer*>& volunteers = candidates.volunteers;
  const std::size_t size = shortlist_size({candidates.saboteurs, volunteers.size()}, unit.backers_min,
                                          risk_allowed(unit.work.error, 0, unit.work.repeats));
  if (size == volunteers.size()) return;
  std::vector<Rank> ranks;
  ranks.reserve(volunteers.size());
  for (const Volunteer* volunteer : volunteers) ranks.push_back(rank_of(*volunteer));
  const auto first_out = ranks.begin() + static_cast<std::ptrdiff_t>(size);
  std::ranges::nth_element(ranks, first_out);
  std::erase_if(volunteers, [&](const Volunteer* volunteer) { return rank_of(*volunteer) >= *first_out; });
}

/// Even if every run that is still counted on agrees with the leading answer, that will not be enough.
bool Voting::wants_another(const Workunit& unit) const {
  if (unit.replies.size() + unit.runs.size() >= answers_max + fruitless_runs_max) return false;
  Tally tally = tally_of(unit);
  for (const Ticket ticket : unit.runs) {
    const Run& run = runs_.at(ticket);
    if (run.is_late) continue;
    tally.weight *= run.volunteer->odds;
    tally.backers.push_back(run.volunteer);
  }
  if (!unit.own_answers.empty()) return tally.backers.empty();
  return tally.backers.size() < unit.replicas_min || !is_convincing(unit, tally);
}

/// Busy or not: if work went to whoever is free, saboteurs could fill a vote by being fast.
void Voting::draw_volunteers(WorkunitId id, Workunit& unit, TimePoint now) {
  if (!wants_another(unit)) return;
  Candidates candidates = candidates_for(unit);
  if (unit.draws.empty()) shorten(candidates, unit);
  std::vector<Volunteer*>& frame = candidates.volunteers;
  for (bool again = true; again && !frame.empty(); again = wants_another(unit)) {
    std::swap(frame[random_.below(frame.size())], frame.back());
    Volunteer& volunteer = *frame.back();
    unit.draws.push_back({&volunteer, {candidates.saboteurs, frame.size()}});
    frame.pop_back();

    const Ticket ticket{++last_ticket_};
    runs_[ticket] = {.id = id, .volunteer = &volunteer, .since = now};
    unit.runs.push_back(ticket);
    volunteer.queue.push_back(ticket);
    ++volunteer.runs;
    volunteer.last_turn = ++turns_;
    to_serve_.push_back(&volunteer);
  }
}

void Voting::start_queued_runs(Volunteer& volunteer, TimePoint now) {
  for (Machine* machine : volunteer.machines) {
    for (auto ticket = volunteer.queue.begin(); ticket != volunteer.queue.end() && machine->free.cores > 0;) {
      if (satisfies(machine->free, workunits_.at(runs_.at(*ticket).id).work.needs)) {
        start(*ticket, *machine, now);
        ticket = volunteer.queue.erase(ticket);
      } else {
        ++ticket;
      }
    }
  }
}

void Voting::assign_own_runs(TimePoint now) {
  Machine& own = machines_.at(own_machine);
  for (auto id = wanting_own_run_.begin(); id != wanting_own_run_.end() && own.free.cores > 0; ++id) {
    Workunit& unit = workunits_.at(*id);
    if (unit.own_run || !satisfies(own.free, unit.work.needs)) continue;
    unit.own_run = Ticket{++last_ticket_};
    runs_[*unit.own_run] = {.id = *id};
    start(*unit.own_run, own, now);
  }
}

void Voting::start(Ticket ticket, Machine& machine, TimePoint now) {
  Run& run = runs_.at(ticket);
  run.machine = &machine;
  run.since = now;
  run.is_late = false;
  machine.free.take(workunits_.at(run.id).work.needs);
  decisions_.emplace_back(Assign{ticket, run.id, machine.id});
}

}  // namespace artel::trust
