#include "cli/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "cli/absolute_inputs.hpp"
#include "cli/full_disks.hpp"
#include "cli/parents.hpp"
#include "cli/phrases.hpp"
#include "cli/reuse_reasons.hpp"
#include "lib/base/text.hpp"
#include "lib/client/selection.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t rankings_max = 10;
constexpr std::array questions_asked{Question::failed,    Question::waits,      Question::lacked,
                                     Question::ran_again, Question::not_reused, Question::vote};

SubtaskId failed_ancestor(const View& view, SubtaskId subtask) {
  const auto is_spoiled = [&lineage = view.lineage()](SubtaskId parent) {
    return lineage.is_doomed(parent) || lineage.has_failed(parent);
  };
  while (view.lineage().is_doomed(subtask)) {
    const std::set<SubtaskId> parents = visible_parents(view.graph(), subtask);
    subtask = *std::ranges::find_if(parents, is_spoiled);
  }
  return subtask;
}

std::string last_line_of(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  return std::string(text.substr(text.find_last_of("\r\n") + 1));
}

std::string slow_link_on_the_way(const View& view, FileId file, SeatId reader) {
  const auto rate = [&view](SeatId seat) { return view.roster()[seat].offer.bytes_per_second; };
  const std::vector<SeatId> holders = view.holdings().live_holders(view.lineage().content(file)->digest);
  const SeatId slower =
      holders.empty() ? reader : std::ranges::min(reader, std::ranges::max(holders, {}, rate), {}, rate);
  if (!is_far_slower_link(rate(slower), Offer{}.bytes_per_second)) return "";
  return fmt::format("; the link of {} carries only {}/s", view.roster()[slower].agent,
                     format_size(static_cast<std::uint64_t>(rate(slower))));
}

}  // namespace

std::string_view label_of(Question question) {
  return std::array{"state", "waits", "ran-again", "not-reused", "vote", "lacked", "failed"}[index_of(question)];
}

Explainer::Explainer(Follower& follower, std::vector<AgentInfo> agents, EarlierTasks& earlier)
    : view_(follower.view()), agents_(std::move(agents)), earlier_(&earlier) {
  while (!follower.is_caught_up()) {
    for (const TaskEvent& event : follower.read()) take_in(event);
  }
  ended_ = follower.ending().has_value();
}

void Explainer::set_pool(std::vector<AgentInfo> agents, bool has_task_ended) {
  agents_ = std::move(agents);
  ended_ = has_task_ended;
}

void Explainer::forget_settled_rounds() {
  decltype(histories_) kept;
  for (const SubtaskId subtask : view_.graph().subtasks()) kept.insert(histories_.extract(name(subtask)));
  histories_ = std::move(kept);
}

void Explainer::take_in(const TaskEvent& event) {
  has_saboteurs_ |= event.event == "blacklisted";
  if (event.subtask.empty()) return;
  if (!view_.task().loops.empty() && histories_.size() >= 2 * settled_subtasks_shown_max) forget_settled_rounds();
  History& history = histories_[event.subtask];
  if (event.event == "retrying" || event.event == "stopped") history.setbacks.insert(event.event);
  if (event.event == "started") {
    if (history.cause.empty() && !history.runner.empty())
      history.cause = fmt::format("{} was lost or left while running it", history.runner);
    if (std::exchange(history.has_finished, false) && has_saboteurs_)
      history.cause += ", or rested on a blacklisted volunteer";
    if (!history.cause.empty())
      history.repeats.push_back(fmt::format("on {}, because {}", event.agent, std::exchange(history.cause, "")));
    history.runner = event.agent;
  } else if (event.event == "reshuffled") {
    history.cause = fmt::format("it was late on {}", history.runner);
  } else if (event.event == "finished") {
    history.cause =
        fmt::format("what it had made on {}, or an input of that, was lost or lay behind a slow link", event.agent);
    history.has_finished = true;
  } else if (event.event == "retrying" || event.event == "doubted") {
    history.cause = fmt::format("it failed on {} ({})", event.agent, event.reason);
  } else if (event.event == "stopped") {
    history.cause = fmt::format("it was stopped on {} ({})", event.agent, event.reason);
  }
}

std::vector<Finding> Explainer::of_task() const {
  return of_rules([](SubtaskId) { return true; });
}

