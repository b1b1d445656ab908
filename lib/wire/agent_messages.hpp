#pragma once

// Between an agent and the board.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/journal/departures.hpp"
#include "lib/plan/fit.hpp"
#include "lib/wire/records.hpp"

namespace artel {

struct SeatReport {
  TaskId task{};
  SeatId seat{};
  std::uint32_t cores = 0;
  bool applying = false;  // Asks for this seat: `cores` is the most that it can bring.

  bool operator==(const SeatReport&) const = default;
  ARTEL_FIELDS(task, seat, cores, applying)
};

struct AgentInfo {
  std::string name;
  Address address;
  Resources resources;
  double speed = 1;
  Mode mode = Mode::init;
  std::uint32_t free_cores = 0;  // With those that it is applying with.
  Load load;
  std::optional<market::Participant> stall;
  std::vector<TaskId> tasks;  // Those in which it has a seat. The board fills it in.
  bool disk_full = false;
  std::vector<TaskId> board_full_for;  // The tasks for whose files a board has just had no room.

  ARTEL_FIELDS(name, address, resources, speed, mode, free_cores, load, tasks, stall, disk_full, board_full_for)
};

/// It points into the agent.
Candidate candidate_of(const AgentInfo& agent);

/// An agent with a seat reports at every beat, and an idle one at every so many.
inline constexpr std::uint32_t idle_beats_between_reports = 4;

/// An agent's heartbeat. Each says everything, so the board needs only the latest.
struct Presence {
  std::uint64_t instance = 0;  // Drawn at each start of the agent.
  std::uint64_t sequence = 0;
  AgentInfo agent;
  std::vector<SeatReport> seats;

  ARTEL_FIELDS(instance, sequence, agent, seats)
};

struct Notice {
  TaskId task{};
  Demand vacancy;
  Duration age{};
  std::optional<Duration> deadline;
  double reward_per_work = 0;
  std::uint32_t home = 0;
  bool founded = false;
  std::optional<std::uint64_t> turn;  // Of a task that was sold to the receiver's cluster.

  ARTEL_FIELDS(task, vacancy, age, deadline, reward_per_work, home, founded, turn)
};

using Appeal = std::tuple<double, Duration, Duration>;

/// The greater is taken first: a sold task in its turn; the best reward for the work, then the nearest deadline that
/// can still be met, then one that cannot, then the oldest. Every ten minutes of waiting double the reward, or what
/// stands in for none, so no task starves.
Appeal appeal_of(const Notice& notice);

/// The tasks that could use the receiver.
struct Notices {
  std::vector<Notice> notices;
  std::uint32_t agents = 0;              // How many are present.
  double share = 0;                      // While the pool is busy, its cores over its running tasks.
  std::optional<Departures> departures;  // For an agent with a seat.

  ARTEL_FIELDS(notices, agents, share, departures)
};

/// Answers an application for a seat.
struct Admission {
  TaskId task{};
  SeatId seat{};
  bool admitted = false;
  bool founder = false;
  std::uint32_t cores = 0;
  Posting posting;
  Duration age{};
  std::optional<market::Contract> contract;
  bool dismissed = false;  // Comes unasked: the task has been sold to another cluster.

  ARTEL_FIELDS(task, seat, admitted, founder, cores, posting, age, contract, dismissed)
};

}  // namespace artel
