#pragma once

#include <map>

#include "agent/community/replica.hpp"
#include "agent/node/node.hpp"

namespace artel {

/// Tells the node what this seat's runs say of its speed. A run's time may also change because the work does, so it is
/// compared with what other nodes did meanwhile.
class SpeedSampler {
 public:
  SpeedSampler(const Replica& replica, Node& node) : replica_(replica), node_(node) {}

  /// Of a whole run that had no warm process to start, before its receipt is written.
  void on_succeeded(SubtaskId subtask, Duration took);

 private:
  bool is_long_elsewhere_too(SubtaskId subtask, Duration work) const;

  const Replica& replica_;
  Node& node_;
  std::map<RuleId, Duration> quick_since_;  // The end of the first of an unbroken series of quick runs.
};

}  // namespace artel
