#include <algorithm>

#include "sim/study/central.hpp"

namespace artel::sim {
namespace {

/// Plans a task once, as it arrives: by upward rank, each subtask where it should end soonest. A worker keeps to its
/// lane, and a core downloads, computes and uploads in turn. Only a failed node's lane is planned again.
class Classic final : public Central {
 public:
  Classic(const Scenario& scenario, std::uint64_t seed)
      : Central(scenario, seed), lanes_(workers_.size()), in_hand_(workers_.size()) {}

 private:
  /// A job, and a place in its order. Every lane is in this one order, so no two can wait on each other.
  using Item = std::pair<std::size_t, std::size_t>;

  void on_submitted(Job& job) override {
    for (std::size_t place = 0; place < job.order.size(); ++place) unplanned_.emplace(job.number, place);
    plan_due_ = true;
  }

  void on_lost(std::size_t node) override {
    unplanned_.merge(lanes_[node]);
    unplanned_.merge(in_hand_[node]);
    plan_due_ = true;
  }

  void on_returned() override { plan_due_ = true; }

  void decide() override {
    if (std::exchange(plan_due_, false) && !unplanned_.empty()) plan();
    for (std::size_t node = 0; node < workers_.size(); ++node) {
      while (machines_[node].is_up() && !lanes_[node].empty() && may_begin(node, *lanes_[node].begin())) begin(node);
    }
  }

  SubtaskId subtask_of(Item item) const { return jobs_[item.first].order[item.second]; }
  const Resources& needs_of(Item item) const { return jobs_[item.first].graph.needs(subtask_of(item)); }

  double seconds_for(std::size_t node, Item item) const {
    const Job& job = jobs_[item.first];
    const SubtaskId subtask = subtask_of(item);
    std::uint64_t bytes = 0;
    for (const FileId file : job.steps[subtask].inputs) bytes += job.workload.bytes_of(file);
    for (const FileId file : job.graph[subtask].outputs) bytes += job.workload.bytes_of(file);
    const double rate = std::min(machines_[node].bytes_per_second, machines_[server()].bytes_per_second);
    return (static_cast<double>(bytes) / rate) + (job.steps[subtask].estimate / machines_[node].speed);
  }

  /// For each core, in how many seconds it will be through with its lane.
  std::vector<std::multiset<double>> backlogs() const {
    std::vector<std::multiset<double>> cores(workers_.size());
    for (std::size_t node = 0; node < workers_.size(); ++node) {
      double seconds = 0;
      for (const Item& item : lanes_[node]) seconds += seconds_for(node, item) * needs_of(item).cores;
      for (const Item& item : in_hand_[node]) seconds += seconds_for(node, item) * needs_of(item).cores / 2;
      const std::uint32_t count = workers_[node].resources.cores;
      while (cores[node].size() < count) cores[node].insert(seconds / count);
    }
    return cores;
  }

  void plan() {
    std::vector<std::multiset<double>> cores = backlogs();
    std::map<Item, double> ready_in;
    for (const Item& item : std::exchange(unplanned_, {})) {
      const Resources& needs = needs_of(item);
      std::optional<std::pair<double, std::size_t>> best;
      for (std::size_t node = 0; node < workers_.size(); ++node) {
        if (!workers_[node].trusted || !satisfies(workers_[node].resources, needs)) continue;
        const double start = std::max(*std::next(cores[node].begin(), needs.cores - 1), ready_in[item]);
        const std::pair offer{start + seconds_for(node, item), node};
        best = std::min(best.value_or(offer), offer);
      }
      if (!best) {
        unplanned_.insert(item);
        continue;
      }
      const auto [end, node] = *best;
      lanes_[node].insert(item);
      cores[node].erase(cores[node].begin(), std::next(cores[node].begin(), needs.cores));
      while (cores[node].size() < workers_[node].resources.cores) cores[node].insert(end);
      const Job& job = jobs_[item.first];
      for (const SubtaskId child : job.steps[subtask_of(item)].children) {
        double& ready = ready_in[{item.first, job.steps[child].place}];
        ready = std::max(ready, end);
      }
    }
  }

  bool may_begin(std::size_t node, Item item) const {
    const Job& job = jobs_[item.first];
    const Step& step = job.steps[subtask_of(item)];
    return satisfies(workers_[node].free, needs_of(item)) &&
           std::ranges::all_of(step.inputs, [&](FileId input) { return holds(job, input, server()); }) &&
           job.has_run(step.after);
  }

  void begin(std::size_t node) {
    const Item item = lanes_[node].extract(lanes_[node].begin()).value();
    in_hand_[node].insert(item);
    reserve(node, needs_of(item));
    Job& job = jobs_[item.first];
    const SubtaskId subtask = subtask_of(item);
    const auto finish = [this, node, item] {
      in_hand_[node].erase(item);
      release(node, needs_of(item));
      advance();
    };
    const auto upload = [this, node, &job, subtask, finish] {
      move_all(node, Exchange::Direction::out, job, job.graph[subtask].outputs, finish);
    };
    move_all(node, Exchange::Direction::in, job, job.steps[subtask].inputs,
             [this, node, &job, subtask, upload] { run(node, job, subtask, upload); });
  }

  /// One after another, but for those that are already there.
  void move_all(std::size_t node, Exchange::Direction direction, Job& job, std::span<const FileId> files,
                const std::function<void()>& then) {
    const std::size_t destination = direction == Exchange::Direction::in ? node : server();
    while (!files.empty() && holds(job, files.front(), destination)) files = files.subspan(1);
    if (files.empty()) return then();
    copy(node, direction, server(), job, files.front(),
         [this, node, direction, &job, files, then](bool /*arrived*/) { move_all(node, direction, job, files, then); });
  }

  std::vector<std::set<Item>> lanes_;
  std::vector<std::set<Item>> in_hand_;
  std::set<Item> unplanned_;
  bool plan_due_ = false;
};

}  // namespace

std::unique_ptr<Scheduler> make_classic(const Scenario& scenario, std::uint64_t seed) {
  return std::make_unique<Classic>(scenario, seed);
}

}  // namespace artel::sim
