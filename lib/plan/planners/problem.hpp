#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/ids.hpp"
#include "lib/plan/list_planner.hpp"

/// All times here are seconds from now.
namespace artel::planning {

enum class JobId : std::uint32_t {};
enum class KindId : std::uint32_t {};

struct Worker {
  double speed = 1;
  double bytes_per_second = 100e6;
  std::vector<double> cores_free_at{0};  // One for each core.

  bool operator==(const Worker&) const = default;
};

/// How a worker takes to one kind of job.
struct Affinity {
  std::uint32_t cores = 1;  // That one job takes there. Zero if the worker does not fit.
  double slowdown = 1;      // Beyond what the worker's speed accounts for.
};

struct Edge {
  JobId parent{};
  std::uint64_t bytes = 0;
};

/// An input that no job makes: it is finished or shipped, or a running subtask will make it.
struct ExistingInput {
  std::vector<WorkerId> holders;  // Others fetch it from the first. With none, each fetches it at its own link rate.
  std::uint64_t bytes = 0;
  double ready_at = 0;

  bool operator==(const ExistingInput&) const = default;
};

/// A subtask that is neither finished nor running.
struct Job {
  double work = 0;            // Seconds at speed 1.
  std::vector<Edge> parents;  // Each parent once.
  std::vector<ExistingInput> existing_inputs;
  std::optional<KindId> kind;  // With none, it takes one core of any worker.
  /// It needs no worker, and ends as its last input is made. A child fetches its edge's bytes at its own link rate.
  bool is_junction = false;
};

/// A job takes work / speed. A transfer takes the latency plus bytes / the smaller link rate, or nothing on one worker.
/// The jobs may come in any order, but form no cycle, and some worker fits each.
struct Problem {
  Table<JobId, Job> jobs;
  Table<WorkerId, Worker> workers;  // Ties go to the earlier one.
  Table<KindId, Table<WorkerId, Affinity>> kinds;
  double latency = 0;
  std::optional<double> deadline;
};

struct Slot {
  WorkerId worker{};  // Means nothing for a junction.
  double start = 0;
  double end = 0;

  bool operator==(const Slot&) const = default;
};

struct Plan {
  Table<JobId, Slot> slots;
  double makespan = 0;  // The latest end of a job.
};

/// The rest of a task as a problem, with the situation's workers in their order. It leaves out the commands that no
/// worker fits, or that wait on such or on a placeholder.
struct Remainder {
  Problem problem;
  Table<JobId, SubtaskId> subtasks;
};
Remainder remainder_of(const Graph& graph, const Situation& situation);

/// Each worker's subtasks, in the order of starting.
Table<WorkerId, std::vector<SubtaskId>> lanes_of(const Remainder& remainder, const Plan& plan);

}  // namespace artel::planning
