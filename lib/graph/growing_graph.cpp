#include "lib/graph/growing_graph.hpp"

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/task/file/order.hpp"

namespace artel {
namespace {

template <class Edge>
void cancel_out(std::vector<Edge>& added, std::vector<Edge>& dropped) {
  if (dropped.empty()) return;
  std::ranges::sort(added);
  std::ranges::sort(dropped);
  const auto less = [](const std::vector<Edge>& these, const std::vector<Edge>& those) {
    std::vector<Edge> rest;
    std::ranges::set_difference(these, those, std::back_inserter(rest));
    return rest;
  };
  std::tie(added, dropped) = std::pair(less(added, dropped), less(dropped, added));
}

}  // namespace

GrowingGraph::GrowingGraph(const Task& posted) : graph_(task_file::without_subtasks(posted)) { forget_listings(); }

Growth GrowingGraph::list(FileId directory, std::span<const Piece> pieces) {
  if (flaw_) return {};
  try {
    expander_.list(directory, pieces);
    listings_.emplace_back(directory, pieces);
  } catch (const InputError& error) {
    flaw_ = error.what();
    expand_afresh();
  }
  return finish_step();
}

Growth GrowingGraph::forget_listings() {
  listings_.clear();
  flaw_.reset();
  obstacle_.reset();
  expand_afresh();
  return finish_step();
}

Growth GrowingGraph::restart(LoopState loops) {
  LoopState before = std::exchange(loops_, std::move(loops));
  listings_.clear();
  flaw_.reset();
  obstacle_.reset();
  expand_afresh();
  if (flaw_) {
    loops_ = std::move(before);
    expand_afresh();
  }
  return finish_step();
}

Growth GrowingGraph::add_rounds(std::size_t subtasks) {
  // A round that is wrong must not keep those before it from running: one of them may be the last.
  if (!try_to_add_rounds(subtasks)) {
    for (std::size_t added = 0; added < subtasks && is_expanded_ && !expander_.is_at_cap(); ++added) {
      obstacle_.reset();
      if (!try_to_add_rounds(1)) break;
    }
  }
  return finish_step();
}

bool GrowingGraph::try_to_add_rounds(std::size_t subtasks) try {
  expander_.add_rounds(subtasks);
  loops_.horizons.resize(loops_.last_rounds.size() + 1);
  if (!rounds().empty()) loops_.horizons.back() = rounds().back().round;
  return true;
} catch (const InputError& error) {
  obstacle_ = error.what();
  expand_afresh();
  return false;
}

Forgotten GrowingGraph::forget(std::size_t commands_spared) {
  Forgotten forgotten = expander_.forget(loops_.settled, commands_spared);
  for (const SubtaskKey key : forgotten.commands) graph_.by_key_.erase(key);
  return forgotten;
}

std::span<const OpenRound> GrowingGraph::rounds() const {
  if (!is_expanded_) return {};
  return std::span(expander_.rounds()).first(expander_.rounds().size() - 1);
}

std::size_t GrowingGraph::subtasks_after(Round round) const {
  if (!is_expanded_) return 0;
  const auto next = std::ranges::upper_bound(rounds(), round, {}, &OpenRound::round) - rounds().begin();
  return expander_.rounds().back().subtasks_before - expander_.rounds()[static_cast<std::size_t>(next)].subtasks_before;
}

const std::map<Round, Stop>& GrowingGraph::stops() const {
  static const std::map<Round, Stop> none;
  return is_expanded_ ? expander_.stops() : none;
}

void GrowingGraph::expand_afresh() try {
  expander_.start_over(loops_);
  is_expanded_ = true;
  for (const auto& [directory, pieces] : listings_) expander_.list(directory, pieces);
} catch (const InputError& error) {
  flaw_ = error.what();
  expander_.retire_all();
  is_expanded_ = false;
}

Growth GrowingGraph::finish_step() {
  Growth growth = expander_.take_growth();
  sort_unique(growth.subtasks);
  cancel_out(growth.added.inputs, growth.dropped.inputs);
  cancel_out(growth.added.afters, growth.dropped.afters);
  cancel_out(growth.added.kept, growth.dropped.kept);
  cancel_out(growth.added.results, growth.dropped.results);
  graph_.follow(growth);
  return growth;
}

Graph with_first_rounds(const Task& posted) {
  GrowingGraph growing(posted);
  if (growing.can_add_rounds()) growing.add_rounds(subtasks_per_window);
  return Graph(task_file::renumbered(growing.graph().task(), growing.graph().subtasks()));
}

}  // namespace artel
