// What a tribunal makes of the answers that a case has had.

#include <algorithm>
#include <utility>

#include "lib/trust/tribunal.hpp"

namespace artel::trust {
namespace {

/// After this many, we try it ourselves: a command that is simply wrong should fail soon, and with its own words.
constexpr std::size_t failures_before_own_run = 2;
constexpr std::size_t known_cases_max = 256;

}  // namespace

Tribunal::Tally Tribunal::tally_of(const Case& item) {
  Tally tally;
  if (!item.own_answers.empty()) tally.leader = item.own_answers.front();
  for (auto word = item.words.begin(); word != item.words.end(); ++word) {
    ++(word->answer ? tally.answers : tally.failures);
    if (!word->answer || std::ranges::find(item.words.begin(), word, word->answer, &Word::answer) != word) continue;
    ++tally.groups;
    double weight = 1;
    std::size_t size = 0;
    for (auto other = word; other != item.words.end(); ++other) {
      if (other->answer != word->answer) continue;
      weight *= other->volunteer->odds;
      ++size;
    }
    if (item.own_answers.empty() ? !tally.leader || weight > tally.weight : word->answer == tally.leader) {
      if (tally.backers > 0) tally.rivals += tally.weight;
      tally.leader = word->answer;
      tally.weight = weight;
      tally.backers = size;
    } else {
      tally.rivals += weight;
    }
  }
  return tally;
}

void Tribunal::judge(CaseId id, Case& item) {
  if (item.is_closed) return;
  wanting_volunteers_.erase(id);
  wanting_own_run_.erase(id);
  const Tally tally = tally_of(item);
  if (item.accepted) {
    if (!tally.is_disputed()) return settle(id, item, tally);
    in_doubt_.insert(id);
    undecided_.insert(id);
  }
  item.own_answers.empty() ? judge_by_vote(id, item, tally) : judge_by_own_run(id, item, tally);
}

/// Before anybody is blamed, the command must have given our answer twice, and on another machine if there is one.
void Tribunal::judge_by_own_run(CaseId id, Case& item, const Tally& tally) {
  if (item.own_answers.front() != item.own_answers.back()) return give_up(id, item, true);
  const bool is_repeated = item.own_answers.size() > 1;
  if (tally.is_disputed() && !is_repeated && item.can_run_here) return void(wanting_own_run_.insert(id));
  if (tally.backers > 0) return settle(id, item, tally);
  if (tally.answers < fruitless_runs_max && !is_exhausted(item, tally)) return void(wanting_volunteers_.insert(id));
  const bool differs_by_machine = tally.answers > 1 && tally.has_no_two_alike();
  if (tally.is_disputed() && (differs_by_machine || !is_repeated)) return give_up(id, item, true);
  settle(id, item, tally);
}

void Tribunal::judge_by_vote(CaseId id, Case& item, const Tally& tally) {
  // Saboteurs who have earned trust could outvote an honest volunteer, so we decide a dispute ourselves if we can.
  if (tally.is_disputed() && item.can_run_here) return void(wanting_own_run_.insert(id));

  const bool exhausted = is_exhausted(item, tally);
  const bool has_witnesses = tally.is_disputed()
                                 ? tally.backers > 1
                                 : tally.backers >= item.witnesses_min || (exhausted && !item.can_run_here);
  const bool is_credible = tally.leader && has_witnesses && doubt_of(tally.weight, tally.rivals) <= item.work.error;
  const bool awaits_check = item.awaits_own_check && item.can_run_here;
  if (is_credible && !awaits_check) return settle(id, item, tally);

  if (!item.can_run_here) return go_on_without_own_run(id, item, tally, exhausted);
  const bool only_fails = tally.answers == 0 && tally.failures >= failures_before_own_run;
  if (awaits_check || only_fails || exhausted) wanting_own_run_.insert(id);
  if (!exhausted) wanting_volunteers_.insert(id);
}

/// With nothing to break a deadlock, it waits for more volunteers unless the command itself seems at fault.
void Tribunal::go_on_without_own_run(CaseId id, Case& item, const Tally& tally, bool exhausted) {
  const std::size_t failures = tally.failures + (item.has_failed_here ? 1 : 0);
  const bool has_failed_enough = exhausted || (item.has_failed_here && failures > failures_before_own_run);
  if (failures > tally.answers && has_failed_enough) return give_up(id, item, false);

  const bool never_repeats = tally.has_no_two_alike() && tally.answers >= (exhausted ? 3 : fruitless_runs_max);
  const bool stays_in_doubt = exhausted && item.accepted;
  if (never_repeats || stays_in_doubt || tally.answers >= answers_max) return give_up(id, item, true);
  wanting_volunteers_.insert(id);
}

void Tribunal::settle(CaseId id, Case& item, const Tally& tally) {
  const bool trusted = !item.own_answers.empty();
  const bool is_new = !item.accepted;
  if (is_new) {
    item.accepted = tally.leader;
    Vote vote{.credibility = trusted ? 1 : 1 - doubt_of(tally.weight, tally.rivals), .trusted = trusted};
    for (Word& word : item.words) {
      if (!word.answer) {
        ++item.kind->letdowns[word.volunteer];
        continue;
      }
      const Reputation& reputation = word.volunteer->reputation;
      vote.ballots.push_back({reputation.name, reputation.credibility, word.answer == tally.leader});
      word.is_surety = !trusted && word.answer == tally.leader;
    }
    rulings_.emplace_back(Accept{id, *tally.leader, std::move(vote)});
  }
  if (is_new || in_doubt_.contains(id)) stop_asking(id, item);
  if (!trusted && tally.backers < 2) return;

  if (!std::exchange(item.is_known, true)) known_.push_back(id);
  if (known_.size() > known_cases_max) known_.pop_front();
  std::vector<Volunteer*> liars;
  for (Word& word : item.words) {
    if (word.answer && word.answer != tally.leader) liars.push_back(word.volunteer);
    if (word.answer != tally.leader || std::exchange(word.is_credited, true)) continue;
    ++word.volunteer->reputation.checks_passed;
    restate(*word.volunteer);
  }
  for (Volunteer* liar : liars) blacklist(*liar);  // Last, since it may forget this very case.
}

void Tribunal::give_up(CaseId id, Case& item, bool is_erratic) {
  item.is_closed = true;
  stop_asking(id, item);
  if (!item.accepted) rulings_.emplace_back(GiveUp{id, is_erratic, item.words.size() + item.own_answers.size()});
}

/// No more answers are to be expected from the volunteers that are here.
bool Tribunal::is_exhausted(const Case& item, const Tally& tally) const {
  if (tally.answers >= answers_max || (tally.failures >= fruitless_runs_max && tally.failures > tally.answers))
    return true;
  return std::ranges::all_of(item.runs, [this](Ticket ticket) { return runs_.at(ticket).is_late; }) &&
         std::ranges::none_of(enlisted_, [&](HandId hand) { return may_ask(hands_.at(hand), item); });
}

}  // namespace artel::trust
