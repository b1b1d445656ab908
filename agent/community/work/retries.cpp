#include "agent/community/work/retries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/membership/failure_detector.hpp"
#include "agent/community/tuning.hpp"

namespace artel {
namespace {

/// Beyond its retries. A tool that is rarer than this calls for a tag.
constexpr std::size_t runs_max = 16;
/// Of one node. Each costs memory and time at every member.
constexpr std::uint32_t failures_in_doubt_max = 1024;
/// More wait for the next heartbeat, and not for the next entry.
constexpr std::size_t reviewed_at_once_max = 64;
constexpr std::size_t said_bytes_max = 4096;

bool runs_a_sibling(const View& view, SubtaskId subtask, const std::function<bool(SeatId)>& is_meant) {
  const TrackRecords& records = view.track_records();
  return std::ranges::any_of(view.claims().open_runs(), [&](const auto& open) {
    const OpenRun& run = open.second;
    return run.subtask != subtask && records.family_of(run.subtask) == records.family_of(subtask) &&
           view.roster().is_live(run.seat) && is_meant(run.seat);
  });
}

std::ptrdiff_t members_with_cores(const View& view) {
  return std::ranges::count_if(view.roster().live(),
                               [](const Member* member) { return member->offer.resources.cores > 0; });
}

/// It has what the subtask needs, if it were to offer enough cores.
bool is_equipped(const Member& member, const Resources& needs) {
  Resources resources = member.offer.resources;
  resources.cores = needs.cores;
  return satisfies(resources, needs);
}

/// No other node has ended a run of the rule, so those that failed may be wrong, or else the node is or has gone bad.
bool is_only_one_tried(const View& view, SeatId seat, Family family) {
  const TrackRecords& records = view.track_records();
  return !records.of(seat, family).is_mixed && std::ranges::none_of(view.roster().all(), [&](const auto& other) {
    const TrackRecord record = records.of(other.first, family);
    return other.second.node != view.roster()[seat].node && (record.has_succeeded || record.failures > 0);
  });
}

/// As when its outputs are made again, after a loss or for a slow link.
bool has_succeeded_on_another_node(const View& view, SubtaskId subtask, const FailedRun& run) {
  return std::ranges::any_of(view.lineage().receipts(subtask), [&](const SignedReceipt& made) {
    return made.is_success() && made->read == run.read &&
           view.roster()[made.author].node != view.roster()[run.seat].node;
  });
}

/// A node that is faulty with any rule says nothing against a command.
std::size_t failures_on_sound_nodes(const View& view, std::span<const FailedRun> runs) {
  return static_cast<std::size_t>(std::ranges::count_if(
      runs, [&](const FailedRun& run) { return run.has_run() && !view.track_records().is_faulty_anywhere(run.seat); }));
}

bool has_a_gap(std::span<const FailedRun> runs, Duration length) {
  const auto are_apart = [length](Duration earlier, Duration later) { return later - earlier >= length; };
  return std::ranges::adjacent_find(runs, are_apart, &FailedRun::at) != runs.end();
}

/// Nodes may each lack something else.
std::string all_that_was_said(std::span<const FailedRun> runs) {
  std::string said;
  for (std::size_t place = runs.size(); place-- > 0;) {
    const std::string& tail = runs[place].failure->stderr_tail;
    if (said.find(tail) == std::string::npos && (said.empty() || said.size() + tail.size() < said_bytes_max))
      said.insert(0, tail.ends_with('\n') || said.empty() ? tail : tail + '\n');
  }
  return said;
}

}  // namespace

bool Retries::is_final(SubtaskId subtask, const FailedRun& run) const {
  Case facts = case_of(subtask);
  facts.runs.push_back(run);
  consult_record(facts, run.seat);
  facts.is_open = true;
  if (facts.record.failures++ == 0) facts.record.failing_since = run.at;
  ++facts.record.open;
  if (facts.record.is_faulty()) return false;
  ++facts.charged;
  return judge(facts) == Verdict::fail;
}

bool Retries::is_last_try(SubtaskId subtask) const {
  return case_of(subtask).charged >= replica_.view.task().rule_of(subtask).retries;
}

void Retries::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  if (!view.track_records().has_failed_runs(subtask)) return;
  waiting_.erase(view.graph().key(subtask));
  if (!replica_.is_ours_to_start(subtask) || !view.lineage().is_ready(subtask) || view.is_running(subtask)) return;
  const Case facts = case_of(subtask);
  const Verdict verdict = facts.runs.empty() ? Verdict::run : judge(facts);
  if (verdict == Verdict::wait) waiting_.insert(view.graph().key(subtask));
  if (verdict == Verdict::run && !facts.runs.empty()) {
    unstarted_.insert(view.graph().key(subtask));
    if (!is_within(facts.runs.back().at, wait_for_a_fitting_agent)) members_after_vain_wait_ = members_with_cores(view);
  }
  if (verdict != Verdict::fail) return;

