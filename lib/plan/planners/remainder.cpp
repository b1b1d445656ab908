#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "lib/plan/planners/problem.hpp"

namespace artel::planning {
namespace {

/// A plan knows only cores, so memory and the like count as the cores that they would leave idle. That is too cautious
/// where other work fits beside. If just one kind of subtask has such needs, and one worker fits it, chains can say it
/// exactly. This gives those needs, and how many fit at once.
std::optional<std::pair<Resources, std::uint32_t>> sole_bottleneck(const Graph& graph, const Situation& situation) {
  if (std::ranges::any_of(graph.task().rules, &Rule::needs_vary)) return std::nullopt;
  std::set<Resources> kinds;
  for (const Rule& rule : graph.task().rules) kinds.insert(rule.needs);
  const bool has_other_work = kinds.size() > 1;
  std::erase_if(kinds, [](const Resources& needs) { return !needs.is_more_than_cores(); });
  if (!has_other_work || kinds.size() != 1) return std::nullopt;
  const Resources& needs = *kinds.begin();
  const auto fits = [&needs](const Offer& offer) { return satisfies(offer.resources, needs); };
  if (std::ranges::count_if(situation.workers, fits) != 1) return std::nullopt;
  const Resources& offer = std::ranges::find_if(situation.workers, fits)->resources;
  if (cores_taken(needs, offer) == needs.cores) return std::nullopt;
  return std::pair(needs, slots_for(needs, offer));
}

class RemainderBuilder {
 public:
  RemainderBuilder(const Graph& graph, const Situation& situation)
      : graph_(graph), situation_(situation), is_stuck_(graph.size()) {
    problem_.latency = to_seconds(hop_latency);
    for (const Offer& offer : situation.workers) {
      problem_.workers.add({offer.speed, offer.bytes_per_second, std::vector<double>(offer.resources.cores)});
    }
    for (const Situation::Running& run : situation.running) {
      if (is_chained(run.subtask)) chained_.push_back(run.subtask);
      if (graph.task().rule_of(run.subtask).at_most) limited_[graph[run.subtask].rule].push_back(run.subtask);
      running_.emplace(run.subtask, &run);
      std::vector<double>& cores = problem_.workers[run.worker].cores_free_at;
      std::ranges::sort(cores);
      std::fill_n(cores.begin(), cores_of(run.subtask, run.worker), to_seconds(run.remaining));
    }
  }

  Remainder build() {
    for (const SubtaskId subtask : graph_.subtasks()) {
      if (graph_.is_junction(subtask)) {
        add_junction(subtask);
      } else if (!graph_.is_command(subtask)) {
        is_stuck_[subtask] = true;
      } else if (situation_.work[subtask] > 0s && !running_.contains(subtask)) {
        add_command(subtask);
      }
    }
    return std::move(remainder_);
  }

 private:
  bool is_chained(SubtaskId subtask) const { return bottleneck_ && graph_.needs(subtask) == bottleneck_->first; }

  std::uint32_t cores_of(SubtaskId subtask, WorkerId worker) const {
    const Resources& needs = graph_.needs(subtask);
    const Resources& offer = situation_.workers[worker].resources;
    return is_chained(subtask) ? std::min(needs.cores, offer.cores) : cores_taken(needs, offer);
  }

  void add_junction(SubtaskId subtask) {
    is_stuck_[subtask] = waits_on_stuck(subtask);
    if (is_stuck_[subtask]) return;
    for (const FileId input : graph_[subtask].inputs) junction_bytes_[subtask] += situation_.file(input).bytes;
  }

  void add_command(SubtaskId subtask) {
    const std::optional<KindId> kind = waits_on_stuck(subtask) ? std::nullopt : kind_of(subtask);
    is_stuck_[subtask] = !kind;
    if (!kind) return;
    // A junction counts only once something waits for it.
    for (const SubtaskId parent : graph_[subtask].after) {
      if (graph_.is_junction(parent) && !jobs_.contains(parent)) add(parent, {.is_junction = true});
    }
    add(subtask, {.work = to_seconds(situation_.work[subtask]), .kind = kind});
  }

