#pragma once

#include <algorithm>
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
  struct Speed {
    std::size_t node = 0;
    Duration from{};
    double speed = 1;
  };
  /// Artel's alone: the baselines' word travels free.
  struct Traffic {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  /// Its time counts as useful until `kept_until`, and as lost from then on.
  void add_run(const Spell& run, Duration kept_until) {
    if (kept_until > run.from) useful.push_back({run.node, run.from, kept_until, run.cores});
    if (kept_until < run.until) lost.push_back({run.node, std::max(run.from, kept_until), run.until, run.cores});
  }

  std::vector<Speed> speeds;  // By time.
  std::vector<Spell> online;
  std::vector<Spell> useful;  // Of each task that was done, one run for each subtask, and what it went on from.
  std::vector<Spell> lost;    // All other runs.
  std::vector<Spell> transfers;
  std::vector<std::optional<Duration>> done_at;  // By arrival. When the last result was on the board.
  double file_bytes = 0;
  std::size_t reshuffles = 0;
  std::optional<Traffic> traffic;
  Duration length{};
};

}  // namespace artel::sim
