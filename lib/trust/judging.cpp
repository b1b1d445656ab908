// What Voting makes of the answers that a case has had.

#include <algorithm>
#include <utility>

#include "lib/trust/voting.hpp"

namespace artel::trust {
namespace {

/// After this many, we try it ourselves: a command that is simply wrong should fail soon, and with its own words.
constexpr std::size_t failures_before_own_run = 2;

}  // namespace

Voting::Tally Voting::tally_of(const Case& item) {
  Tally tally;
  if (!item.own_answers.empty()) tally.leader = item.own_answers.front();
  for (auto word = item.words.begin(); word != item.words.end(); ++word) {
    ++(word->answer ? tally.answers : tally.failures);
    if (!word->answer || std::ranges::find(item.words.begin(), word, word->answer, &Word::answer) != word) continue;
    ++tally.groups;
    double weight = 1;
    for (auto other = word; other != item.words.end(); ++other) {
      if (other->answer == word->answer) weight *= other->volunteer->odds;
    }
    if (item.own_answers.empty() ? !tally.leader || weight > tally.weight : word->answer == tally.leader) {
      if (tally.leader && item.own_answers.empty()) tally.rivals += tally.weight;
      tally.leader = word->answer;
      tally.weight = weight;
    } else {
      tally.rivals += weight;
    }
  }
  for (const Word& word : item.words) {
    if (word.answer && word.answer == tally.leader) tally.backers.push_back(word.volunteer);
  }
  return tally;
}

/// A wrong answer has only saboteurs behind it, so it must be unlikely that the draws gave as many as back this one.
/// Whoever is late or disagrees may be the honest one. Later draws cannot spoil what the first ones have shown.
bool Voting::is_convincing(const Case& item, const Tally& tally) {
  if (tally.backers.size() < item.backers_min) return false;
  if (tally.rivals > 0 && (tally.backers.size() < 2 || doubt_of(tally.weight, tally.rivals) > item.work.error))
    return false;
  std::vector<Urn> urns;
  urns.reserve(item.draws.size());
  std::size_t backers = 0;
  for (const Draw& draw : item.draws) {
    urns.push_back(draw.urn);
    if (std::ranges::count(tally.backers, draw.volunteer) == 0 || ++backers < item.backers_min) continue;
    if (chance_of_saboteurs(urns, backers) <= risk_allowed(item.work.error, urns.size() - backers, item.work.repeats))
      return true;
  }
  return false;
}

void Voting::judge(CaseId id, Case& item) {
  if (item.is_closed) return;
  wanting_volunteers_.erase(id);
  wanting_own_run_.erase(id);
  const Tally tally = tally_of(item);
  item.own_answers.empty() ? judge_by_vote(id, item, tally) : judge_by_own_run(id, item, tally);
}

/// Before anybody is blamed, the command must have given our answer twice, and on another machine if there is one.
void Voting::judge_by_own_run(CaseId id, Case& item, const Tally& tally) {
  if (item.own_answers.front() != item.own_answers.back()) return give_up(id, item, true);
  const bool is_repeated = item.own_answers.size() > 1;
  if (tally.is_disputed() && !is_repeated && item.can_run_here) return void(wanting_own_run_.insert(id));
  if (!tally.backers.empty()) return settle(id, item, tally);
  if (tally.answers < fruitless_runs_max && !is_exhausted(item, tally)) return void(wanting_volunteers_.insert(id));
  const bool differs_by_machine = tally.answers > 1 && tally.has_no_two_alike();
  if (tally.is_disputed() && (differs_by_machine || !is_repeated)) return give_up(id, item, true);
  settle(id, item, tally);
}

void Voting::judge_by_vote(CaseId id, Case& item, const Tally& tally) {
  // Our own runs decide a dispute more surely than more votes would, and in fewer runs.
  if (tally.is_disputed() && item.can_run_here) return void(wanting_own_run_.insert(id));

  const bool exhausted = is_exhausted(item, tally);
  const bool has_witnesses = tally.backers.size() >= item.witnesses_min || (exhausted && !item.can_run_here);
  const bool is_credible = has_witnesses && is_convincing(item, tally);
  const bool awaits_check = item.awaits_own_check && item.can_run_here;
  if (is_credible && !awaits_check) return settle(id, item, tally);

  if (!item.can_run_here) return go_on_without_own_run(id, item, tally, exhausted);
  const bool only_fails = tally.answers == 0 && tally.failures >= failures_before_own_run;
  if (awaits_check || only_fails || exhausted) wanting_own_run_.insert(id);
  if (!exhausted) wanting_volunteers_.insert(id);
}

/// With nothing to break a deadlock, it waits for more volunteers unless the command itself seems at fault.
void Voting::go_on_without_own_run(CaseId id, Case& item, const Tally& tally, bool exhausted) {
  const std::size_t failures = tally.failures + (item.has_failed_here ? 1 : 0);
  const bool has_failed_enough = exhausted || (item.has_failed_here && failures > failures_before_own_run);
  if (failures > tally.answers && has_failed_enough) return give_up(id, item, false);

  const bool never_repeats = tally.has_no_two_alike() && tally.answers >= (exhausted ? 3 : fruitless_runs_max);
  if (never_repeats || tally.answers >= answers_max) return give_up(id, item, true);
  wanting_volunteers_.insert(id);
}

void Voting::settle(CaseId id, Case& item, const Tally& tally) {
  const bool trusted = !item.own_answers.empty();
  const bool is_checked = trusted || tally.backers.size() > 1;
  Vote vote{.credibility = trusted ? 1 : 1 - doubt_of(tally.weight, tally.rivals), .trusted = trusted};
  close(id, item);
  for (const auto& [volunteer, answer] : item.words) {
    if (!answer) {
      ++item.kind->letdowns[volunteer];
      continue;
    }
    Reputation& reputation = volunteer->reputation;
    vote.ballots.push_back({reputation.name, reputation.credibility, answer == tally.leader});
    if (answer != tally.leader) {
      bar(*volunteer, id);
    } else if (is_checked) {
      ++reputation.checks_passed;
      volunteer->strikes = 0;
      restate(*volunteer);
    }
  }
  rulings_.emplace_back(Accept{id, *tally.leader, std::move(vote)});
  item.kind->has_result = true;
  ++results_;
  if (item.work.repeats > 0) ++repeated_results_;
  blacklist_next();
}

void Voting::give_up(CaseId id, Case& item, bool is_erratic) {
  close(id, item);
  rulings_.emplace_back(GiveUp{id, is_erratic, item.words.size() + item.own_answers.size()});
}

/// No more answers are to be expected from the volunteers that are here.
bool Voting::is_exhausted(const Case& item, const Tally& tally) const {
  if (tally.answers >= answers_max || (tally.failures >= fruitless_runs_max && tally.failures > tally.answers))
    return true;
  return std::ranges::all_of(item.runs, [this](Ticket ticket) { return runs_.at(ticket).is_late; }) &&
         candidates_for(item).volunteers.empty();
}

}  // namespace artel::trust
