#include "lib/plan/planners/sequence.hpp"

#include <bit>

namespace artel::planning {
namespace {

constexpr std::size_t stride_min = 4;
constexpr std::size_t insertion_sort_max = 10'000;
/// What a job costs to place, against one of its edges.
constexpr std::uint64_t steps_per_job = 3;

}  // namespace

Sequence::Sequence(const Model& model, const Plan& plan)
    : model_(model),
      tails_(model.size()),
      core_from_(model.size()),
      slots_(plan.slots),
      order_(model.in_order()),
      positions_(model.size()),
      cores_(model),
      stride_(std::max(stride_min, cores_.all().size() / 2)),
      saved_cores_(cores_.all().begin(), cores_.all().end()) {
  std::ranges::stable_sort(order_, {}, [&](JobId job) { return std::pair(slots_[job].start, slots_[job].end); });
  saved_ends_.resize((model.size() / stride_) + 1);
  saved_cores_.resize(saved_ends_.size() * cores_.all().size());
  changed_until_ = model.size();
  forecast(never);
  keep();
}

std::pair<std::size_t, std::size_t> Sequence::leeway(JobId job) {
  std::size_t first = 0;
  std::size_t last = order_.size() - 1;
  for (const Arc& parent : model_.parents(job)) first = std::max(first, positions_[parent.job] + 1);
  for (const Arc& child : model_.children(job)) last = std::min(last, positions_[child.job] - 1);
  steps_ += model_.parents(job).size() + model_.children(job).size();
  return {first, last};
}

void Sequence::touch(std::size_t position) {
  changed_from_ = std::min(changed_from_, position);
  changed_until_ = std::max(changed_until_, position + 1);
}

void Sequence::put(JobId job, std::size_t position) {
  order_[position] = job;
  positions_[job] = position;
  touch(position);
}

void Sequence::assign(JobId job, WorkerId worker) {
  if (worker == slots_[job].worker || !model_.fits(job, worker)) return;
  slots_[job].worker = worker;
  touch(positions_[job]);
}

void Sequence::shift(JobId job, std::size_t position) {
  std::size_t at = positions_[job];
  if (at == position) return;
  for (; at < position; ++at) put(order_[at + 1], at);
  for (; at > position; --at) put(order_[at - 1], at);
  put(job, position);
}

void Sequence::trade_positions(JobId one, JobId other) {
  const std::size_t position = positions_[one];
  put(one, positions_[other]);
  put(other, position);
}

/// Sets the cores as they are before the first change, and returns the latest end until then.
double Sequence::rewind() {
  const std::size_t saved = changed_from_ / stride_;
  const std::span<Cores::Core> cores = cores_.all();
  std::ranges::copy(std::span(saved_cores_).subspan(saved * cores.size(), cores.size()), cores.begin());
  double end = saved_ends_[saved];
  for (std::size_t position = saved * stride_; position < changed_from_; ++position) {
    const JobId job = order_[position];
    cores_.occupy(job, slots_[job], model_.cores(job, slots_[job].worker));
    end = std::max(end, slots_[job].end);
  }
  steps_ += stride_;
  return end;
}

double Sequence::forecast(double limit) {
  steps_ += 10 * steps_per_job;
  if (changed_from_ >= changed_until_) return never;
  double makespan = rewind();
  for (timed_until_ = changed_from_; timed_until_ < order_.size();) {
    const JobId job = order_[timed_until_++];
    Slot& slot = slots_[job];
    const std::uint32_t cores = model_.cores(job, slot.worker);
    slot.start = std::max(model_.ready_at(job, slot.worker, slots_), cores_.free_at(slot.worker, cores));
    slot.end = slot.start + model_.duration(job, slot.worker);
    steps_ += steps_per_job + model_.parents(job).size();
    // Past the last change, the same jobs wait for this one as before.
    const bool has_same_tail = timed_until_ > changed_until_;
    if ((has_same_tail ? slot.start + tails_[job] : slot.end + model_.least_after(job)) > limit) return never;
    cores_.occupy(job, slot, cores);
    makespan = std::max(makespan, slot.end);
  }
  return makespan;
}

void Sequence::drop() {
  for (std::size_t position = changed_from_; position < std::max(changed_until_, timed_until_); ++position) {
    const JobId job = kept_order_[position];
    order_[position] = job;
    positions_[job] = position;
    slots_[job] = kept_.slots[job];
    ++steps_;
  }
  changed_from_ = order_.size();
  changed_until_ = timed_until_ = 0;
}

void Sequence::keep() {
  sort_by_start();
  replay();
  find_tails();
  kept_.slots = slots_;
  kept_order_ = order_;
  changed_from_ = order_.size();
  changed_until_ = timed_until_ = 0;
}

/// So that jobs near in the order are near in time. Few are out of place, which suits an insertion sort.
void Sequence::sort_by_start() {
  if (order_.size() > insertion_sort_max) {
    std::ranges::stable_sort(order_, {}, [&](JobId job) { return slots_[job].start; });
    steps_ += order_.size() * std::bit_width(order_.size());
    return;
  }
  for (std::size_t next = 1; next < order_.size(); ++next) {
    const JobId job = order_[next];
    std::size_t at = next;
    for (; at > 0 && slots_[order_[at - 1]].start > slots_[job].start; --at) order_[at] = order_[at - 1];
    order_[at] = job;
    steps_ += 1 + (next - at);
  }
}

void Sequence::replay() {
  const std::span<Cores::Core> cores = cores_.all();
  std::ranges::copy(std::span(saved_cores_).first(cores.size()), cores.begin());
  kept_.makespan = 0;
  for (std::size_t saved = 0; saved < saved_ends_.size(); ++saved) {
    std::ranges::copy(cores, std::span(saved_cores_).subspan(saved * cores.size()).begin());
    saved_ends_[saved] = kept_.makespan;
    const std::size_t until = std::min(order_.size(), (saved + 1) * stride_);
    for (std::size_t position = saved * stride_; position < until; ++position) {
      const JobId job = order_[position];
      positions_[job] = position;
      core_from_[job] = cores_.occupy(job, slots_[job], model_.cores(job, slots_[job].worker));
      kept_.makespan = std::max(kept_.makespan, slots_[job].end);
    }
  }
  steps_ += steps_per_job * order_.size();
}

void Sequence::find_tails() {
  std::ranges::fill(tails_, 0);
  critical_.clear();
  for (auto job = order_.rbegin(); job != order_.rend(); ++job) {
    const Slot& slot = slots_[*job];
    double tail = tails_[*job];
    for (const Arc& child : model_.children(*job)) {
      tail = std::max(tail, model_.transfer(child.bytes, slot.worker, slots_[child.job].worker) + tails_[child.job]);
    }
    if (slot.end + tail >= kept_.makespan * (1 - instant)) critical_.push_back(*job);
    tails_[*job] = tail + (slot.end - slot.start);
    if (const JobId before = core_from_[*job]; before != no_job)
      tails_[before] = std::max(tails_[before], tails_[*job]);
    steps_ += steps_per_job + model_.children(*job).size();
  }
}

}  // namespace artel::planning
