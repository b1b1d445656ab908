#pragma once

#include <optional>
#include <string>
#include <vector>

namespace artel::cli {

/// A plan with the user's own names in it. Times are seconds.
struct Timetable {
  struct Run {
    std::string subtask;
    std::size_t node = 0;
    double start = 0;
    double end = 0;
    std::size_t depth = 0;  // The most subtasks on a path that leads into it.
  };

  std::string name;
  std::string method;
  std::vector<std::string> nodes;
  std::vector<Run> runs;  // In the order of starting.
  std::size_t nodes_used = 0;
  double makespan = 0;
  double lower_bound = 0;
  std::optional<double> deadline;
  bool is_on_time = true;
};

}  // namespace artel::cli
