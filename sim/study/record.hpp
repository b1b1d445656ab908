#pragma once

#include <optional>
#include <vector>

#include "lib/base/time.hpp"

namespace artel::sim {

/// What really happened under one scheduler, whatever it believed.
struct Record {
  struct Spell {
    std::size_t node = 0;
    Duration from{};
    Duration until{};
    std::uint32_t cores = 1;
  };
  /// Artel's alone: the baselines' word travels free.
  struct Traffic {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  std::vector<Spell> online;
  std::vector<Spell> useful;  // Of each task that was done, one run for each subtask.
  std::vector<Spell> lost;    // All other runs.
  std::vector<Spell> transfers;
  std::vector<std::optional<Duration>> done_at;  // By arrival. When the last result was on the board.
  double file_bytes = 0;
  std::size_t reshuffles = 0;
  std::optional<Traffic> traffic;
  Duration length{};
};

}  // namespace artel::sim
