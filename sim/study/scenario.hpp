#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/wire/effects.hpp"
#include "sim/world/workload.hpp"

namespace artel::sim {

// docs/using/simulating.md states these.
inline constexpr std::uint32_t scenario_nodes_max = 20'000;
inline constexpr std::uint32_t scenario_boards_max = 32;
inline constexpr std::uint32_t scenario_tasks_max = 10'000;
inline constexpr std::uint32_t scenario_subtasks_max = 1'000'000;
inline constexpr std::size_t scenario_inputs_max = 5'000'000;
inline constexpr std::uint32_t baseline_nodes_max = 256;
/// Over all machines. An hour or two of computing.
inline constexpr double scenario_beats_max = 2e8;

inline constexpr double mebibyte = 1U << 20U;

struct Host {
  std::string name;
  Resources resources;
  double speed = 1;
  double bytes_per_second = 100 * mebibyte;
};

struct Arrival {
  Duration at{};
  Workload workload;  // Its task has the name and the deadline.
};

struct Change {
  /// A machine fails as in a power cut: nobody is told, and its disk is kept.
  enum class Kind : std::uint8_t { fail, recover, speed, link };

  Duration at{};
  std::size_t machine = 0;  // The nodes come first, and then the boards.
  Kind kind = Kind::fail;
  double value = 0;
};

/// A pool, its tasks and what befalls it. Every scheduler meets exactly the same.
struct Scenario {
  std::vector<Host> nodes;
  std::vector<Host> boards;  // The first is also the baselines' server.
  Duration latency = 1ms;
  Timing timing;
  std::vector<Arrival> arrivals;  // By time.
  std::vector<Change> changes;    // By time.
  /// The time over which loads are taken. By default, from the first arrival to the last ending.
  std::optional<Duration> measure_from;
  std::optional<Duration> measure_until;
};

}  // namespace artel::sim
