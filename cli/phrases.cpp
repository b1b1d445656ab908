#include "cli/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t names_shown_max = 8;
constexpr std::size_t stderr_lines_shown_max = 20;

std::string quote_last_lines(std::string_view text) {
  std::string quoted;
  while (text.ends_with('\n')) text.remove_suffix(1);
  for (std::size_t lines = 0; !text.empty() && lines < stderr_lines_shown_max; ++lines) {
    const std::size_t start = text.rfind('\n') + 1;
    quoted.insert(0, "\n  | " + printable(text.substr(start)));
    text = text.substr(0, start == 0 ? 0 : start - 1);
  }
  return quoted;
}

std::string describe_exceptions(const Progress& progress) {
  return (progress.reused > 0 ? fmt::format(" ({} reused)", progress.reused) : "") +
         (progress.failed > 0 ? fmt::format(", {} failed", progress.failed) : "") +
         (progress.skipped > 0 ? fmt::format(", {} skipped", progress.skipped) : "");
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string abridge(const std::vector<std::string>& names) {
  const std::size_t shown = std::min(names.size(), names_shown_max);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + printable(names[i]);
  return shown == names.size() ? text : fmt::format("{} and {} more", text, names.size() - shown);
}

std::string describe_feature(const std::string& feature) {
  if (feature == conda_feature) return "micromamba, mamba or conda";
  if (feature == apptainer_feature) return "Apptainer";
  return feature == container_feature ? "Apptainer, Podman or Docker" : "the secret " + printable(feature.substr(1));
}

std::string describe(const Resources& resources) {
  std::string text = counted(resources.cores, "core");
  if (resources.memory > 0) text += ", " + format_size(resources.memory);
  if (resources.gpus > 0) text += ", " + counted(resources.gpus, "GPU");
  if (!resources.tags.empty()) text += (resources.tags.size() == 1 ? ", tag " : ", tags ") + abridge(resources.tags);
  if (!resources.named.empty()) text += ", " + abridge(named_resources_of(resources));
  for (const std::string& feature : resources.features) text += ", " + describe_feature(feature);
  return text;
}

std::vector<std::string> named_resources_of(const Resources& resources) {
  std::vector<std::string> words;
  words.reserve(resources.named.size());
  for (const auto& [name, count] : resources.named) words.push_back(fmt::format("{}={}", name, count));
  return words;
}

std::vector<std::string> roles_hosted_by(const AgentInfo& agent) {
  std::vector<std::string> roles;
  if (agent.stall && !agent.stall->policy.empty()) roles.emplace_back("broker");
  if (agent.stall && !agent.stall->pricing.empty()) roles.emplace_back("provider");
  if (agent.resources.volunteers) roles.emplace_back("verifier");
  return roles;
}

std::string describe(const std::vector<TaskEvent::Moved>& moves) {
  if (moves.empty()) return "nothing";
  if (const auto& move = moves.front(); moves.size() == 1) {
    return printable(fmt::format("{}{} to {}", move.subtasks, move.from.empty() ? "" : " from " + move.from, move.to));
  }
  // Pairs grow with the square of the members, so tell what each gained.
  std::int64_t total = 0;
  std::map<std::string, std::int64_t> gains;
  for (const auto& move : moves) {
    total += move.subtasks;
    gains[move.from] -= move.subtasks;
    gains[move.to] += move.subtasks;
  }
  std::vector<std::string> parts;
  for (const auto& [agent, gain] : gains) {
    if (!agent.empty() && gain != 0) parts.push_back(fmt::format("{} {:+}", agent, gain));
  }
  return fmt::format("{} ({})", total, parts.empty() ? "swapped evenly" : abridge(parts));
}

std::string describe(const FailedSubtask& failed) {
  return fmt::format("{} failed on {}: {}{}", printable(failed.subtask), printable(failed.agent),
                     printable(failed.failure.reason), quote_last_lines(failed.failure.stderr_tail));
}

std::string describe(const FaultyAgent& faulty) {
  return fmt::format("{} is faulty: it failed {} that then succeeded elsewhere, such as {} ({}){}",
                     printable(faulty.agent), counted(faulty.runs, "run"), printable(faulty.subtask),
                     printable(faulty.failure.reason), quote_last_lines(faulty.failure.stderr_tail));
}

std::string describe(const LoopProgress& loop, bool has_task_ended) {
  if (loop.has_ended) return fmt::format("ended with round {}", *loop.round);
  const std::string where = loop.round ? fmt::format("round {} of at most {}", *loop.round, loop.cap) : "not begun";
  return has_task_ended ? where : where + "; the end is not yet known";
}

std::string describe_progress(const Status& status) {
  const Progress& progress = status.progress;
  std::string text = fmt::format("{}/{} done{}", progress.done, progress.total, describe_exceptions(progress));
  if (const LoopProgress* loop = progress.open_loop())
    text += fmt::format(", {}{}", progress.loops.size() > 1 ? loop->variable + ": " : "", describe(*loop, false));
  if (progress.forecast) {
    text += fmt::format(", about {} left", format_duration(std::max(*progress.forecast - status.summary.elapsed, {})));
  }
  if (progress.members.empty()) return text + ", waiting for an agent";
  return fmt::format("{}, {} running on {}", text, progress.running, counted(progress.members.size(), "agent"));
}

std::string describe_ending(const Status& status) {
  const Progress& progress = status.progress;
  std::string text = fmt::format("{} {} after {}: {} of {} done{}; {}, {}", printable(status.summary.name),
                                 to_string(status.summary.state), format_duration(status.summary.elapsed),
                                 progress.done, counted(progress.total, "subtask"), describe_exceptions(progress),
                                 counted(progress.members.size(), "agent"), counted(progress.reshuffles, "reshuffle"));
  for (const LoopProgress& loop : progress.loops) {
    if (loop.has_ended) text += fmt::format("; the loop over {} {}", loop.variable, describe(loop, true));
  }
  if (status.summary.state != TaskStatus::done && !status.reason.empty())
    text += fmt::format(" ({})", printable(status.reason));
  std::vector<std::string> faulty;
  std::ranges::transform(progress.faulty, std::back_inserter(faulty), &FaultyAgent::agent);
  sort_unique(faulty);
  return faulty.empty() ? text : text + "; faulty: " + abridge(faulty);
}

std::string describe_results(std::size_t count, const std::string& folder) {
  return count == 0 ? "no results" : fmt::format("{} in {}", counted(count, "result"), printable(folder));
}

std::string describe_lack_of_volunteers(const Resources& needs, const std::vector<AgentInfo>& agents) {
  if (!needs.volunteers ||
      std::ranges::any_of(agents, [&](const AgentInfo& agent) { return satisfies(agent.resources, needs); }))
    return {};
  if (std::ranges::none_of(agents, [](const AgentInfo& agent) { return agent.resources.volunteers; }))
    return "a verifier, since the task has `verify`; start one with `artel agent --role verifier`";
  return fmt::format("volunteers with {}; invite some with `artel invite --role volunteer`", describe(needs));
}

std::string describe(const Vote& vote) {
  std::array<std::vector<std::string>, 2> sides;
  for (const Ballot& ballot : vote.ballots)
    sides.at(ballot.agreed ? 0 : 1).push_back(fmt::format("{} ({:.5g})", ballot.volunteer, ballot.credibility));
  std::string text =
      vote.trusted ? "settled by the verifier's own run" : fmt::format("credibility {:.9g}", vote.credibility);
  if (!sides[0].empty()) text += "; for: " + abridge(sides[0]);
  if (!sides[1].empty()) text += "; against: " + abridge(sides[1]);
  return text;
}

std::string describe_withdrawn(Resources needs, const std::vector<AgentInfo>& agents) {
  needs.cores = 0;
  std::vector<std::string> yielding;
  for (const AgentInfo& agent : agents) {
    if (agent.yields_to_its_owner && satisfies(agent.resources, needs)) yielding.push_back(agent.name);
  }
  if (yielding.empty()) return {};
  return fmt::format("{} {} in use by {}, or on battery", abridge(yielding), yielding.size() == 1 ? "is" : "are",
                     yielding.size() == 1 ? "its owner" : "their owners");
}

std::string describe_what_none_has(const Resources& needs, const std::vector<AgentInfo>& agents) {
  for (const std::string& feature : needs.features) {
    const auto has_it = [&](const AgentInfo& agent) {
      return std::ranges::binary_search(agent.resources.features, feature);
    };
    if (std::ranges::any_of(agents, has_it)) continue;
    if (feature.starts_with(secret_feature_mark))
      return fmt::format("no agent has --secret {}", printable(feature.substr(1)));
    return fmt::format("no agent had {} on its PATH as it started, outside a sandbox", describe_feature(feature));
  }
  if (needs.named.empty()) return {};
  Resources most;
  std::map<std::string, std::uint32_t> counts;
  for (const AgentInfo& agent : agents) {
    for (const auto& [name, count] : agent.resources.named) counts[name] = std::max(counts[name], count);
  }
  for (const auto& [name, count] : counts) most.named.push_back({name, count});
  if (!most.named.empty()) return "agents offer at most " + abridge(named_resources_of(most));
  return fmt::format("no agent has a --resource{}",
                     needs.count_of("gpu") > 0 ? ", and a GPU is asked for with `gpus: 1`" : "");
}

std::string describe_misfit(const Task& task, const std::vector<RuleNeeds>& rules,
                            const std::vector<AgentInfo>& agents) {
  if (agents.empty()) return "no agent is in the pool; start one with `artel agent`";
  for (const RuleNeeds& each : rules) {
    const Resources& needs = each.second;
    const std::string rule = printable(task.rules[each.first].name);
    if (const std::string lack = describe_lack_of_volunteers(needs, agents); !lack.empty())
      return fmt::format("{} needs {}", rule, lack);
    if (std::ranges::any_of(agents, [&](const AgentInfo& agent) { return satisfies(agent.resources, needs); }))
      continue;
    if (std::string withdrawn = describe_withdrawn(needs, agents); !withdrawn.empty()) return withdrawn;
    const std::string absent = describe_what_none_has(needs, agents);
    return fmt::format("no agent fits {}, which needs {}{}", rule, describe(needs),
                       absent.empty() ? "" : "; " + absent);
  }
  return {};
}

}  // namespace artel::cli