  // What the command itself had to say is of more use than that some node could not start it.
  const auto ran = std::ranges::find_if(facts.runs.rbegin(), facts.runs.rend(), &FailedRun::has_run);
  Failure failure = *(ran == facts.runs.rend() ? facts.runs.back() : *ran).failure;
  std::set<NodeKey> nodes;
  for (const FailedRun& run : facts.runs) nodes.insert(view.roster()[run.seat].node);
  if (ran == facts.runs.rend() && nodes.size() > 1) {
    failure.reason += fmt::format(", on each of the {} agents that tried it", nodes.size());
    failure.stderr_tail = all_that_was_said(facts.runs);
  }
  replica_.give_up(subtask, std::move(failure));
}

std::vector<SubtaskId> Retries::take_due() {
  const bool has_news = std::exchange(entries_seen_, replica_.journals.size()) != replica_.journals.size();
  if (!is_review_due_ && !(has_news && waiting_.size() <= reviewed_at_once_max)) return {};
  if (std::exchange(is_review_due_, false)) waiting_.merge(std::exchange(unstarted_, {}));
  std::vector<SubtaskId> due;
  for (const SubtaskKey key : std::exchange(waiting_, {})) {
    if (const auto subtask = replica_.view.graph().find(key)) due.push_back(*subtask);
  }
  return due;
}

bool Retries::awaits_a_witness(SubtaskId subtask) const {
  const View& view = replica_.view;
  const TrackRecords& records = view.track_records();
  if (!records.has_open_failures() || records.has_failed_runs(subtask)) return false;
  const Family family = records.family_of(subtask);
  const TrackRecord record = records.of(replica_.me, family);
  if (record.open == 0 || (record.has_succeeded && !record.is_excluded())) return false;
  const bool has_company = std::ranges::any_of(view.roster().live(), [&](const Member* member) {
    return member->seat != replica_.me && view.exclusions().could_try(*member, subtask, {}) &&
           !records.of(member->seat, family).is_hopeless();
  });
  if (has_company) return is_last_chance(subtask) && is_within(record.failing_since, wait_to_retry);
  const bool waits_long = (record.is_excluded() || !records.succeeds_elsewhere(family, {})) &&
                          is_worth_a_long_wait(subtask, replica_.me, {});
  return has_a_witness(replica_.me, subtask) &&
         is_within(record.failing_since, waits_long ? wait_for_a_fitting_agent : wait_to_retry);
}

/// Nobody else has run a sibling, though one could, and there is no other left.
bool Retries::is_last_chance(SubtaskId subtask) const {
  const View& view = replica_.view;
  const TrackRecords& records = view.track_records();
  const Family family = records.family_of(subtask);
  if (view.untried(family) > 1 || records.succeeds_elsewhere(family, {})) return false;
  return !runs_a_sibling(view, subtask, [this](SeatId seat) { return seat != replica_.me; }) &&
         std::ranges::any_of(view.roster().live(), [&](const Member* member) {
           return records.of(member->seat, family).failures == 0 && view.exclusions().could_try(*member, subtask, {});
         });
}

Retries::Case Retries::case_of(SubtaskId subtask) const {
  Case facts{subtask, replica_.view.track_records().failed_runs(subtask)};
  for (const FailedRun& run : facts.runs) {
    consult_record(facts, run.seat);
    if (run.read && !(facts.is_open && facts.record.is_faulty())) ++facts.charged;
  }
  return facts;
}

void Retries::consult_record(Case& facts, SeatId seat) const {
  const TrackRecords& records = replica_.view.track_records();
  facts.record = records.of(seat, records.family_of(facts.subtask));
  facts.is_open = records.is_open(seat, facts.subtask);
}

Retries::Verdict Retries::judge(const Case& facts) const {
  const Verdict verdict = judge_by_failures(facts);
  if (verdict != Verdict::fail) return verdict;
  // A member that is only cut off goes on with its run, which may hold a lock that this one failed for.
  const View& view = replica_.view;
  const bool may_still_run = std::ranges::any_of(view.runs_on(Liveness::lost, facts.subtask), [&](const OpenRun& run) {
    const Member& member = view.roster()[run.seat];
    return member.standing.reason != connection_closed && is_within(member.standing_since, wait_for_a_silent_member);
  });
  return may_still_run ? Verdict::wait : Verdict::fail;
}