std::vector<Finding> Explainer::of(const std::string& wanted) const {
  const Selection selection(view_, wanted);
  const std::vector<SubtaskId> subtasks = selection.subtasks();
  if (subtasks.empty() && !selection.may_grow()) return {{wanted, Question::state, "its loop gave no subtasks"}};
  if (const UntilLoop* loop = view_.loops().open(); loop != nullptr && subtasks.empty() && selection.awaits_a_loop())
    return {{wanted, Question::state,
             fmt::format("{}: the loop over {} has not come that far", ended_ ? "never reached" : "waiting",
                         loop->variable)}};
  if (!selection.is_single() || subtasks.empty())
    return of_rules(
        [&](SubtaskId subtask) { return selection.contains(subtask) || view_.task().rule_of(subtask).name == wanted; });
  std::vector<Finding> findings = of(subtasks.front());
  for (Finding& finding : findings) finding.subtask = wanted;
  return findings;
}

std::vector<Finding> Explainer::of(SubtaskId subtask) const {
  std::vector<Finding> findings{{name(subtask), Question::state, state_of(subtask)}};
  for (const Question question : questions_asked) {
    if (question != Question::failed && raises(question, subtask))
      findings.push_back({name(subtask), question, answer(question, subtask)});
  }
  return findings;
}

std::optional<Finding> Explainer::of_first_ready() const {
  for (const SubtaskId subtask : view_.graph().subtasks()) {
    if (view_.graph().is_command(subtask) && view_.lineage().is_ready(subtask) && raises(Question::waits, subtask))
      return Finding{name(subtask), Question::waits, why_waiting(subtask)};
  }
  return std::nullopt;
}

std::vector<Ranking> Explainer::rankings(const std::optional<std::string>& wanted) const {
  std::vector<Candidate> candidates;
  std::ranges::transform(agents_, std::back_inserter(candidates), candidate_of);
  std::vector<Ranking> rankings;
  std::set<std::pair<Resources, std::optional<Resources>>> seen;
  for (const Rule& rule : view_.task().rules) {
    if (wanted && *wanted != rule.name && !wanted->starts_with(rule.name + "[")) continue;
    if (rankings.size() == rankings_max || !seen.emplace(rule.needs, rule.prefer).second) continue;
    Ranking& ranking = rankings.emplace_back(Ranking{rule.name});
    for (const Fit& fit : rank_by_fit(rule.needs, rule.prefer, candidates)) {
      ranking.agents.emplace_back(agents_[fit.candidate].name, fit);
    }
  }
  return rankings;
}

std::vector<Finding> Explainer::of_rules(const std::function<bool(SubtaskId)>& is_asked_about) const {
  std::map<std::tuple<RuleId, Question, std::string>, Finding> firsts;
  for (const SubtaskId subtask : view_.graph().subtasks()) {
    const RuleId rule = view_.graph()[subtask].rule;
    const bool is_shown = view_.graph().is_command(subtask) || view_.graph()[subtask].kind == SubtaskKind::placeholder;
    if (!is_shown || !is_asked_about(subtask) || !view_.loops().is_reached(view_.graph()[subtask].round)) continue;
    for (const Question question : questions_asked) {
      if (!raises(question, subtask)) continue;
      // Only those with a like answer are counted together.
      std::string kind;
      if (question == Question::failed) kind = view_.lineage().standing(subtask)->failure->reason;
      if (question == Question::ran_again) kind = fmt::to_string(fmt::join(histories_.at(name(subtask)).setbacks, ","));
      const auto [first, is_new] = firsts.try_emplace({rule, question, kind.substr(0, kind.find(", holding"))});
      if (is_new) first->second = {name(subtask), question, answer(question, subtask)};
      if (!is_new) ++first->second.alike;
    }
  }
  std::vector<Finding> findings;
  findings.reserve(firsts.size());
  for (auto& [key, finding] : firsts) findings.push_back(std::move(finding));
  std::ranges::stable_partition(findings, [](const Finding& finding) { return finding.question == Question::failed; });
  return findings;
}

