#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {
namespace {

/// An edge leads from a subtask to one that it waits on.
using Waits = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, std::uint32_t, std::uint32_t>;

Waits waits_of(const Task& task) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    for (const FileId input : task.subtasks[subtask].inputs) {
      if (const auto& maker = task.files[input].maker) edges.emplace_back(index_of(subtask), index_of(*maker));
    }
    for (const SubtaskId parent : task.subtasks[subtask].after) edges.emplace_back(index_of(subtask), index_of(parent));
  }
  return {boost::edges_are_sorted, edges.begin(), edges.end(), static_cast<std::uint32_t>(task.subtasks.size())};
}

/// A placeholder reads whatever its subtasks might. What waits on it in turn is surely not among that.
void drop_unlikely_links(UnorderedTask& unordered) {
  Task& task = unordered.task;
  std::vector<std::uint32_t> component(task.subtasks.size());
  const Waits waits = waits_of(task);
  boost::strong_components(waits,
                           boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, waits)));
  for (auto& entry : unordered.certain) {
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
    task.subtasks[id].values.clear();
  }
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
  const Spec* spec;
  const Task* task;
  std::vector<SubtaskId>* finished;
  std::vector<SubtaskId> path;

  void discover_vertex(std::uint32_t vertex, const Waits& /*waits*/) { path.push_back(SubtaskId{vertex}); }
  void finish_vertex(std::uint32_t vertex, const Waits& /*waits*/) {
    path.pop_back();
    finished->push_back(SubtaskId{vertex});
  }
  void back_edge(Waits::edge_descriptor edge, const Waits& waits) const {
    refuse_cycle(*spec, *task, {std::ranges::find(path, SubtaskId{target(edge, waits)}), path.end()});
  }
};

}  // namespace

Task put_in_order(const Spec& spec, UnorderedTask& unordered) {
  if (!unordered.certain.empty()) drop_unlikely_links(unordered);
  Task task = std::move(unordered.task);
  std::vector<SubtaskId> order;
  std::vector<boost::default_color_type> colors(task.subtasks.size());
  boost::depth_first_search(waits_of(task), Visitor{{}, &spec, &task, &order}, colors.data());

  if (std::ranges::is_sorted(order)) return task;

  Table<SubtaskId, SubtaskId> renumbered(order.size());
  Table<SubtaskId, Subtask> subtasks;
  subtasks.reserve(order.size());
  for (const SubtaskId old : order) {
    for (SubtaskId& parent : task.subtasks[old].after) parent = renumbered[parent];
    renumbered[old] = subtasks.add(std::move(task.subtasks[old]));
  }
  task.subtasks = std::move(subtasks);
  for (File& file : task.files) {
    if (file.maker) file.maker = renumbered[*file.maker];
  }
  return task;
}

}  // namespace artel::task_file
