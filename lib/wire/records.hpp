#pragma once

// What boards keep, and all kinds of message speak of.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/amount.hpp"
#include "lib/journal/entry.hpp"
#include "lib/plan/demand.hpp"
#include "lib/wire/market_messages.hpp"

namespace artel {

/// What a credential lets its holder do.
enum class Role : std::uint8_t { board, user, agent, volunteer };

/// The user that the pool's own key acts as. It may cancel any task.
inline constexpr std::string_view pool_key_name = "pool.key";

enum class Mode : std::uint8_t { init, choose_task, wait, join_community, choose_subtask, execute };
enum class TaskStatus : std::uint8_t { waiting, running, done, failed, rejected, cancelled };

/// As users see them: `choose-task`, `done`.
std::string_view to_string(Mode mode);
std::string_view to_string(TaskStatus state);

/// All that a board knows of a task before anybody works on it.
struct Posting {
  TaskId task{};
  std::string name;
  Blob graph;  // The encoded Task, in the board's store.
  std::uint32_t subtasks = 0;
  Demand demand;
  std::optional<Duration> deadline;
  double reward = 0;
  std::string seal;        // Its user's signature, which hosts verify: see lib/net/seal.hpp.
  std::string user;        // The board's host reads it off the seal.
  std::uint32_t home = 0;  // The board that accepted it first, by its place in the pool file.
  double work = 0;         // Core-seconds, roughly.
  std::optional<Amount> budget;
  std::int32_t priority = 0;
  bool is_estimated = false;   // `work` rests on an estimate for every subtask.
  bool takes_batches = false;  // It was posted open.

  ARTEL_FIELDS(task, name, graph, subtasks, demand, deadline, reward, seal, user, home, work, budget, priority,
               is_estimated, takes_batches)
};

struct ResultFile {
  std::string path;  // A directory ends with '/'.
  Blob blob;
  bool is_only_kept = false;  // As in a File.

  ARTEL_POSITIONS(path, blob, is_only_kept)
};

struct Ending {
  TaskStatus state = TaskStatus::failed;
  std::string reason;
  std::vector<ResultFile> manifest;  // Of a failed task, the results that were made all the same.
  Duration elapsed{};                // The board fills it in.
  std::vector<Share> shares;  // The work that stands. If the task is not done, the board raises them to all that ran.
  std::optional<market::Sale> sale;  // The last. The board fills it in.
  double waived = 0;                 // The part of a sale that is not paid: what was reused, or all if it came late.

  ARTEL_FIELDS(state, reason, manifest, elapsed, shares, sale, waived)
};

/// A user pays, and the others earn.
enum class Party : std::uint8_t { agent, user, provider, broker };
std::string_view to_string(Party party);

struct Earning {
  std::string name;
  Duration work{};
  Amount amount = 0;
  Party party = Party::agent;

  auto operator<=>(const Earning&) const = default;
  ARTEL_POSITIONS(name, work, amount, party)
};

/// The work of an ended task, and how its reward and budget were shared out. It outlives the task.
struct Settlement {
  TaskId task{};
  std::vector<Earning> earnings;

  ARTEL_FIELDS(task, earnings)
};

}  // namespace artel