bool Explainer::raises(Question question, SubtaskId subtask) const {
  const Lineage& lineage = view_.lineage();
  const Subtask& facts = view_.graph()[subtask];
  if (question != Question::ran_again && (facts.is_retired || (facts.round != Round{} && lineage.is_pinned(subtask))))
    return false;
  if (question == Question::lacked) {  // If it waits for that, the other answer says so.
    const bool is_told = !ended_ && lineage.is_ready(subtask) && view_.is_lacked_by_all(subtask);
    return !is_told && !describe_lacked_paths(view_, subtask).empty();
  }
  if (question == Question::failed) return lineage.has_failed(subtask) || lineage.is_excused(subtask);
  if (question == Question::vote) return lineage.standing(subtask) && lineage.standing(subtask)->vote;
  if (question == Question::waits) {
    if (lineage.is_doomed(subtask)) return true;
    const bool is_due = lineage.is_needed(subtask) || !view_.graph().is_command(subtask);
    return !ended_ && is_due && view_.runs_on(Liveness::alive, subtask).empty();
  }
  const auto history = histories_.find(name(subtask));
  if (history == histories_.end() || history->second.runner.empty()) return false;
  return question == Question::not_reused ? earlier_ != nullptr && !lineage.has_failed(subtask)
                                          : !history->second.repeats.empty();
}

std::string Explainer::answer(Question question, SubtaskId subtask) const {
  if (question == Question::failed) return why_failed(subtask);
  if (question == Question::waits) return why_waiting(subtask);
  if (question == Question::lacked) return describe_lacked_paths(view_, subtask);
  if (question == Question::vote) return describe(*view_.lineage().standing(subtask)->vote);
  if (question == Question::not_reused) return why_not_reused(subtask);
  return fmt::format("{}", fmt::join(histories_.at(name(subtask)).repeats, "; then "));
}

std::string Explainer::state_of(SubtaskId subtask) const {
  const SignedReceipt standing = view_.lineage().standing(subtask);
  if (view_.graph()[subtask].is_retired) return "over, with the rest of its round";
  if (view_.lineage().is_doomed(subtask)) return "skipped";
  if (view_.lineage().is_skipped(subtask)) {
    const Rare<Few<FileId>>& required = view_.graph()[subtask].required;
    std::vector<std::string> absent;
    for (const FileId input : required ? *required : Few<FileId>()) {
      if (view_.lineage().is_absent(input)) absent.push_back(view_.task().files[input].path);
    }
    return fmt::format("skipped, for lack of {}", absent.empty() ? "an optional output" : abridge(absent));
  }
  if (view_.lineage().is_needed(subtask)) {
    const std::vector<OpenRun> runs = view_.runs_on(Liveness::alive, subtask);
    if (ended_) return "unfinished when the task ended";
    if (runs.empty()) return "waiting";
    const Member& runner = view_.roster()[runs.front().seat];
    return fmt::format("running on {}{}", runner.agent,
                       runner.offer.resources.cores == 0 ? ", which is leaving, or has paused it for its owner" : "");
  }
  if (standing.is_cached_run())
    return "reused from an earlier run with the same command, variables, inputs and programs";
  const std::string& agent = view_.roster()[standing.author].agent;
  if (standing->failure) {
    const bool has_one_try =
        agents_.size() > 1 && standing->failure->exit_code && view_.lineage().receipts(subtask).size() == 1;
    return fmt::format("failed {}{}", why_failed(subtask),
                       has_one_try ? "; if that machine may be at fault, `retries: 1` tries another" : "");
  }
  return fmt::format("done on {} in {}", agent, format_duration(standing->duration));
}

std::string Explainer::why_waiting(SubtaskId subtask) const {
  const Lineage& lineage = view_.lineage();
  if (lineage.is_doomed(subtask)) {
    return fmt::format("{} will not run, since {} failed",
                       view_.graph().is_command(subtask) ? "it" : "the part of its loop that is still unknown",
                       name(failed_ancestor(view_, subtask)));
  }
  std::vector<std::string> awaited;
  for (const SubtaskId parent : visible_parents(view_.graph(), subtask)) {
    if (!view_.graph().is_command(parent)) awaited.push_back(name(parent) + " to be expanded");
    if (lineage.is_needed(parent))
      awaited.push_back(name(parent) + (lineage.standing(parent) ? " to make its lost files again" : ""));
  }
  if (!awaited.empty() && !lineage.is_ready(subtask)) return "for " + abridge(awaited);
  return view_.graph().is_command(subtask) ? why_ready_but_waiting(subtask) : "for its loop to be expanded";
}

