#pragma once

// Between an agent and the board.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/journal/departures.hpp"
#include "lib/plan/fair_share.hpp"
#include "lib/plan/fit.hpp"
#include "lib/wire/records.hpp"

namespace artel {

/// How a seat's runs stand. It changes all the time, and is no reason for a report.
struct SeatActivity {
  Duration work{};                    // Of all its runs so far, on one core of speed 1.
  std::optional<Duration> first_end;  // From now, of its runs that have an estimate.
  std::optional<Duration> last_end;   // None unless all have one.

  ARTEL_POSITIONS(work, first_end, last_end)
};

struct SeatReport {
  TaskId task{};
  SeatId seat{};
  std::uint32_t cores = 0;
  bool applying = false;  // Asks for this seat: `cores` is the most that it can bring.
  SeatActivity activity;

  bool operator==(const SeatReport& other) const {
    return std::tie(task, seat, cores, applying) == std::tie(other.task, other.seat, other.cores, other.applying);
  }
  ARTEL_POSITIONS(task, seat, cores, applying, activity)
};

/// An agent means to give cores to this task. Many may come to that at once, so the board says how many are still due.
struct CoreTransfer {
  std::uint64_t number = 0;  // Counts the agent's.
  TaskId task{};
  std::optional<TaskId> from;  // None for cores that nobody uses.
  std::uint32_t cores = 0;
  std::uint32_t step = 1;   // Fewer are of no use.
  bool is_partial = false;  // It has not yet so many, and keeps those that come free.

  bool operator==(const CoreTransfer&) const = default;
  ARTEL_POSITIONS(number, task, from, cores, step, is_partial)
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
  double link = Offer{}.bytes_per_second;
  bool yields_to_its_owner = false;
  std::string release;
  std::uint64_t disk_used = 0;  // By stored files.
  std::uint64_t disk_budget = 0;
  std::string withdrawing;  // Why, as in "was drained".
  std::string seen_at;      // The IP address that its connection comes from. The board's host fills it in.

  ARTEL_FIELDS(name, address, resources, speed, mode, free_cores, load, tasks, stall, disk_full, board_full_for, link,
               yields_to_its_owner, release, disk_used, disk_budget, withdrawing, seen_at)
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
  std::optional<CoreTransfer> transfer;

  ARTEL_FIELDS(instance, sequence, agent, seats, transfer)
};

struct Notice {
  TaskId task{};
  Demand vacancy;
  std::uint32_t home = 0;
  bool founded = false;
  Entitlement entitlement;
  bool is_being_founded = false;  // Nobody else can join it yet, but cores may be kept for it.

  ARTEL_FIELDS(task, vacancy, home, founded, entitlement, is_being_founded)
};

/// The tasks that could use the receiver, in the order of `goes_first`.
struct Notices {
  std::vector<Notice> notices;
  std::uint32_t agents = 0;              // How many are present.
  std::uint32_t tasks = 0;               // How many hold cores or wait for some.
  std::optional<Departures> departures;  // For an agent with a seat.
  std::vector<Entitlement> seats;        // Of the tasks in which it has one.
  std::optional<CoreTransfer> transfer;  // Its own, with the cores that are due.

  ARTEL_FIELDS(notices, agents, tasks, departures, seats, transfer)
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

/// From an agent that leaves for good: it uploads these, and the board is to have them for as long as their task.
struct KeepFiles {
  TaskId task{};
  std::vector<Digest> digests;

  ARTEL_FIELDS(task, digests)
};
inline constexpr std::size_t kept_files_max = 10'000;

}  // namespace artel
