#include "cli/absolute_inputs.hpp"

#include <fmt/format.h>

#include "cli/phrases.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {

std::string describe_lacked_paths(const View& view, SubtaskId subtask) {
  constexpr std::size_t paths_named_max = 3;
  std::vector<std::string> lacks;
  for (const std::string& path : view.graph()[subtask].absolute_paths()) {
    std::vector<std::string> agents;
    for (const auto& [seat, member] : view.roster().all()) {
      if (view.lacked_paths().lacks(seat, path)) agents.push_back(member.agent);
    }
    sort_unique(agents);
    if (!agents.empty())
      lacks.push_back(fmt::format("{} is missing or unreadable on {}", printable(path), abridge(agents)));
    if (lacks.size() == paths_named_max) break;
  }
  return fmt::to_string(fmt::join(lacks, "; "));
}

std::string describe_lacked_paths(const View& view) {
  if (view.lacked_paths().empty()) return {};
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (view.graph().is_command(subtask) && view.lineage().is_ready(subtask) && view.is_lacked_by_all(subtask)) {
      return fmt::format("no agent that has joined and fits has the inputs of {}: {}",
                         printable(name_of(view.task(), subtask)), describe_lacked_paths(view, subtask));
    }
  }
  return {};
}

}  // namespace artel::cli
