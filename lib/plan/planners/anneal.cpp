#include <bit>
#include <cmath>

#include "lib/base/random.hpp"
#include "lib/plan/planners/search.hpp"
#include "lib/plan/planners/sequence.hpp"

namespace artel::planning {
namespace {

// Temperatures, in makespans per job. Quality changes little within a factor of four of either.
constexpr double hottest = 0.7;
constexpr double coldest = 0.01;
constexpr std::uint64_t temperatures = 64;
/// Each heats the best plan so far, which gets out of more dead ends than one long cooling.
constexpr std::uint64_t coolings = 4;
/// Only a critical job's move can help at once, but the others make room for it.
constexpr double critical_share = 0.6;

/// Makes one random change to a sequence.
class Mover {
 public:
  Mover(const Model& model, Sequence& sequence, Random& random) : model_(model), sequence_(sequence), random_(random) {}

  void change() {
    const JobId job =
        random_.chance(critical_share) ? any_of(sequence_.critical()) : sequence_.at(below(model_.size()));
    const double draw = random_.fraction();
    if (draw < 0.35) {
      move(job);
    } else if (draw < 0.75) {
      trade(job);
    } else if (draw < 0.9) {
      trade_stretches(job);
    } else {
      move_with_kin(job);
    }
  }

 private:
  void move(JobId job) {
    sequence_.assign(job, another_worker(job));
    if (random_.chance(0.3)) return;
    const auto [first, last] = sequence_.leeway(job);
    sequence_.shift(job, near(sequence_.position_of(job), first, last));
  }

  void trade(JobId job) {
    const auto [first, last] = sequence_.leeway(job);
    const std::size_t position = sequence_.position_of(job);
    const JobId other = sequence_.at(near(position, first, last));
    const WorkerId worker = sequence_.worker_of(job);
    sequence_.assign(job, sequence_.worker_of(other));
    sequence_.assign(other, worker);
    const auto [other_first, other_last] = sequence_.leeway(other);
    if (other != job && other_first <= position && position <= other_last) sequence_.trade_positions(job, other);
  }

  /// Two workers trade all that they do for a while, so jobs that share data stay together.
  void trade_stretches(JobId job) {
    const WorkerId one = sequence_.worker_of(job);
    const WorkerId other = another_worker(job);
    const std::size_t position = sequence_.position_of(job);
    const std::size_t last = near(position, position, model_.size() - 1);
    for (std::size_t at = near(position, 0, position); at <= last; ++at) {
      const WorkerId worker = sequence_.worker_of(sequence_.at(at));
      if (worker == one || worker == other) sequence_.assign(sequence_.at(at), worker == one ? other : one);
    }
  }

  /// Alone, each of them would pay for a transfer.
  void move_with_kin(JobId job) {
    const WorkerId from = sequence_.worker_of(job);
    const WorkerId to = another_worker(job);
    sequence_.assign(job, to);
    for (int tries = 0; tries < 4; ++tries) {
      const JobId kin = any_kin(job);
      if (sequence_.worker_of(kin) != from) continue;
      sequence_.assign(kin, to);
      if (random_.chance(0.5)) job = kin;
    }
  }

  WorkerId another_worker(JobId job) {
    return random_.chance(0.3) ? sequence_.worker_of(any_kin(job)) : any_of(model_.hosts(job));
  }

  JobId any_kin(JobId job) {
    const std::vector<Arc>& parents = model_.parents(job);
    const std::vector<Arc>& children = model_.children(job);
    if (parents.empty() && children.empty()) return job;
    const std::size_t kin = below(parents.size() + children.size());
    return kin < parents.size() ? parents[kin].job : children[kin - parents.size()].job;
  }

  /// Near positions are likelier, and cheaper to forecast.
  std::size_t near(std::size_t position, std::size_t first, std::size_t last) {
    const std::size_t reach = std::size_t{4} << below(std::bit_width(last - first) + 1U);
    first = std::max(first, position - std::min(position, reach));
    return first + below(std::min(last, position + reach) - first + 1);
  }

  template <class Id>
  Id any_of(const std::vector<Id>& ids) {
    return ids[below(ids.size())];
  }

  /// Without a division.
  std::size_t below(std::size_t bound) { return ((random_.next() >> 32U) * bound) >> 32U; }

  const Model& model_;
  Sequence& sequence_;
  Random& random_;
};

Plan cool(const Model& model, Plan best, const Effort& effort, Random& random) {
  const double unit = best.makespan / static_cast<double>(model.size());
  Sequence sequence(model, best);
  Mover mover(model, sequence, random);
  for (std::uint64_t stage = 1; stage <= temperatures; ++stage) {
    const double temperature = unit * hottest * std::pow(coldest / hottest, static_cast<double>(stage) / temperatures);
    while (sequence.steps() < effort.steps / temperatures * stage && best.makespan > effort.good_enough) {
      mover.change();
      // Drawing the limit first lets a forecast give up early.
      const double limit = sequence.plan().makespan - (temperature * std::log(1 - random.fraction()));
      if (sequence.forecast(limit) > limit) {
        sequence.drop();
        continue;
      }
      sequence.keep();
      if (sequence.plan().makespan < best.makespan - instant) best = sequence.plan();
    }
  }
  return best;
}

}  // namespace

Plan anneal(const Model& model, const Plan& start, const Effort& effort, std::uint64_t seed) {
  Random random(seed);
  Plan best = start;
  for (std::uint64_t round = 0; round < coolings && best.makespan > effort.good_enough; ++round) {
    best = cool(model, std::move(best), {effort.steps / coolings, effort.good_enough}, random);
  }
  return best;
}

}  // namespace artel::planning