  void add(SubtaskId subtask, Job job) {
    std::map<JobId, std::uint64_t> bytes_from;
    const auto waits_for = [&](SubtaskId parent, std::uint64_t bytes) {
      if (const auto planned = jobs_.find(parent); planned != jobs_.end()) {
        bytes_from[planned->second] += bytes;
      } else if (const auto run = running_.find(parent); run != running_.end()) {
        job.existing_inputs.push_back({{run->second->worker}, bytes, to_seconds(run->second->remaining)});
      } else {
        return false;
      }
      return true;
    };
    for (const FileId input : graph_[subtask].inputs) {
      Situation::FileFacts facts = situation_.file(input);
      const std::optional<SubtaskId>& maker = graph_.task().files[input].maker;
      if (!maker || !waits_for(*maker, facts.bytes))
        job.existing_inputs.push_back({std::move(facts.holders), facts.bytes});
    }
    for (const SubtaskId parent : graph_[subtask].after) {
      waits_for(parent, graph_.is_junction(parent) ? junction_bytes_[parent] : 0);
    }
    // Runs of which only so many may go at once form so many chains.
    const auto join = [&](std::vector<SubtaskId>& earlier, std::size_t chains) {
      if (earlier.size() >= chains) waits_for(earlier[earlier.size() - chains], 0);
      earlier.push_back(subtask);
    };
    const Rule& rule = graph_.task().rule_of(subtask);
    if (!job.is_junction && rule.at_most) join(limited_[graph_[subtask].rule], *rule.at_most);
    if (!job.is_junction && is_chained(subtask)) join(chained_, bottleneck_->second);
    for (const auto& [parent, bytes] : bytes_from) job.parents.push_back({parent, bytes});
    jobs_[subtask] = problem_.jobs.add(std::move(job));
    remainder_.subtasks.add(subtask);
  }

  bool waits_on_stuck(SubtaskId subtask) const {
    bool waits = false;
    graph_.for_each_parent(subtask, [&](SubtaskId parent) { waits = waits || is_stuck_[parent]; });
    return waits;
  }

  /// None if no worker fits.
  std::optional<KindId> kind_of(SubtaskId subtask) {
    std::vector<std::uint32_t> cores;
    for (const WorkerId worker : situation_.workers.ids()) {
      const bool fits = situation_.fits(worker, subtask);
      cores.push_back(fits ? cores_of(subtask, worker) : 0);
    }
    if (std::ranges::all_of(cores, std::logical_not{})) return std::nullopt;
    const auto [kind, is_new] = kinds_.try_emplace(cores, static_cast<KindId>(kinds_.size()));
    if (is_new) {
      problem_.kinds.emplace_back();
      for (const std::uint32_t taken : cores) problem_.kinds.back().add({taken});
    }
    return kind->second;
  }

  const Graph& graph_;
  const Situation& situation_;
  Remainder remainder_;
  Problem& problem_ = remainder_.problem;
  Table<SubtaskId, bool> is_stuck_;
  std::unordered_map<SubtaskId, const Situation::Running*> running_;
  std::unordered_map<SubtaskId, JobId> jobs_;
  std::unordered_map<SubtaskId, std::uint64_t> junction_bytes_;
  std::unordered_map<RuleId, std::vector<SubtaskId>> limited_;
  std::optional<std::pair<Resources, std::uint32_t>> bottleneck_ = sole_bottleneck(graph_, situation_);
  std::vector<SubtaskId> chained_;
  std::map<std::vector<std::uint32_t>, KindId> kinds_;
};

}  // namespace

Remainder remainder_of(const Graph& graph, const Situation& situation) {
  return RemainderBuilder(graph, situation).build();
}

Table<WorkerId, std::vector<SubtaskId>> lanes_of(const Remainder& remainder, const Plan& plan) {
  std::vector<JobId> jobs;
  for (const JobId job : remainder.problem.jobs.ids()) {
    if (!remainder.problem.jobs[job].is_junction) jobs.push_back(job);
  }
  std::ranges::stable_sort(jobs, {}, [&](JobId job) { return plan.slots[job].start; });
  Table<WorkerId, std::vector<SubtaskId>> lanes(remainder.problem.workers.size());
  for (const JobId job : jobs) lanes[plan.slots[job].worker].push_back(remainder.subtasks[job]);
  return lanes;
}

}  // namespace artel::planning
