#include <algorithm>
#include <map>
#include <unordered_map>

#include "lib/plan/planners/problem.hpp"

namespace artel::planning {
namespace {

class RemainderBuilder {
 public:
  RemainderBuilder(const Graph& graph, const Situation& situation)
      : graph_(graph), situation_(situation), is_stuck_(graph.size()) {
    problem_.latency = to_seconds(hop_latency);
    for (const Offer& offer : situation.workers) {
      problem_.workers.add({offer.speed, offer.bytes_per_second, std::vector<double>(offer.resources.cores)});
    }
    for (const Situation::Running& run : situation.running) {
      running_.emplace(run.subtask, &run);
      std::vector<double>& cores = problem_.workers[run.worker].cores_free_at;
      std::ranges::sort(cores);
      std::fill_n(cores.begin(), cores_taken(graph.needs(run.subtask), situation.workers[run.worker].resources),
                  to_seconds(run.remaining));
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
      cores.push_back(fits ? cores_taken(graph_.needs(subtask), situation_.workers[worker].resources) : 0);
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
