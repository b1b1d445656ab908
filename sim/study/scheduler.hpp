#pragma once

#include <memory>

#include "sim/study/record.hpp"
#include "sim/study/scenario.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {

/// A scenario's machines, with one way of sharing out work on them. Machines are numbered as in `Change`, and are down
/// until they are started.
class Scheduler {
 public:
  Scheduler() = default;
  virtual ~Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  virtual World& world() = 0;
  virtual Machine& machine(std::size_t number) = 0;
  virtual void start(std::size_t number) = 0;
  virtual void fail(std::size_t number) = 0;
  /// A speed or a link is no longer what it was.
  virtual void on_changed() {}
  virtual void submit(const Workload& workload) = 0;
  /// Tasks are numbered as they were submitted.
  virtual bool has_ended(std::size_t task) const = 0;
  virtual std::optional<Duration> done_at(std::size_t task) const = 0;
  /// Adds the runs, by the world's time, the reshuffles and the traffic.
  virtual void report(Record& record) = 0;
};

/// The real agents and boards.
std::unique_ptr<Scheduler> make_artel(const Scenario& scenario, std::uint64_t seed);
/// A central dispatcher: one plan for each task, and all data through the server.
std::unique_ptr<Scheduler> make_classic(const Scenario& scenario, std::uint64_t seed);
/// A central list scheduler that decides again at each event, with direct transfers that overlap computing.
std::unique_ptr<Scheduler> make_modern(const Scenario& scenario, std::uint64_t seed);

}  // namespace artel::sim
