#pragma once

#include <functional>
#include <map>
#include <set>

#include "sim/world/machine.hpp"

namespace artel::sim {

enum class FlowId : std::uint64_t {};

/// Each machine has one link. The files that cross it in one direction have
/// equal shares, and a file moves at the smaller of its shares at its two ends.
class Links {
 public:
  explicit Links(EventQueue& events) : events_(events) {}

  FlowId open(const Machine& from, const Machine& to, std::uint64_t bytes, std::function<void()> ended);
  /// Its `ended` is not called.
  void close(FlowId flow);
  /// Ends the machine's flows.
  void sever(const Machine& machine);
  /// To be called when the machine's rate has changed.
  void reshare(const Machine& machine);
  /// None once it has ended.
  std::optional<std::uint64_t> bytes_moved(FlowId flow) const;
  bool are_idle() const { return flows_.empty(); }

  /// Sees each flow as it ends, whole or not.
  std::function<void(const Machine& from, const Machine& to, Duration since, double bytes)> observe;

 private:
  struct Flow {
    const Machine* from = nullptr;
    const Machine* to = nullptr;
    std::function<void()> ended;
    Duration opened{};
    double bytes = 0;
    double left = 0;  // At `shared`.
    Duration shared{};
    double rate = 0;
    Duration due{};

    double left_at(Duration now) const { return std::max(left - (rate * to_seconds(now - shared)), 0.0); }
  };

  std::function<void()> remove(FlowId id);
  void share(const std::set<FlowId>& flows);
  void set_timer();
  void end_what_is_due();

  EventQueue& events_;
  std::map<FlowId, Flow> flows_;
  std::map<const Machine*, std::set<FlowId>> outgoing_;
  std::map<const Machine*, std::set<FlowId>> incoming_;
  std::set<std::pair<Duration, FlowId>> by_due_;
  std::set<Duration> timers_;
  std::uint64_t opened_ = 0;
};

}  // namespace artel::sim
