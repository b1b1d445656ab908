#include <algorithm>
#include <ranges>

#include "lib/wire/codec.hpp"
#include "sim/study/scheduler.hpp"
#include "sim/world/cluster.hpp"

namespace artel::sim {
namespace {

class ArtelPool final : public Scheduler {
 public:
  ArtelPool(const Scenario& scenario, std::uint64_t seed) : cluster_(seed, scenario.boards.size()) {
    // The boards have started on the default timing.
    cluster_.world.timing = scenario.timing;
    for (BoardMachine& board : cluster_.boards) board.crash(false);
    for (const Host& node : scenario.nodes) {
      AgentMachine& agent = cluster_.add_agent(node.resources);
      agent.stated_speed = node.speed;
      node_named_[agent.name] = cluster_.agents.size() - 1;
    }
    cluster_.world.network.filter = [this](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
      ++traffic_.messages;
      traffic_.bytes += encode(message).size();
      return true;
    };
  }

  World& world() override { return cluster_.world; }

  Machine& machine(std::size_t number) override {
    if (number < cluster_.agents.size()) return cluster_.agents[number];
    return cluster_.boards[number - cluster_.agents.size()];
  }

  void start(std::size_t number) override {
    const std::size_t nodes = cluster_.agents.size();
    number < nodes ? cluster_.agents[number].start() : cluster_.boards[number - nodes].start();
  }

  void fail(std::size_t number) override {
    cluster_.note_fault();
    machine(number).disk.unsynced.clear();  // The baselines' disks lose nothing either.
    machine(number).crash(true);
  }

  void submit(const Workload& workload) override { tasks_.push_back(cluster_.user.submit(workload)); }
  bool has_ended(std::size_t task) const override { return cluster_.ledger(tasks_[task]).ending.has_value(); }

  std::optional<Duration> done_at(std::size_t task) const override {
    const Ledger& ledger = cluster_.ledger(tasks_[task]);
    return ledger.ending && ledger.ending->state == TaskStatus::done ? std::optional(ledger.ended) : std::nullopt;
  }

  void report(Record& record) override {
    record.traffic = traffic_;
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      report_runs(cluster_.ledger(tasks_[task]), done_at(task).has_value(), record);
      EventLog event_log = cluster_.ledger(tasks_[task]).event_log();
      for (BoardMachine& board : cluster_.boards) event_log.read(board.journals(tasks_[task]));
      record.reshuffles += event_log.progress({}, true).reshuffles;
    }
  }

 private:
  void report_runs(const Ledger& ledger, bool done, Record& record) const {
    for (const SubtaskId subtask : ledger.runs.ids()) {
      const std::vector<const RunRecord*> successes = ledger.successes(subtask);
      std::uint32_t stages_to_find = 0;  // That the run which counts went on from.
      for (const RunRecord& run : std::views::reverse(ledger.runs[subtask])) {
        const Record::Spell spell{node_named_.at(run.agent), run.started,
                                  run.ended.value_or(cluster_.world.events.now()), ledger.whole->needs(subtask).cores};
        const bool counts = done && !successes.empty() && &run == successes.back();
        const bool has_saved =
            run.first_stage < stages_to_find && stages_to_find - run.first_stage <= run.saved_at.size();
        record.add_run(spell,
                       counts ? spell.until : (has_saved ? run.saved_at[stages_to_find - run.first_stage - 1] : 0s));
        if (counts || has_saved) stages_to_find = run.first_stage;
      }
    }
  }

  Cluster cluster_;
  std::map<std::string, std::size_t> node_named_;
  std::vector<TaskId> tasks_;
  Record::Traffic traffic_;
};

}  // namespace

std::unique_ptr<Scheduler> make_artel(const Scenario& scenario, std::uint64_t seed) {
  return std::make_unique<ArtelPool>(scenario, seed);
}

}  // namespace artel::sim
