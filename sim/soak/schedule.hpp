#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace artel::sim {

class Cluster;

struct Verdict {
  std::optional<std::string> violation;
  std::uint64_t checksum = 0;  // Of all that happened.
  std::size_t subtasks = 0;
  std::size_t runs = 0;
  std::size_t awards = 0;
  std::size_t resales = 0;

  /// Counts what happened there.
  void add(const Cluster& cluster);
};

/// One number picks the tasks, the pool, the faults and their rates. The same number always gives the same verdict.
Verdict run_schedule(std::uint64_t seed, std::function<void(const std::string& line)> print = {});

}  // namespace artel::sim
