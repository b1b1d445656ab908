#include "cli/deadline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/plan/pace.hpp"

namespace artel::cli {
namespace {

constexpr std::string_view outlook_unknown = "unknown";
constexpr std::string_view outlook_at_risk = "at risk";
constexpr std::string_view outlook_hopeless = "cannot be met";

}  // namespace

void consider_pool(Status& status, const View& view, const std::vector<AgentInfo>& agents) {
  const Duration now = status.summary.elapsed;
  const std::optional<Outlook> outlook = firm_outlook(view, now);
  if (!outlook || (status.budget && !status.sale)) return;
  std::vector<Offer> whole;
  std::vector<Offer> within_reach = offers_of_members(view);
  for (const AgentInfo& agent : agents) {
    whole.push_back({agent.resources, agent.speed});
    within_reach.push_back(whole.back());
    within_reach.back().resources.cores = agent.free_cores;
  }
  const QueueReport& queue = status.queue;
  const bool has_cores_coming = queue.due > 0 && (queue.held > 0 || queue.starts_in);
  if (has_cores_coming) {
    // They come from agents that fit it.
    for (std::uint32_t left = queue.due; Offer offer : whole) {
      const auto fits = [&offer](const Rule& rule) { return satisfies(offer.resources, rule.needs); };
      if (left == 0 || std::ranges::none_of(view.task().rules, fits)) continue;
      offer.resources.cores = std::min(offer.resources.cores, left);
      left -= offer.resources.cores;
      within_reach.push_back(std::move(offer));
    }
  }
  std::ranges::stable_sort(within_reach, std::greater{}, &Offer::speed);

  Progress& progress = status.progress;
  progress.is_forecast_firm = true;
  if (status.sale && status.sale->award && status.summary.state == TaskStatus::waiting)
    progress.forecast = std::max(now, status.sale->at + status.sale->award->bid.takes);  // It is queued.
  if (const auto time = outlook->time_with(std::move(whole))) progress.soonest = now + *time;
  if (const auto time = outlook->time_with(within_reach)) {
    const Pace pace =
        pace_for(*outlook, within_reach, status.budget ? std::nullopt : progress.deadline, now, unhurried_cores(view));
    const Duration expected = now + (has_cores_coming ? queue.starts_in.value_or(0s) : 0s) +
                              std::max(*time, outlook->time_on(pace.cores, within_reach));
    progress.forecast = std::min(progress.forecast.value_or(expected), expected);
  }
}

Status forecast_posting(const Summary& posted, const std::shared_ptr<const Graph>& graph,
                        const std::vector<AgentInfo>& agents, QueueReport queue) {
  Status status{.summary = posted,
                .progress = {.deadline = graph->task().deadline},
                .budget = graph->task().budget,
                .queue = std::move(queue)};
  for (const UntilLoop& loop : graph->task().loops) status.progress.loops.push_back({loop.variable, loop.cap});
  // A view takes time in proportion to the graph, and would have nothing to go by.
  if (std::ranges::none_of(graph->task().rules, [](const Rule& rule) { return rule.estimate.has_value(); }))
    return status;
  consider_pool(status, View(graph), agents);
  return status;
}

std::string_view outlook_of(const Status& status) {
  const Progress& progress = status.progress;
  const TaskStatus state = status.summary.state;
  if (!progress.deadline || (has_ended(state) && state != TaskStatus::done)) return {};
  const bool is_past = status.summary.elapsed > *progress.deadline;
  if (state == TaskStatus::done) return is_past ? "missed" : "met";
  if (is_past) return outlook_hopeless;
  if (!progress.is_forecast_firm) return outlook_unknown;
  if (progress.forecast && *progress.forecast <= *progress.deadline) return "on track";
  return progress.soonest > progress.deadline ? outlook_hopeless : outlook_at_risk;
}

std::string describe_deadline(const Status& status) {
  const Progress& progress = status.progress;
  const std::string_view outlook = outlook_of(status);
  if (outlook.empty()) return {};
  std::string why;
  if (outlook == outlook_unknown) {
    why = status.budget ? ": it is not yet sold" : ": some subtasks have no estimate yet, so it runs as fast as it can";
  }
  if (const LoopProgress* loop = progress.open_loop(); loop != nullptr && outlook == outlook_unknown) {
    why = fmt::format(": the end of the loop over {} is not yet known, so it runs as fast as it can", loop->variable);
  }
  if (outlook == outlook_at_risk) why = ": it needs more agents than are free";
  if (outlook == outlook_hopeless) {
    why = progress.soonest ? fmt::format(": the whole pool would take {}", format_duration(*progress.soonest))
                           : ": it has passed";
    why += "; the task runs as fast as it can";
  }
  return fmt::format("{}, {}{}", format_duration(*progress.deadline), outlook, why);
}

void note_forecast(const Status& status) {
  const Progress& progress = status.progress;
  if (progress.forecast && progress.is_forecast_firm) note("forecast: " + format_duration(*progress.forecast));
  const std::string_view outlook = outlook_of(status);
  if (outlook.empty() || status.budget) return;
  const bool is_bad = outlook == outlook_at_risk || outlook == outlook_hopeless;
  note(fmt::format("{}deadline: {}", is_bad ? "warning: " : "", describe_deadline(status)));
}

}  // namespace artel::cli
