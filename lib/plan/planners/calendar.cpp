#include "lib/plan/planners/calendar.hpp"

#include "lib/base/error.hpp"
#include "lib/plan/planners/model.hpp"

namespace artel::planning {

void Calendar::add_core(double from, double until) {
  cores_.emplace_back();
  if (from <= until) cores_.back().gaps.push_back({from, until});
}

double Calendar::Core::first_opening(double ready, double length) const {
  auto gap = std::ranges::lower_bound(gaps, ready + length - instant, {}, &Gap::until);
  while (gap != gaps.end() && gap->from + length - instant > gap->until) ++gap;
  const double found = gap == gaps.end() ? never : gap->from;
  if (length > instant) return found;
  const auto seam = std::ranges::lower_bound(seams, ready - instant);
  return seam == seams.end() ? found : std::min(found, *seam);
}

void Calendar::Core::book(double start, double length) {
  auto gap = std::ranges::lower_bound(gaps, start + length - instant, {}, &Gap::until);
  if (gap == gaps.end() || gap->from > start) return;  // It sits on a seam.
  const Gap whole = *gap;
  gap = gaps.erase(gap);
  for (const Gap rest : {Gap{start + length, whole.until}, Gap{whole.from, start}}) {
    if (rest.until > rest.from) {
      gap = gaps.insert(gap, rest);
    } else {
      seams.insert(std::ranges::upper_bound(seams, rest.from), rest.from);
    }
  }
}

double Calendar::first_opening(double ready, double length, std::uint32_t cores) const {
  if (cores == 0) return ready;
  if (cores == 1) {
    double first = never;
    for (auto core = cores_.begin(); core != cores_.end() && first > ready; ++core) {
      first = std::min(first, core->first_opening(ready, length));
    }
    return std::max(first, ready);
  }
  std::vector<double> openings;
  for (; ready < never; ready = openings[cores - 1]) {
    openings.clear();
    for (const Core& core : cores_) openings.push_back(core.first_opening(ready, length));
    std::ranges::nth_element(openings, openings.begin() + (cores - 1));
    if (openings[cores - 1] <= ready) break;
  }
  return ready;
}

void Calendar::book(double start, double length, std::uint32_t cores) {
  // Of the cores that are idle in time, take those that fell idle last: the others keep their longer gaps.
  std::vector<std::pair<double, std::size_t>> idle;
  for (std::size_t core = 0; core < cores_.size(); ++core) {
    const double from = cores_[core].first_opening(start, length);
    if (from <= start) idle.emplace_back(-from, core);
  }
  ARTEL_ASSERT(idle.size() >= cores);
  std::ranges::partial_sort(idle, idle.begin() + cores);
  for (const auto& taken : std::span(idle).first(cores)) cores_[taken.second].book(start, length);
}

}  // namespace artel::planning
