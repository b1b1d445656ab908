#pragma once

#include <algorithm>
#include <string>

#include "sim/study/record.hpp"
#include "sim/study/scenario.hpp"

namespace artel::sim {

/// Where the time of the cores that were online went. The shares add up to 1, unless no core was.
struct Shares {
  double useful = 0;
  double lost = 0;
  double transfers = 0;  // A core was free while a file came to its node or left it. A file holds up one core.
  double idle = 0;
};

struct Report {
  struct Outcome {
    std::string name;
    Duration at{};
    std::optional<Duration> deadline;
    std::optional<Duration> elapsed;  // None unless it was done.

    bool is_on_time() const { return elapsed && *elapsed <= deadline.value_or(*elapsed); }
  };

  std::string scheduler;
  Duration from{};
  Duration until{};
  Shares shares;
  std::vector<Shares> events;  // In equal parts of that time.
  std::vector<Outcome> tasks;
  std::size_t done = 0;
  double on_time = 0;
  std::optional<Duration> makespan;  // From the first arrival to the last ending, if all were done.
  std::size_t reshuffles = 0;
  std::uint64_t file_bytes = 0;
  std::optional<Record::Traffic> traffic;
  double node_seconds = 0;  // Online, over the whole simulation, as the traffic is.

  double per_node_second(std::uint64_t count) const {
    return static_cast<double>(count) / std::max(node_seconds, 1e-6);
  }
};

Report report_on(const Scenario& scenario, std::string scheduler, const Record& record);

}  // namespace artel::sim
