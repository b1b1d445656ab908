#pragma once

#include <cstddef>

#include "lib/base/time.hpp"

namespace artel {

// The tuned constants of the quick plan, each with what moving it would cost. None is needed for a right result. Limits
// on sizes stand beside the code that they bound.

// ---- What moves ----

/// A plan from nothing must be this much shorter. Less moves subtasks for gains that rough times cannot show.
inline constexpr double owner_loyalty = 1.1;
/// The same for taking coupled strips apart, whose files then cross the network at every step. More leaves cores idle.
inline constexpr double strip_loyalty = 1.45;
/// An owner keeps this much of its share. Less moves single subtasks to and fro.
inline constexpr double share_tolerance = 1.02;
/// A longer chain of unlike steps is a strip. More lets the stages of a pipeline run on different workers.
inline constexpr std::size_t stages_max = 8;

// ---- How far it looks ----

/// The second is subtasks times workers weighed. More plans less often, and holds up the steward for longer.
inline constexpr std::size_t horizon_subtasks_max = 20'000;
inline constexpr std::size_t horizon_comparisons_max = 400'000;
/// For each subtask. More finds a better place in an uneven crowd, and shortens the horizon.
inline constexpr std::size_t workers_weighed_max = 64;
/// In a busy pool a task takes more than its share only if it keeps the cores this busy. Less wastes cores that others
/// miss.
inline constexpr double thrifty_load = 0.98;

// ---- Fair share ----

/// In cores. Less passes the odd core to and fro more often, and each move costs two reshuffles.
inline constexpr double usage_margin = 0.5;
/// A task takes cores that another needs for its deadline only if that has this many times as long left. Less moves
/// cores for little gain, and each move has inputs fetched again.
inline constexpr double deadline_margin = 1.5;
/// A pool is busy while its running tasks need over one part in so many. More has tasks with loose deadlines hold more
/// agents; less leaves cores idle that are missed later.
inline constexpr std::uint64_t busy_part = 3;
/// Longer makes up for more of the past, and keeps a heavy user waiting longer.
inline constexpr Duration usage_half_life = 5min;
/// What a core counts for while no other user waits. More has a user pay later for using an idle pool.
inline constexpr double uncontested_weight = 0.05;
/// Of a user's tasks that wait, the oldest then gets a turn. Shorter delays those with rewards and deadlines.
inline constexpr Duration overdue_after = 10min;

}  // namespace artel
