#include "lib/plan/planners/listing.hpp"

#include <cmath>
#include <queue>

#include "lib/plan/planners/calendar.hpp"

namespace artel::planning {
namespace {

/// Over the pairs of distinct workers, of the smaller of the two.
double mean_link_rate(const Model& model) {
  std::vector<double> rates;
  for (const WorkerId worker : model.crew()) rates.push_back(model.problem().workers[worker].bytes_per_second);
  std::ranges::sort(rates, std::greater{});
  double sum = 0;
  double pairs = 0;
  for (std::size_t faster = 1; faster < rates.size(); ++faster) {
    sum += rates[faster] * static_cast<double>(faster);
    pairs += static_cast<double>(faster);
  }
  return pairs == 0 ? never : sum / pairs;
}

double mean_duration(const Model& model, JobId job) {
  double sum = 0;
  for (const WorkerId host : model.hosts(job)) sum += model.duration(job, host);
  return sum / static_cast<double>(model.hosts(job).size());
}

}  // namespace

Plan plan_from_list(const Model& model, const Table<JobId, Listed>& list) {
  Table<WorkerId, Calendar> calendars(index_of(model.nowhere()) + 1);
  for (const WorkerId worker : model.crew()) {
    for (const double free_at : model.problem().workers[worker].cores_free_at)
      calendars[worker].add_core(free_at, never);
  }
  using Turn = std::pair<std::pair<double, double>, JobId>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready;
  Table<JobId, std::size_t> parents_left;
  for (const JobId job : model.jobs()) {
    parents_left.push_back(model.parents(job).size());
    if (parents_left[job] == 0) ready.emplace(list[job].turn, job);
  }

  Plan plan{.slots = Table<JobId, Slot>(model.size())};
  while (!ready.empty()) {
    const JobId job = ready.top().second;
    ready.pop();
    Slot best{.start = never, .end = never};
    const auto weigh = [&](WorkerId host) {
      const double length = model.duration(job, host);
      const double start =
          calendars[host].first_opening(model.ready_at(job, host, plan.slots), length, model.cores(job, host));
      if (start + length < best.end - instant) best = {host, start, start + length};
    };
    const auto& [turn, wish, latest_start] = list[job];
    if (wish && model.fits(job, *wish)) weigh(*wish);
    if (best.end == never || best.start > latest_start + instant) std::ranges::for_each(model.hosts(job), weigh);
    calendars[best.worker].book(best.start, model.duration(job, best.worker), model.cores(job, best.worker));
    plan.slots[job] = best;
    plan.makespan = std::max(plan.makespan, best.end);
    for (const Arc& child : model.children(job)) {
      if (--parents_left[child.job] == 0) ready.emplace(list[child.job].turn, child.job);
    }
  }
  return plan;
}

Plan plan_by_heft(const Model& model) {
  const double rate = mean_link_rate(model);
  Table<JobId, double> ranks(model.size());
  Table<JobId, Listed> list(model.size());
  for (auto job = model.in_order().rbegin(); job != model.in_order().rend(); ++job) {
    double& rank = ranks[*job];
    for (const Arc& child : model.children(*job)) {
      rank = std::max(rank, model.problem().latency + (child.bytes / rate) + ranks[child.job]);
    }
    rank += mean_duration(model, *job);
    list[*job].turn.first = -std::round(rank * 1e6);  // So that rounding errors break no ties.
  }
  return plan_from_list(model, list);
}

Plan plan_like(const Model& model, const Plan& plan) {
  Table<JobId, Listed> list;
  for (const Slot& slot : plan.slots) list.push_back({{slot.start, slot.end}, slot.worker});
  list.resize(model.size(), {{never, never}, std::nullopt});
  return plan_from_list(model, list);
}

}  // namespace artel::planning
