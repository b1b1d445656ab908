// What Voting makes of the answers that a workunit has had.

#include <algorithm>
#include <utility>

#include "lib/trust/voting.hpp"

namespace artel::trust {
namespace {

/// After this many, we try it ourselves: a command that is simply wrong should fail soon, and with its own words.
constexpr std::size_t failures_before_own_run = 2;

}  // namespace

Voting::Tally Voting::tally_of(const Workunit& unit) {
  Tally tally;
  if (!unit.own_answers.empty()) tally.leader = unit.own_answers.front();
  for (auto reply = unit.replies.begin(); reply != unit.replies.end(); ++reply) {
    ++(reply->answer ? tally.answers : tally.failures);
    if (!reply->answer || std::ranges::find(unit.replies.begin(), reply, reply->answer, &Reply::answer) != reply)
      continue;
    ++tally.groups;
    double weight = 1;
    for (auto other = reply; other != unit.replies.end(); ++other) {
      if (other->answer == reply->answer) weight *= other->volunteer->odds;
    }
    if (unit.own_answers.empty() ? !tally.leader || weight > tally.weight : reply->answer == tally.leader) {
      if (tally.leader && unit.own_answers.empty()) tally.rivals += tally.weight;
      tally.leader = reply->answer;
      tally.weight = weight;
    } else {
      tally.rivals += weight;
    }
  }
  for (const Reply& reply : unit.replies) {
    if (reply.answer && reply.answer == tally.leader) tally.backers.push_back(reply.volunteer);
  }
  return tally;
}

/// A wrong answer has only saboteurs behind it, so it must be unlikely that the draws gave as many as back this one.
/// Whoever is late or disagrees may be the honest one. Later draws cannot spoil what the first ones have shown.
bool Voting::is_convincing(const Workunit& unit, const Tally& tally) {
  if (tally.backers.size() < unit.backers_min) return false;
  if (tally.rivals > 0 && (tally.backers.size() < 2 || doubt_of(tally.weight, tally.rivals) > unit.work.error))
    return false;
  std::vector<SamplingFrame> frames;
  frames.reserve(unit.draws.size());
  std::size_t backers = 0;
  for (const Draw& draw : unit.draws) {
    frames.push_back(draw.frame);
    if (std::ranges::count(tally.backers, draw.volunteer) == 0 || ++backers < unit.backers_min) continue;
    if (chance_of_saboteurs(frames, backers) <=
        risk_allowed(unit.work.error, frames.size() - backers, unit.work.repeats))
      return true;
  }
  return false;
}

void Voting::validate(WorkunitId id, Workunit& unit) {
  if (unit.is_closed) return;
  wanting_volunteers_.erase(id);
  wanting_own_run_.erase(id);
  const Tally tally = tally_of(unit);
  unit.own_answers.empty() ? validate_by_vote(id, unit, tally) : validate_by_own_run(id, unit, tally);
}

/// Before anybody is blamed, the command must have given our answer twice, and on another machine if there is one.
void Voting::validate_by_own_run(WorkunitId id, Workunit& unit, const Tally& tally) {
  if (unit.own_answers.front() != unit.own_answers.back()) return give_up(id, unit, true);
  const bool is_repeated = unit.own_answers.size() > 1;
  if (tally.is_disputed() && !is_repeated && unit.can_run_here) return void(wanting_own_run_.insert(id));
  if (!tally.backers.empty()) return accept(id, unit, tally);
  if (tally.answers < fruitless_runs_max && !is_exhausted(unit, tally)) return void(wanting_volunteers_.insert(id));
  const bool differs_by_machine = tally.answers > 1 && tally.has_no_two_alike();
  if (tally.is_disputed() && (differs_by_machine || !is_repeated)) return give_up(id, unit, true);
  accept(id, unit, tally);
}

void Voting::validate_by_vote(WorkunitId id, Workunit& unit, const Tally& tally) {
  // Our own runs decide a dispute more surely than more votes would, and in fewer runs.
  if (tally.is_disputed() && unit.can_run_here) return void(wanting_own_run_.insert(id));

  const bool exhausted = is_exhausted(unit, tally);
  const bool has_replicas = tally.backers.size() >= unit.replicas_min || (exhausted && !unit.can_run_here);
  const bool is_credible = has_replicas && is_convincing(unit, tally);
  const bool awaits_check = unit.awaits_own_check && unit.can_run_here;
  if (is_credible && !awaits_check) return accept(id, unit, tally);

  if (!unit.can_run_here) return go_on_without_own_run(id, unit, tally, exhausted);
  const bool only_fails = tally.answers == 0 && tally.failures >= failures_before_own_run;
  if (awaits_check || only_fails || exhausted) wanting_own_run_.insert(id);
  if (!exhausted) wanting_volunteers_.insert(id);
}

/// With nothing to break a deadlock, it waits for more volunteers unless the command itself seems at fault.
void Voting::go_on_without_own_run(WorkunitId id, Workunit& unit, const Tally& tally, bool exhausted) {
  const std::size_t failures = tally.failures + (unit.has_failed_here ? 1 : 0);
  const bool has_failed_enough = exhausted || (unit.has_failed_here && failures > failures_before_own_run);
  if (failures > tally.answers && has_failed_enough) return give_up(id, unit, false);

  const bool never_repeats = tally.has_no_two_alike() && tally.answers >= (exhausted ? 3 : fruitless_runs_max);
  if (never_repeats || tally.answers >= answers_max) return give_up(id, unit, true);
  wanting_volunteers_.insert(id);
}

void Voting::accept(WorkunitId id, Workunit& unit, const Tally& tally) {
  const bool trusted = !unit.own_answers.empty();
  const bool is_checked = trusted || tally.backers.size() > 1;
  Vote vote{.credibility = trusted ? 1 : 1 - doubt_of(tally.weight, tally.rivals), .trusted = trusted};
  close(id, unit);
  for (const auto& [volunteer, answer] : unit.replies) {
    if (!answer) {
      ++unit.kind->lone_failures[volunteer];
      continue;
    }
    Reputation& reputation = volunteer->reputation;
    vote.ballots.push_back({reputation.name, reputation.credibility, answer == tally.leader});
    if (answer != tally.leader) {
      bar(*volunteer, id);
    } else if (is_checked) {
      ++reputation.checks_passed;
      volunteer->strikes = 0;
      update_credibility(*volunteer);
    }
  }
  decisions_.emplace_back(Accept{id, *tally.leader, std::move(vote)});
  unit.kind->has_result = true;
  ++results_;
  if (unit.work.repeats > 0) ++repeated_results_;
  blacklist_next();
}

void Voting::give_up(WorkunitId id, Workunit& unit, bool is_erratic) {
  close(id, unit);
  decisions_.emplace_back(GiveUp{id, is_erratic, unit.replies.size() + unit.own_answers.size()});
}

/// No more answers are to be expected from the volunteers that are here.
bool Voting::is_exhausted(const Workunit& unit, const Tally& tally) const {
  if (tally.answers >= answers_max || (tally.failures >= fruitless_runs_max && tally.failures > tally.answers))
    return true;
  return std::ranges::all_of(unit.runs, [this](Ticket ticket) { return runs_.at(ticket).is_late; }) &&
         candidates_for(unit).volunteers.empty();
}

}  // namespace artel::trust
