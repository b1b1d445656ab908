#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/trust/credibility.hpp"

namespace artel::sim {

/// Saboteurs always collude: all their lies about a subtask are the same.
enum class Strategy : std::uint8_t {
  steady,     // Each lies by its own dice.
  concerted,  // All lie about the same subtasks.
  sleeper,    // Honest until its credibility alone would meet the bound.
  grouped,    // Lies just where its answer will be accepted with no honest one beside it, so is never caught.
  rerolling,  // Grouped, but also gets itself blacklisted, so that right results are drawn for again.
};

struct ModelVolunteer {
  double seconds = 1;  // For each subtask.
  bool is_saboteur = false;
  bool differs = false;  // Honest, but its machine gives other bytes for the first command.
};

/// Volunteers who are all new, and the tasks that they are given one after another.
struct Population {
  std::vector<ModelVolunteer> members;
  Strategy strategy = Strategy::steady;
  double lie_rate = 1;
  std::size_t tasks = 1;
  std::size_t subtasks = 1;  // In each, all independent.
  std::size_t commands = 0;  // That a task's subtasks share, the same in each task. If 0, each task has one of its own.
  bool saboteurs_return = false;  // At once under a new name, when barred or, if rerolling, when blacklisted.
  double error = 0.001;
  std::optional<double> own_seconds;  // For each of the verifier's own runs. None if it can make none.
};

/// Ten who take 0.5, 1, ... 5 seconds, of whom the third and sixth always lie, with five subtasks at an error of 0.01.
Population ten_volunteers(std::optional<double> own_seconds);

struct Totals {
  std::size_t results = 0;
  std::size_t wrong = 0;  // When their task ended.
  std::size_t missing = 0;
  std::size_t done_again = 0;
  double runs = 0;  // With the verifier's. One that was aborted counts in part.
  double seconds = 0;
  std::size_t saboteurs_barred = 0;
  std::size_t honest_barred = 0;
  std::size_t saboteurs_blacklisted = 0;
  std::size_t honest_blacklisted = 0;
};

/// Simulates the population against the voting that verifiers use, and adds to the totals.
void simulate_credibility(const Population& population, const trust::Policy& policy, std::uint64_t seed,
                          Totals& totals);

/// How many equal answers a majority vote needs to keep to the error, if that share of the answers are lies.
std::size_t majority_needed(double error, double saboteurs);
/// The first answer to get that many votes wins. Nobody is checked or blacklisted.
void simulate_majority(const Population& population, std::size_t needed, std::uint64_t seed, Totals& totals);

}  // namespace artel::sim
