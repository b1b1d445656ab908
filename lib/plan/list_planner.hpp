#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/plan/offer.hpp"

namespace artel {

enum class WorkerId : std::uint32_t {};

/// What is left of a task, and who is there to do it.
struct Situation {
  struct Running {
    SubtaskId subtask{};
    WorkerId worker{};
    Duration remaining{};
  };
  struct FileFacts {
    std::uint64_t bytes = 0;  // A guess, until it is made.
    std::vector<WorkerId> holders;
  };

  Table<WorkerId, Offer> workers;
  Table<SubtaskId, Duration> work;  // At speed 1. Zero for what need not run, and only for that.
  std::vector<Running> running;
  std::function<FileFacts(FileId)> file;
  std::function<bool(WorkerId, SubtaskId)> fits;
  std::function<std::optional<WorkerId>(SubtaskId)> owner;  // Keeps a subtask when nobody would do better.
  /// It has been shared out. Until then its owner is just the founder.
  std::function<bool(SubtaskId)> is_settled;
};

struct Schedule {
  Table<WorkerId, std::vector<SubtaskId>> lanes;  // Each in the order of starting. What no worker fits is in none.
  std::size_t left_out = 0;                       // Beyond the horizon.
  Duration length{};
};

/// The subtasks that a plan is to place, most urgent first. Of a huge graph these are only the first, so that a plan
/// takes milliseconds and fits one message.
struct Backlog {
  struct Item {
    SubtaskId subtask{};
    Duration rank{};
    std::uint64_t export_bytes = 0;  // What would have to leave its worker sooner or later.
    std::optional<WorkerId> pin;
  };
  std::vector<Item> items;
  std::size_t left_out = 0;
  bool has_uneven_links = false;  // Only then are exports counted.
};
Backlog backlog_of(const Graph& graph, const Situation& situation, std::size_t horizon);

/// Takes the subtasks by upward rank, and gives each to its pin, or else to the worker where it ends soonest, transfers
/// counted.
Schedule plan_by_rank(const Graph& graph, const Situation& situation, Backlog backlog);

}  // namespace artel
