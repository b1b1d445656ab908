#pragma once

#include <optional>

#include "agent/community/replica.hpp"
#include "agent/node/effect_queue.hpp"

namespace artel {

/// Keeps the graph in step with the listed directories. Each member grows its own, and all come to the same.
class Growth {
 public:
  Growth(Replica& replica, EffectQueue& effects) : replica_(replica), effects_(effects) {}

  void advance();
  /// True if the view has a new graph, so that every position from before means nothing.
  bool on_grown(const GraphGrown& grown);
  std::optional<TimePoint> next_wake() const { return is_due() ? std::optional(not_before_) : std::nullopt; }

 private:
  bool is_due() const { return replica_.view.is_outgrown() && !underway_ && !replica_.flaw; }

  Replica& replica_;
  EffectQueue& effects_;
  std::optional<Contents> underway_;
  TimePoint not_before_ = replica_.clock.now;
};

}  // namespace artel
