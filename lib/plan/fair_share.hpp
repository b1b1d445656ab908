#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "lib/base/fields.hpp"
#include "lib/base/ids.hpp"
#include "lib/base/time.hpp"

// Which of two tasks gets a core. Boards publish the figures, and every agent draws the same conclusion from them.
namespace artel {

/// What a user has of the pool.
struct Usage {
  std::string user;
  std::uint32_t cores = 0;  // Held now.
  double recent = 0;        // Cores held lately, as a fading mean.
  Duration active_for{};    // Since it last had no open task.

  double total() const { return cores + recent; }
  ARTEL_POSITIONS(user, cores, recent, active_for)
};

/// All that counts for a task against others.
struct Entitlement {
  TaskId task{};
  Usage usage;
  std::int32_t priority = 0;
  double reward_per_work = 0;
  Duration age{};
  std::optional<Duration> deadline;   // None if it cannot be met.
  std::uint32_t held = 0;             // Cores, as are the next two.
  std::uint32_t needed = 0;           // As in Pace.
  std::uint32_t narrowest = 1;        // Of its subtasks.
  bool lacks_cores = false;           // For subtasks that are ready.
  bool is_overdue = false;            // Its user's other tasks have passed it over for too long.
  double share = 0;                   // While the pool is busy, the cores of an equal share.
  std::optional<std::uint64_t> turn;  // Of a task that was sold to the receiver's cluster.

  ARTEL_POSITIONS(task, usage, priority, reward_per_work, age, deadline, held, needed, narrowest, lacks_cores,
                  is_overdue, share, turn)
};

/// Of one user's tasks, the least gets a free core.
using TaskOrder = std::tuple<bool, std::int32_t, bool, double, Duration, std::uint32_t, Duration, TaskId>;
TaskOrder order_among_own(const Entitlement& task);

/// For a free core: a sold task in its turn; a task with work for it now; the user who has least; and then the above.
bool goes_first(const Entitlement& one, const Entitlement& other);

/// For a core that both hold.
bool runs_first(const Entitlement& one, const Entitlement& other);

/// How many cores should go from `holder` to `taker`, in steps of `step` and up to `most`.
std::uint32_t cores_due(Entitlement taker, Entitlement holder, std::uint32_t step, std::uint32_t most);

}  // namespace artel
