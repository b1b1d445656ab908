#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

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

/// Adds up a task's runs from its events.
class StatsByRule {
 public:
  void take_in(const TaskEvent& event) {
    if (event.run) by_name_.try_emplace(event.run->rule, RuleStats{event.run->rule}).first->second.add(*event.run);
  }

  /// In the task file's order, and only those that have run.
  std::vector<RuleStats> of(const Task& task) const {
    std::vector<RuleStats> all;
    std::map<std::string, RuleStats> left = by_name_;  // The batches of an open task may repeat a name.
    for (const Rule& rule : task.rules) {
      if (auto stats = left.extract(rule.name)) all.push_back(std::move(stats.mapped()));
    }
    return all;
  }

 private:
  std::map<std::string, RuleStats> by_name_;
};

}  // namespace artel::cli
