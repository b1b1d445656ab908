#include "lib/task/import/ancestry.hpp"

#include <utility>

namespace artel::task_file {

Ancestry::Ancestry(const Dag& dag) : dag_(dag), ranks_(dag.nodes.size()), marks_(dag.nodes.size()) {
  for (std::size_t i = 0; i < dag.order.size(); ++i) ranks_[dag.order[i]] = i + 1;
}

void Ancestry::start_from(std::uint32_t node) {
  found_ = {node};
  extended_ = 0;
}

bool Ancestry::has(std::uint32_t node) {
  spend(1);
  while (marks_[node] != ranks_[found_.front()]) {
    if (!extend()) return false;
  }
  return true;
}

std::span<const std::uint32_t> Ancestry::all() {
  while (extend()) {
  }
  return std::span(found_).subspan(1);
}

void Ancestry::spend(std::size_t steps) {
  constexpr std::size_t steps_max = 1'000'000'000;
  if ((steps_ += steps) <= steps_max) return;
  const Place& place = dag_.nodes[found_.front()].place;
  give_up_in(place, "finding who makes each input takes too long; make them PARENTs");
}

bool Ancestry::extend() {
  if (extended_ == found_.size()) return false;
  const std::size_t mark = ranks_[found_.front()];
  const std::vector<Parent>& parents = dag_.parents[found_[extended_++]];
  spend(parents.size());
  for (const Parent& parent : parents) {
    if (std::exchange(marks_[parent.job], mark) != mark) found_.push_back(parent.job);
  }
  return true;
}

}  // namespace artel::task_file
