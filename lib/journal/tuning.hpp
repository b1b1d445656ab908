#pragma once

#include <cstddef>

#include "lib/base/time.hpp"

namespace artel {

// The tuned constants of a view, each with what moving it would cost. None is needed for a right result. Limits on
// sizes stand beside the code that they bound.

// ---- Estimates ----

/// More steadies an estimate, and follows a change later.
inline constexpr std::size_t samples_kept = 15;
/// Fewer lets deadlines and backups go by an estimate sooner, and by a worse one.
inline constexpr std::size_t samples_trusted = 3;
/// A plan that leaves a member out is made again when times prove so much longer. Less replans over noise.
inline constexpr int underestimate_factor = 3;
/// Long enough that a first plan spreads the work, and short enough that it does not move gigabytes to do so.
inline constexpr Duration blind_guess = 1s;

// ---- Snapshots ----

/// More leaves fewer superseded entries in memory and in a snapshot, and walks the journals more often.
inline constexpr std::size_t lasting_bytes_per_passing_byte = 4;

// ---- Blame for deaths ----

/// The evidence that a subtask kills its agents. More lets it take more of them, and less fails more innocent ones.
inline constexpr std::size_t deaths_min = 3;
inline constexpr double chance_max = 1e-3;
/// For a subtask that is all there is to go by, and for a pool in which no run of its length can end.
inline constexpr std::size_t deaths_max = 20;
/// So much of the agents' time before the task counts too, unless the pool is younger. With none, a subtask that kills
/// at once would be no worse than the pool.
inline constexpr double seconds_of_calm = 10;
/// A keeper that died, or a folder that could not be made, may be a passing fault. More tries a broken node for longer.
inline constexpr std::size_t mishaps_per_node_max = 3;
/// After so many hand-overs, only a subtask's own failures say whom it fits. Fewer gives a faulty node more to fail.
inline constexpr std::uint32_t hops_by_record_max = 100;

}  // namespace artel