Retries::Verdict Retries::judge_by_failures(const Case& facts) const {
  const std::size_t retries = replica_.view.task().rule_of(facts.subtask).retries;
  if (facts.runs.size() >= retries + runs_max) return Verdict::fail;
  if (facts.charged <= retries) return find_a_node(facts, false);
  if (failures_on_sound_nodes(replica_.view, facts.runs) > retries + runs_to_settle_a_doubt_max) return Verdict::fail;
  // The doubt is about the last node that ran it, and not about one that could not start it since.
  Case doubt = facts;
  while (!doubt.runs.back().read) doubt.runs.pop_back();
  if (doubt.runs.size() < facts.runs.size()) consult_record(doubt, doubt.runs.back().seat);
  const Verdict verdict = weigh_doubt(doubt);
  return verdict == Verdict::run ? find_a_node(facts, true) : verdict;
}

/// No retry is left. It runs once more only if its last node looks worse than its command.
Retries::Verdict Retries::weigh_doubt(const Case& facts) const {
  const View& view = replica_.view;
  const TrackRecords& records = view.track_records();
  const Family family = records.family_of(facts.subtask);
  const FailedRun& last = facts.runs.back();
  const TrackRecord& record = facts.record;
  if (!has_a_witness(last.seat, facts.subtask)) return Verdict::fail;
  if (has_succeeded_on_another_node(view, facts.subtask, last)) return Verdict::run;
  if (record.open > failures_in_doubt_max) return Verdict::fail;
  // Its success with a sibling may only mean that the sibling did not need what is broken there.
  if (records.is_faulty_anywhere(last.seat)) return Verdict::run;
  if (!facts.is_open || (facts.charged > 1 && !record.is_suspect())) return Verdict::fail;

  // Unlike subtasks may each take any time, and say little of each other.
  const bool may_wait = !(record.is_mixed || view.task().fail_fast) || is_within(last.at, wait_to_retry);
  if (may_wait && is_trying_siblings(facts)) return Verdict::wait;
  if (!record.is_suspect()) return Verdict::fail;
  // One at a time: the first may show that the others need no second run, or that they all do.
  const bool is_next =
      facts.charged > 1 || records.oldest_unresolved(last.seat, family).value_or(facts.subtask) == facts.subtask;
  const Verdict second_opinion = is_next ? Verdict::run : Verdict::wait;
  if (records.succeeds_elsewhere(family, facts.runs)) return second_opinion;

  const auto may_succeed = [&](SeatId seat) { return seat != last.seat && !records.of(seat, family).is_hopeless(); };
  const bool waits_long = is_worth_a_long_wait(facts.subtask, last.seat, facts.runs);
  const bool may_hear_more = runs_a_sibling(view, facts.subtask, may_succeed) ||
                             (view.untried(family) > 0 &&
                              (is_within(record.failing_since, waits_long ? wait_for_a_fitting_agent : wait_to_retry) ||
                               std::ranges::any_of(view.roster().live(), may_succeed, &Member::seat)));
  if (may_wait && may_hear_more) return Verdict::wait;
  // A node with many cores may have taken the whole rule.
  const bool took_all = view.untried(family) == 0 && record.failures > 1 && is_only_one_tried(view, last.seat, family);
  return may_wait && took_all ? second_opinion : Verdict::fail;
}

