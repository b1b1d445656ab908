#pragma once

#include <algorithm>
#include <string>

#include "lib/report/event_log.hpp"

namespace artel::cli {

/// The runs of one rule, failed ones too. Memory is the most of any run, and the rest are sums.
struct RuleStats {
  std::string rule;
  std::size_t runs = 0;
  Duration wall{};
  Duration longest{};
  RunUsage usage;

  void add(const TaskEvent::Run& run) {
    ++runs;
    wall += run.wall;
    longest = std::max(longest, run.wall);
    usage = {usage.cpu + run.usage.cpu, std::max(usage.peak_memory, run.usage.peak_memory),
             usage.read_bytes + run.usage.read_bytes, usage.written_bytes + run.usage.written_bytes};
  }
};

}  // namespace artel::cli
