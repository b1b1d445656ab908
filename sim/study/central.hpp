#pragma once

#include <deque>

#include "lib/graph/graph.hpp"
#include "sim/study/scheduler.hpp"

namespace artel::sim {

/// What the two baselines have in common: a server that directs workers. Its word takes no time, it knows each speed
/// and link as it changes, and it forgets nothing in a crash. Like Artel, it knows only the estimates of work, and
/// notices a failed node once its patience is over. Checkpoints cost it nothing, and are never lost.
class Central : public Scheduler {
 public:
  Central(const Scenario& scenario, std::uint64_t seed);

  World& world() override { return world_; }
  Machine& machine(std::size_t number) override { return machines_[number]; }
  void start(std::size_t number) override;
  void fail(std::size_t number) override;
  void submit(const Workload& workload) override;
  bool has_ended(std::size_t task) const override { return jobs_[task].is_done(); }
  std::optional<Duration> done_at(std::size_t task) const override { return jobs_[task].done_at; }
  void report(Record& record) override;

 protected:
  struct Step {
    std::vector<FileId> inputs;
    std::vector<SubtaskId> after;  // Commands.
    std::vector<SubtaskId> children;
    double estimate = 0;                      // Seconds at speed 1.
    double rank = 0;                          // The same, for the longest path from its start on.
    std::size_t place = 0;                    // In its job's `order`.
    std::optional<std::size_t> last_success;  // Among the runs.
    std::uint32_t stages_saved = 0;
  };
  struct Job {
    Job(std::size_t number, const Workload& workload, Duration now);
    bool is_done() const { return done_at.has_value(); }
    bool has_run(std::span<const SubtaskId> subtasks) const;

    std::size_t number;
    const Workload& workload;
    Graph graph;
    Duration due;
    Table<SubtaskId, Step> steps;
    std::vector<SubtaskId> order;                     // The commands by upward rank, so each after its parents.
    Table<FileId, std::vector<std::size_t>> holders;  // The server may be one.
    std::size_t unrun = 0;
    std::size_t undelivered = 0;
    std::optional<Duration> done_at;
  };
  struct Worker {
    Resources resources;
    Resources free;
    bool trusted = false;  // The server takes it to be up.
  };

  /// Called only while the server is up.
  virtual void decide() = 0;
  virtual void on_submitted(Job& job) = 0;
  /// All that it had in hand has stopped.
  virtual void on_lost(std::size_t node) = 0;
  virtual void on_returned() {}

  void advance();
  std::size_t server() const { return workers_.size(); }
  static bool holds(const Job& job, FileId file, std::size_t machine);
  void reserve(std::size_t node, const Resources& needs);
  void release(std::size_t node, const Resources& needs);
  /// Its outputs are on the node by the time of `ended`. No callback outlives a crash of its node.
  void run(std::size_t node, Job& job, SubtaskId subtask, std::function<void()> ended);
  /// `ended` comes a heartbeat late if the file did not arrive.
  void copy(std::size_t node, Exchange::Direction direction, std::size_t other, Job& job, FileId file,
            std::function<void(bool arrived)> ended);

  /// The machines run no program of their own.
  struct Computer final : Machine {
    using Machine::come_up;
    using Machine::Machine;
    void on_received(Received /*received*/) override {}
  };

  World world_;
  std::deque<Computer> machines_;
  std::vector<Worker> workers_;
  std::deque<Job> jobs_;
  std::size_t reshuffles_ = 0;

 private:
  struct Run {
    const Job* job = nullptr;
    SubtaskId subtask{};
    Record::Spell spell;
    Duration saved_until{};
    bool is_redone = false;  // Its subtask succeeded, and has since begun again.
  };

  void work_on_stage(std::size_t run, Job& job, std::function<void()> ended);
  void store(Job& job, FileId file, std::size_t machine);
  void note_if_done(Job& job) const;
  void lose(std::size_t node);

  std::vector<Run> runs_;
  std::uint64_t copies_begun_ = 0;
};

}  // namespace artel::sim