Retries::Verdict Retries::find_a_node(const Case& facts, bool is_in_doubt) const {
  const View& view = replica_.view;
  const Exclusions& exclusions = view.exclusions();
  const Family family = view.track_records().family_of(facts.subtask);
  bool has_another_try = false;
  bool has_any_try = false;
  for (const Member* member : view.roster().live()) {
    const TrackRecord record = view.track_records().of(member->seat, family);
    if (!exclusions.could_try(*member, facts.subtask, facts.runs)) continue;
    has_any_try = true;
    if (record.is_faulty()) continue;
    if (exclusions.failures_on(*member, facts.runs) == 0 && !(is_in_doubt && record.is_hopeless())) return Verdict::run;
    has_another_try = !is_in_doubt;
  }

  const FailedRun& last = facts.runs.back();
  const bool is_barred = is_in_doubt || (facts.is_open && facts.record.is_faulty()) ||
                         exclusions.is_barred(view.roster()[last.seat], facts.runs);
  const bool others_exist = has_outsiders(facts.subtask, facts.runs);
  std::uint32_t patiences = others_exist ? wait_to_retry : 0;
  // The last retry is not spent on a node that has yet to show that it can run the rule.
  const bool is_last_hope = facts.charged == view.task().rule_of(facts.subtask).retries && last.read &&
                            (facts.record.is_mixed || !facts.record.has_succeeded) &&
                            exclusions.failures_on(view.roster()[last.seat], facts.runs) == facts.runs.size();
  if (others_exist && is_last_hope && fits_any_agent(facts.subtask) &&
      members_with_cores(view) > members_after_vain_wait_)
    patiences = wait_for_a_fitting_agent;
  // Commands that fail now and then can make every node look faulty, which must not cost a subtask its retries.
  const bool has_a_retry = has_any_try && std::ranges::count_if(facts.runs, &FailedRun::has_run) <=
                                              view.task().rule_of(facts.subtask).retries;
  if (is_barred && !has_another_try) {
    const Duration long_wait = replica_.clock.timing.longest_silence() * wait_for_a_fitting_agent;
    // After one long wait in vain, the next comes only before it would fail.
    const bool waits_long = is_worth_a_long_wait(facts.subtask, last.seat, facts.runs) &&
                            !(has_a_retry && has_a_gap(facts.runs, long_wait));
    if (others_exist) patiences = waits_long ? wait_for_a_fitting_agent : wait_for_any_agent;
    // One that has succeeded may be about to be started again.
    if (!others_exist && !facts.record.is_mixed && view.track_records().succeeds_elsewhere(family, facts.runs))
      patiences = wait_for_any_agent;
  }
  // With no sign that anybody can do better, all of a node's failures share one long wait.
  const bool is_shared =
      patiences == wait_for_a_fitting_agent && !view.track_records().succeeds_elsewhere(family, facts.runs);
  if (is_within(is_shared ? facts.record.failing_since : last.at, patiences)) return Verdict::wait;
  return is_barred && !has_another_try && !has_a_retry ? Verdict::fail : Verdict::run;
}

/// A success there would show that the failure was the command's own, with no second run.
bool Retries::is_trying_siblings(const Case& facts) const {
  const View& view = replica_.view;
  const FailedRun& last = facts.runs.back();
  if (runs_a_sibling(view, facts.subtask, [&last](SeatId seat) { return seat == last.seat; }))
    return !facts.record.is_excluded();
  const Member& member = view.roster()[last.seat];
  if (!member.is_live() || member.offer.resources.cores == 0 || facts.record.is_excluded()) return false;
  const Workload workload = view.workload(last.seat);
  const bool may_get_one = workload.busy_cores > 0 || workload.backlog > facts.record.open ||
                           replica_.time() - last.at < replica_.clock.timing.heartbeat;
  return may_get_one && view.untried(view.track_records().family_of(facts.subtask)) > 0;
}

/// Some other agent of the pool may be able to do better than this one.
bool Retries::has_a_witness(SeatId seat, SubtaskId subtask) const {
  const View& view = replica_.view;
  const std::span<const Member* const> live = view.roster().live();
  const auto useless = std::ranges::count_if(live, [&](const Member* member) {
    return member->seat == seat || !is_equipped(*member, view.needs(subtask)) ||
           view.track_records().of(member->seat, view.track_records().family_of(subtask)).is_hopeless();
  });
  return std::max<std::size_t>(pool_.size.value_or(0), live.size()) > static_cast<std::size_t>(useless);
}

/// The pool has agents that have not tried it, and that may yet join or offer cores.
bool Retries::has_outsiders(SubtaskId subtask, std::span<const FailedRun> runs) const {
  const View& view = replica_.view;
  const auto useless = std::ranges::count_if(view.roster().live(), [&](const Member* member) {
    return !is_equipped(*member, view.needs(subtask)) || view.exclusions().is_of_no_use(*member, subtask, runs);
  });
  return !pool_.size || *pool_.size > useless;
}

bool Retries::fits_any_agent(SubtaskId subtask) const {
  const Resources& needs = replica_.view.needs(subtask);
  return !needs.is_special() && !needs.volunteers && !reservations_.is_sold();
}

/// The pool's other agents are likely to be just busy, and one of them would tell us something new.
bool Retries::is_worth_a_long_wait(SubtaskId subtask, SeatId seat, std::span<const FailedRun> runs) const {
  const View& view = replica_.view;
  const TrackRecords& records = view.track_records();
  const Family family = records.family_of(subtask);
  if (reservations_.is_sold()) return false;  // Those of other clusters cannot come.
  if (!records.of(seat, family).is_mixed && records.succeeds_elsewhere(family, runs)) return true;
  const bool is_unstarted = !runs.empty() && std::ranges::all_of(runs, &FailedRun::is_for_a_lack);
  return fits_any_agent(subtask) && !view.task().fail_fast && (is_unstarted || is_only_one_tried(view, seat, family));
}

bool Retries::is_within(Duration since, std::uint32_t patiences) const {
  return patiences > 0 && replica_.time() - since < replica_.clock.timing.longest_silence() * patiences;
}

}  // namespace artel
