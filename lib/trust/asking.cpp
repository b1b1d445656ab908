// Whom Voting asks, and for what.

#include <algorithm>
#include <utility>

#include "lib/trust/voting.hpp"

namespace artel::trust {
namespace {

/// A volunteer that has failed this often where others succeeded gets no more of that kind.
constexpr std::uint32_t letdowns_max = 2;

}  // namespace

Voting::Rank Voting::rank_of(const Volunteer& volunteer) const {
  double cores = 0;
  double speed = 0;
  for (const Hand* hand : volunteer.hands) {
    cores += hand->whole.cores;
    speed += hand->whole.cores * hand->speed;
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

bool Voting::has_room_for(const Volunteer& volunteer, const Case& item) {
  return std::ranges::any_of(volunteer.hands,
                             [&](const Hand* hand) { return satisfies(hand->whole, item.work.needs); });
}

Voting::Candidates Voting::candidates_for(const Case& item) const {
  Candidates candidates;
  candidates.volunteers.reserve(present_.size());
  std::size_t able = 0;
  for (Volunteer* volunteer : present_) {
    const auto letdowns = item.kind->letdowns.find(volunteer);
    if (letdowns != item.kind->letdowns.end() && letdowns->second >= letdowns_max) continue;
    if (!has_room_for(*volunteer, item)) continue;
    // One that is barred counts too: it may be honest, and the saboteurs all among the rest.
    ++able;
    if (!volunteer->barred_from.contains(item.work.command) &&
        std::ranges::count(item.draws, volunteer, &Draw::volunteer) == 0 &&
        std::ranges::count(item.words, volunteer, &Word::volunteer) == 0) {
      candidates.volunteers.push_back(volunteer);
    }
  }
  // One who answered and left may be back under another name.
  const auto gone = std::ranges::count_if(item.draws, [](const Draw& draw) { return draw.volunteer->hands.empty(); });
  candidates.saboteurs = saboteurs_among(able, policy_.saboteurs) + static_cast<std::size_t>(gone);
  return candidates;
}

/// The bound leaves room to pass over some, which keeps work from queueing for the slowest.
void Voting::shorten(Candidates& candidates, const Case& item) const {
  std::vector<Volunteer*>& volunteers = candidates.volunteers;
  const std::size_t size = shortlist_size({candidates.saboteurs, volunteers.size()}, item.backers_min,
                                          risk_allowed(item.work.error, 0, item.work.repeats));
  if (size == volunteers.size()) return;
  std::vector<Rank> ranks;
  ranks.reserve(volunteers.size());
  for (const Volunteer* volunteer : volunteers) ranks.push_back(rank_of(*volunteer));
  const auto first_out = ranks.begin() + static_cast<std::ptrdiff_t>(size);
  std::ranges::nth_element(ranks, first_out);
  std::erase_if(volunteers, [&](const Volunteer* volunteer) { return rank_of(*volunteer) >= *first_out; });
}

/// Even if every run that is still counted on agrees with the leading answer, that will not be enough.
bool Voting::wants_another(const Case& item) const {
  if (item.words.size() + item.runs.size() >= answers_max + fruitless_runs_max) return false;
  Tally tally = tally_of(item);
  for (const Ticket ticket : item.runs) {
    const Run& run = runs_.at(ticket);
    if (run.is_late) continue;
    tally.weight *= run.volunteer->odds;
    tally.backers.push_back(run.volunteer);
  }
  if (!item.own_answers.empty()) return tally.backers.empty();
  return tally.backers.size() < item.witnesses_min || !is_convincing(item, tally);
}

/// Busy or not: if work went to whoever is free, saboteurs could fill a vote by being fast.
void Voting::draw_volunteers(CaseId id, Case& item, TimePoint now) {
  if (!wants_another(item)) return;
  Candidates candidates = candidates_for(item);
  if (item.draws.empty()) shorten(candidates, item);
  std::vector<Volunteer*>& urn = candidates.volunteers;
  for (bool again = true; again && !urn.empty(); again = wants_another(item)) {
    std::swap(urn[random_.below(urn.size())], urn.back());
    Volunteer& volunteer = *urn.back();
    item.draws.push_back({&volunteer, {candidates.saboteurs, urn.size()}});
    urn.pop_back();

    const Ticket ticket{++last_ticket_};
    runs_[ticket] = {.id = id, .volunteer = &volunteer, .since = now};
    item.runs.push_back(ticket);
    volunteer.queue.push_back(ticket);
    ++volunteer.runs;
    volunteer.last_turn = ++turns_;
    to_serve_.push_back(&volunteer);
  }
}

void Voting::start_queued_runs(Volunteer& volunteer, TimePoint now) {
  for (Hand* hand : volunteer.hands) {
    for (auto ticket = volunteer.queue.begin(); ticket != volunteer.queue.end() && hand->free.cores > 0;) {
      if (satisfies(hand->free, cases_.at(runs_.at(*ticket).id).work.needs)) {
        start(*ticket, *hand, now);
        ticket = volunteer.queue.erase(ticket);
      } else {
        ++ticket;
      }
    }
  }
}

void Voting::ask_own_hand(TimePoint now) {
  Hand& own = hands_.at(own_hand);
  for (auto id = wanting_own_run_.begin(); id != wanting_own_run_.end() && own.free.cores > 0; ++id) {
    Case& item = cases_.at(*id);
    if (item.own_run || !satisfies(own.free, item.work.needs)) continue;
    item.own_run = Ticket{++last_ticket_};
    runs_[*item.own_run] = {.id = *id};
    start(*item.own_run, own, now);
  }
}

void Voting::start(Ticket ticket, Hand& hand, TimePoint now) {
  Run& run = runs_.at(ticket);
  run.hand = &hand;
  run.since = now;
  run.is_late = false;
  hand.free.take(cases_.at(run.id).work.needs);
  rulings_.emplace_back(Ask{ticket, run.id, hand.id});
}

}  // namespace artel::trust
