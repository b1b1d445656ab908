#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lib/net/pool.hpp"

namespace artel::cli {

struct Check {
  enum class State : std::uint8_t { ok, warning, problem };

  State state = State::ok;
  std::string subject;
  std::string detail;  // Unless all is well, it ends with what to do.
};

/// `dir` is where a daemon would keep its files, and need not exist.
std::vector<Check> check_machine(const std::filesystem::path& dir);

struct WayChecks {
  std::vector<Check> checks;
  bool reaches_a_board = false;
};

/// Dials the boards, and the agents that they know.
WayChecks check_ways(const Pool& pool, const std::filesystem::path& dir);

}  // namespace artel::cli
