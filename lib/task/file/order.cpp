#include "lib/task/file/order.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

namespace artel::task_file {
namespace {

/// An edge leads from a subtask to one that it waits on.
using Waits = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, std::uint32_t, std::uint32_t>;

/// Its vertices are the positions in `subtasks`, which `position_of` gives for those that are there.
template <class PositionOf>
Waits waits_among(const Task& task, std::span<const SubtaskId> subtasks, PositionOf position_of) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (std::uint32_t position = 0; position < subtasks.size(); ++position) {
    task.for_each_parent(subtasks[position], [&](SubtaskId parent) {
      if (const std::optional<std::size_t> other = position_of(parent)) edges.emplace_back(position, *other);
    });
  }
  return {boost::edges_are_sorted, edges.begin(), edges.end(), static_cast<std::uint32_t>(subtasks.size())};
}

std::vector<SubtaskId> all_of(const Task& task) {
  std::vector<SubtaskId> all;
  all.reserve(task.subtasks.size());
  for (const SubtaskId subtask : task.subtasks.ids()) all.push_back(subtask);
  return all;
}

/// Past these, a message would only fill the terminal.
constexpr std::size_t cycle_names_max = 1000;
constexpr std::size_t cycle_reasons_max = 20;

std::string why_it_waits(const Task& task, SubtaskId child, SubtaskId parent) {
  for (const FileId input : task.subtasks[child].inputs) {
    if (task.files[input].maker == parent) return "input " + quote(task.files[input].path);
  }
  const bool is_placeholder = task.subtasks[parent].kind == SubtaskKind::placeholder;
  return (is_placeholder ? "an input or 'after' that might come from " : "after ") + name_of(task, parent);
}

/// Any edge of the cycle may be the mistake, and only the author knows which.
[[noreturn]] void refuse_cycle(const Spec& spec, const Task& task, std::span<const SubtaskId> path) {
  std::vector<SubtaskId> cycle;
  std::vector<SubtaskId> holders;  // Of the link to the next: the subtask itself, or its junction.
  const auto is_junction = [&](SubtaskId id) { return task.subtasks[id].kind == SubtaskKind::junction; };
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (is_junction(path[i])) continue;
    const SubtaskId next = path[(i + 1) % path.size()];
    cycle.push_back(path[i]);
    holders.push_back(is_junction(next) ? next : path[i]);
  }
  std::string names;
  std::string reasons;
  for (std::size_t i = 0; i < std::min(cycle.size(), cycle_names_max); ++i) {
    names += name_of(task, cycle[i]) + " -> ";
    if (i < cycle_reasons_max)
      reasons += (i == 0 ? "" : ", ") + why_it_waits(task, holders[i], cycle[(i + 1) % cycle.size()]);
  }
  if (cycle.size() > cycle_names_max) names += fmt::format("({} more) -> ", cycle.size() - cycle_names_max);
  refuse_at(spec.rules[task.subtasks[cycle.front()].rule].line,
            "subtasks wait on each other in a cycle: {}{}; remove one of: {}{}", names, name_of(task, cycle.front()),
            reasons, cycle.size() > cycle_reasons_max ? ", and so on" : "");
}

/// A depth-first search finishes each subtask after all that it waits on.
struct Visitor : boost::default_dfs_visitor {
  const Spec* spec;  // Null if there can be no cycle.
  const Task* task;
  std::span<const SubtaskId> subtasks;
  std::vector<SubtaskId>* finished;
  std::vector<SubtaskId> path;

  void discover_vertex(std::uint32_t vertex, const Waits& /*waits*/) { path.push_back(subtasks[vertex]); }
  void finish_vertex(std::uint32_t vertex, const Waits& /*waits*/) {
    path.pop_back();
    if (!task->subtasks[subtasks[vertex]].is_retired) finished->push_back(subtasks[vertex]);
  }
  void back_edge(Waits::edge_descriptor edge, const Waits& waits) const {
    ARTEL_ASSERT(spec != nullptr);
    refuse_cycle(*spec, *task, {std::ranges::find(path, subtasks[target(edge, waits)]), path.end()});
  }
};

template <class PositionOf>
std::vector<SubtaskId> order_among(const Spec* spec, const Task& task, std::span<const SubtaskId> subtasks,
                                   PositionOf position_of) {
  std::vector<SubtaskId> order;
  std::vector<boost::default_color_type> colors(subtasks.size());
  boost::depth_first_search(waits_among(task, subtasks, position_of), Visitor{{}, spec, &task, subtasks, &order},
                            colors.data());
  return order;
}

}  // namespace

std::vector<SubtaskId> parents_first(const Task& task) {
  return order_among(nullptr, task, all_of(task), index_of<SubtaskId>);
}

std::vector<SubtaskId> checked_order(const Spec& spec, const Task& task) {
  return order_among(&spec, task, all_of(task), index_of<SubtaskId>);
}

Task renumbered(Task task, std::span<const SubtaskId> order) {
  if (order.size() == task.subtasks.size() && std::ranges::is_sorted(order)) return task;
  Table<SubtaskId, SubtaskId> new_id(task.subtasks.size());
  Table<SubtaskId, Subtask> subtasks;
  subtasks.reserve(order.size());
  for (const SubtaskId old : order) {
    for (SubtaskId& parent : task.subtasks[old].after) parent = new_id[parent];
    new_id[old] = subtasks.add(std::move(task.subtasks[old]));
  }
  task.subtasks = std::move(subtasks);
  for (File& file : task.files) {
    if (file.maker) file.maker = new_id[*file.maker];
  }
  return task;
}

void drop_unlikely_links(Task& task, std::map<SubtaskId, Links> certain_links) {
  std::vector<std::uint32_t> component(task.subtasks.size());
  const Waits waits = waits_among(task, all_of(task), index_of<SubtaskId>);
  boost::strong_components(waits,
                           boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, waits)));
  for (auto& entry : certain_links) {
    const SubtaskId id = entry.first;
    Links& certain = entry.second;
    certain.sort();
    const auto closes_cycle = [&](std::optional<SubtaskId> parent) {
      return parent && component[index_of(*parent)] == component[index_of(id)];
    };
    erase_if(task.subtasks[id].inputs, [&](FileId file) {
      return closes_cycle(task.files[file].maker) && !std::ranges::binary_search(certain.files, file);
    });
    erase_if(task.subtasks[id].after, [&](SubtaskId parent) {
      return closes_cycle(parent) && !std::ranges::binary_search(certain.after, parent);
    });
  }
}

void CycleCheck::check(std::span<const SubtaskId> declared) {
  is_final_.resize(task_.subtasks.size());
  std::vector<SubtaskId> region;
  std::unordered_map<SubtaskId, std::size_t> positions;
  const auto reach = [&](SubtaskId subtask) {
    if (!is_final_[subtask] && positions.try_emplace(subtask, region.size()).second) region.push_back(subtask);
  };
  std::ranges::for_each(declared, reach);
  for (std::size_t next = 0; next < region.size();) task_.for_each_parent(region[next++], reach);

  const auto position_of = [&](SubtaskId subtask) {
    return is_final_[subtask] ? std::nullopt : std::optional(positions.at(subtask));
  };
  for (const SubtaskId subtask : order_among(&spec_, task_, region, position_of)) {
    bool is_final = task_.subtasks[subtask].kind != SubtaskKind::placeholder;
    task_.for_each_parent(subtask, [&](SubtaskId parent) { is_final = is_final && is_final_[parent]; });
    is_final_[subtask] = is_final;
  }
}

}  // namespace artel::task_file