std::string Explainer::why_ready_but_waiting(SubtaskId subtask) const {
  const Resources& needs = view_.needs(subtask);
  if (const std::string lack = describe_lack_of_volunteers(needs, agents_); !lack.empty()) return "for " + lack;
  if (std::ranges::none_of(agents_, [&](const AgentInfo& agent) { return satisfies(agent.resources, needs); })) {
    if (const std::string withdrawn = describe_withdrawn(needs, agents_); !withdrawn.empty())
      return "since " + withdrawn;
    const std::string absent = describe_what_none_has(needs, agents_);
    return fmt::format("for an agent with {}; {}", describe(needs), absent.empty() ? "the pool has none" : absent);
  }
  if (const std::string full = describe_full_agents(needs, agents_); !full.empty()) return "since " + full;
  if (view_.is_lacked_by_all(subtask))
    return "for an agent that both fits it and has its inputs; " + describe_lacked_paths(view_, subtask);
  const Rule& rule = view_.task().rule_of(subtask);
  if (rule.at_most && !view_.claims()[subtask].claim.is_permit() &&
      view_.permits().by_rule.at(view_.graph()[subtask].rule).holding.size() >= *rule.at_most)
    return fmt::format("for a sibling to end, since {} has `at_most: {}`", rule.name, *rule.at_most);
  const SeatId seat = view_.claims()[subtask].owner;
  const std::vector<FailedRun> failed = view_.track_records().failed_runs(subtask);
  if (!failed.empty() && (failed.back().seat == seat || !view_.exclusions().fits(seat, subtask))) {
    const FailedRun& last = failed.back();
    const std::string& agent = view_.roster()[last.seat].agent;
    if (!last.read)
      return fmt::format("for an agent that can start it, which {} could not: {}", agent, last.failure->reason);
    return fmt::format(
        "for {}; it failed on {} ({})",
        last.failure->in_doubt ? "other runs to show whether its agent is at fault" : "another agent to retry it",
        agent, last.failure->reason);
  }
  if (std::ranges::binary_search(view_.roster()[seat].offer.declined, view_.graph()[subtask].rule))
    return fmt::format("for an agent with time for it; it would outlast the --time-limit of {}",
                       view_.roster()[seat].agent);
  if (!view_.exclusions().fits(seat, subtask)) return "for an agent to come free of other tasks, and join";
  if (view_.track_records().of(seat, view_.track_records().family_of(subtask)).is_excluded())
    return fmt::format("for another agent, since {} keeps failing its siblings", view_.roster()[seat].agent);
  const Member& owner = view_.roster()[seat];
  if (view_.workload(seat).busy_cores + needs.cores > owner.offer.resources.cores)
    return fmt::format("for its turn on {}, whose cores are busy", owner.agent);
  if (!view_.lineage().standing(subtask) && !view_.lineage().unconfirmed(subtask).empty() &&
      view_.workload(seat).busy_cores == 0)
    return "for an agent to say whether the programs and files of an earlier run are unchanged";
  if (view_.lineage().standing(subtask).is_cached_run())
    return "for an agent that still has what it made in an earlier run";
  for (const FileId input : view_.lineage().inputs_of(subtask)) {
    if (view_.holdings().holds(seat, view_.lineage().content(input)->digest)) continue;
    return fmt::format("for {} to reach {}{}", view_.task().files[input].path, owner.agent,
                       slow_link_on_the_way(view_, input, seat));
  }
  if (!needs.is_more_than_cores()) return fmt::format("for its turn on {}, behind a wider subtask", owner.agent);
  return fmt::format("for {} to be free at once on {}", describe(needs), owner.agent);
}

std::string Explainer::why_failed(SubtaskId subtask) const {
  const SignedReceipt standing = view_.lineage().standing(subtask);
  const std::string said = last_line_of(standing->failure->stderr_tail);
  return fmt::format("on {}{}: {}{}", view_.roster()[standing.author].agent,
                     view_.lineage().is_excused(subtask) ? ", as it may" : "", standing->failure->reason,
                     said.empty() ? "" : "; it last said: " + said);
}

std::string Explainer::why_not_reused(SubtaskId subtask) const {
  const SignedReceipt run = view_.lineage().standing(subtask);
  const bool has_marks = run && !run.is_cached_run() && run->cache_key;
  return cli::why_not_reused(view_, subtask, *earlier_,
                             has_marks ? run->cache_key->context.marks : std::span<const std::uint32_t>());
}

std::string Explainer::name(SubtaskId subtask) const { return name_of(view_.task(), subtask); }

}  // namespace artel::cli
