#include "agent/community/growth.hpp"

namespace artel {
namespace {

/// Growing takes time in proportion to the whole graph. This pause keeps it to a small share of an agent's time,
/// however many directories there are.
constexpr Duration pause_per_subtask = 50us;

}  // namespace

void Growth::advance() {
  if (!is_due() || replica_.clock.now < not_before_) return;
  underway_ = replica_.view.contents();
  effects_.emit(GrowGraph{replica_.me, replica_.view.posted_graph(), *underway_});
}

bool Growth::on_grown(const GraphGrown& grown) {
  if (grown.seat != replica_.me) return false;
  Contents contents = *std::exchange(underway_, std::nullopt);
  if (!grown.graph) {
    replica_.flaw = grown.problem;
    return false;
  }
  replica_.view.regrow(grown.graph, std::move(contents));
  not_before_ = replica_.clock.now + (pause_per_subtask * grown.graph->size());
  return true;
}

}  // namespace artel
