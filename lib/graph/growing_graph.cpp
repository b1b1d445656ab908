#include "lib/graph/growing_graph.hpp"

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/sort_unique.hpp"

namespace artel {
namespace {

Task without_subtasks(Task task) {
  task.subtasks.clear();
  task.results.clear();
  std::erase_if(task.files, [](const File& file) { return file.maker.has_value(); });
  task.subtasks.shrink_to_fit();
  task.files.shrink_to_fit();
  return task;
}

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

GrowingGraph::GrowingGraph(const Task& posted) : graph_(without_subtasks(posted)) { forget_listings(); }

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
  expand_afresh();
  return finish_step();
}

void GrowingGraph::expand_afresh() try {
  expander_.start_over();
  for (const auto& [directory, pieces] : listings_) expander_.list(directory, pieces);
} catch (const InputError& error) {
  flaw_ = error.what();
  expander_.retire_all();
}

Growth GrowingGraph::finish_step() {
  Growth growth = expander_.take_growth();
  sort_unique(growth.subtasks);
  cancel_out(growth.added.inputs, growth.dropped.inputs);
  cancel_out(growth.added.afters, growth.dropped.afters);
  cancel_out(growth.added.results, growth.dropped.results);
  graph_.follow(growth);
  return growth;
}

}  // namespace artel
