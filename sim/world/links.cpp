#include "sim/world/links.hpp"

namespace artel::sim {

FlowId Links::open(const Machine& from, const Machine& to, std::uint64_t bytes, std::function<void()> ended) {
  const FlowId id{++opened_};
  const auto size = static_cast<double>(bytes);
  flows_[id] = {&from, &to, std::move(ended), events_.now(), size, size};
  outgoing_[&from].insert(id);
  incoming_[&to].insert(id);
  share(outgoing_[&from]);
  share(incoming_[&to]);
  return id;
}

void Links::close(FlowId flow) {
  if (flows_.contains(flow)) remove(flow);
}

std::optional<std::uint64_t> Links::bytes_moved(FlowId flow) const {
  const auto found = flows_.find(flow);
  if (found == flows_.end()) return std::nullopt;
  return static_cast<std::uint64_t>(found->second.bytes - found->second.left_at(events_.now()));
}

void Links::sever(const Machine& machine) {
  for (std::set<FlowId>* flows : {&outgoing_[&machine], &incoming_[&machine]}) {
    while (!flows->empty()) events_.after(0s, remove(*flows->begin()));
  }
}

void Links::reshare(const Machine& machine) {
  share(outgoing_[&machine]);
  share(incoming_[&machine]);
}

std::function<void()> Links::remove(FlowId id) {
  Flow flow = std::move(flows_.extract(id).mapped());
  by_due_.erase({flow.due, id});
  outgoing_[flow.from].erase(id);
  incoming_[flow.to].erase(id);
  share(outgoing_[flow.from]);
  share(incoming_[flow.to]);
  if (observe) observe(*flow.from, *flow.to, flow.opened, flow.bytes - flow.left_at(events_.now()));
  return std::move(flow.ended);
}

void Links::share(const std::set<FlowId>& flows) {
  const Duration now = events_.now();
  for (const FlowId id : flows) {
    Flow& flow = flows_.at(id);
    const double out = std::min(flow.from->bytes_per_second, flow.from->send_limit);
    const double in = std::min(flow.to->bytes_per_second, flow.to->receive_limit);
    const double rate = std::min(out / static_cast<double>(outgoing_[flow.from].size()),
                                 in / static_cast<double>(incoming_[flow.to].size()));
    if (rate == flow.rate) continue;
    by_due_.erase({flow.due, id});
    flow.left = flow.left_at(now);
    flow.shared = now;
    flow.rate = rate;
    flow.due = now + from_seconds(std::min(flow.left / rate, 1e12));
    by_due_.emplace(flow.due, id);
  }
  set_timer();
}

void Links::set_timer() {
  if (by_due_.empty()) return;
  const Duration due = by_due_.begin()->first;
  if (!timers_.empty() && *timers_.begin() <= due) return;
  timers_.insert(due);
  events_.after(due - events_.now(), [this] { end_what_is_due(); });
}

void Links::end_what_is_due() {
  while (!by_due_.empty() && by_due_.begin()->first <= events_.now()) remove(by_due_.begin()->second)();
  timers_.erase(events_.now());
  set_timer();
}

}  // namespace artel::sim
