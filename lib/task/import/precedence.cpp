#include "lib/task/import/precedence.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {

void tidy(Precedence& parents) {
  for (std::vector<Parent>& list : parents) {
    std::ranges::stable_sort(list, {}, &Parent::job);
    list.erase(std::ranges::unique(list, {}, &Parent::job).begin(), list.end());
  }
}

std::vector<std::uint32_t> order_of(const Precedence& parents, const std::function<std::string(std::uint32_t)>& name) {
  constexpr std::size_t names_max = 1000;
  enum class Mark : std::uint8_t { unseen, on_path, placed };
  std::vector<Mark> marks(parents.size(), Mark::unseen);
  std::vector<std::size_t> followed(parents.size());
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> path;  // Each waits on the next.

  const auto follow = [&](Parent parent) {
    if (marks[parent.job] == Mark::on_path) {
      std::string cycle;
      const auto length = static_cast<std::size_t>(path.end() - std::ranges::find(path, parent.job));
      for (std::size_t i = 1; i <= std::min(length, names_max); ++i) cycle += name(path[path.size() - i]) + " -> ";
      if (length > names_max) cycle += fmt::format("({} more) -> ", length - names_max);
      refuse_at(parent.line, "jobs wait on each other in a cycle: {}{}; remove one of these dependencies", cycle,
                name(path.back()));
    }
    if (marks[parent.job] == Mark::placed) return;
    marks[parent.job] = Mark::on_path;
    path.push_back(parent.job);
  };
  for (std::uint32_t start = 0; start < parents.size(); ++start) {
    for (follow({start}); !path.empty();) {
      const std::uint32_t job = path.back();
      if (followed[job] < parents[job].size()) {
        follow(parents[job][followed[job]++]);
      } else {
        marks[job] = Mark::placed;
        order.push_back(job);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace artel::task_file
