#include "agent/community/work/speed_sampler.hpp"

#include <algorithm>

#include "agent/node/tuning.hpp"

namespace artel {

void SpeedSampler::on_succeeded(SubtaskId subtask, Duration took) {
  const Estimates& estimates = replica_.view.estimates();
  const RuleId rule = replica_.view.graph()[subtask].rule;
  const std::optional<Duration> work = estimates.benchmark(subtask);
  if (!work) return;
  const Duration usual = replica_.self().offer.time_for(*work);
  if (took > std::max(2 * usual, SpeedMeter::telling_time) && is_long_elsewhere_too(subtask, *work)) return;

  // No run of the usual length fits within a quick one, so those are taken together.
  const bool is_quick = speed_factor * took < usual;
  if (!is_quick) quick_since_.erase(rule);
  const Duration since =
      is_quick ? quick_since_.try_emplace(rule, replica_.time()).first->second : replica_.time() - took;
  node_.ran(*work, took, estimates.has_kept_pace_elsewhere(rule, replica_.me, since));
}

/// Its backup, or most of its siblings on other nodes, are taking far more than `work`. Its time then says nothing of
/// ours.
bool SpeedSampler::is_long_elsewhere_too(SubtaskId subtask, Duration work) const {
  const View& view = replica_.view;
  int majority = 0;
  for (const auto& [key, run] : view.claims().open_runs()) {
    const Member& runner = view.roster()[run.seat];
    if (run.seat == replica_.me || !runner.is_live() || view.graph()[run.subtask].rule != view.graph()[subtask].rule)
      continue;
    const bool is_long = replica_.time() - run.since > 2 * runner.offer.time_for(work);
    if (is_long && run.subtask == subtask) return true;
    majority += is_long ? 1 : -1;
  }
  return majority > 0;
}

}  // namespace artel
