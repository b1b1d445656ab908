#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lib/base/time.hpp"

namespace artel {

// The tuned constants of an agent and its node, each with what moving it would cost. None is needed for a right result.
// Limits on sizes stand beside the code that they bound.

// ---- Tasks ----

/// Before it applies for the same task again: long enough for the board to learn that it left, and why.
inline constexpr std::uint64_t beats_after_leaving = 2;
/// Fewer has an agent that cannot load a task keep others from its seats.
inline constexpr std::uint64_t beats_after_failed_load = 8;
/// For a board that does not answer. Longer rides out a longer outage, and holds the seat and its files.
inline constexpr Duration result_kept_for = 24h;
/// With no seat, it lets go of connections and memory: twice, since the first is freed in the background. Sooner has it
/// dial again between tasks.
inline constexpr std::array<std::uint64_t, 2> beats_before_rest{4, 8};
/// How far waiting cores are lent to other tasks. More fills them better, and delays the task that holds them.
inline constexpr std::uint32_t seats_per_core_max = 3;
inline constexpr int grains_apart_max = 4;

// ---- Giving cores to another task ----

/// A seat that was given cores keeps them for so long. Fewer passes the odd core to and fro, with two reshuffles each
/// time; more keeps a third task waiting.
inline constexpr std::uint64_t beats_of_a_turn = 10;
/// A core that has had nothing to do for this long, and for longer than its task's longest subtask, goes to any task
/// that has work. Fewer takes cores from tasks that are only between two steps.
inline constexpr std::uint64_t beats_to_give_up_an_idle_core = 10;
/// Cores are held for a board's answer, or for a new seat, for so long. More leaves them idle when that does not come.
inline constexpr std::uint64_t beats_to_hold_cores = 2;

// ---- Speed ----

/// So many runs must all be off by this factor. Less follows a node sooner, and reshuffles over noise.
inline constexpr std::size_t runs_weighed = 3;
inline constexpr double speed_factor = 1.5;
/// So slow that to wait for a third run would cost more than it tells.
inline constexpr double crawl_factor = 3;
/// A crawling node is tried again at a twentieth of the time, and each later try costs half as much. More leaves a
/// recovered node idle.
inline constexpr int slowdown_per_time_lost = 20;
inline constexpr int slowdown_doublings_max = 8;
/// Any other slow node is tried again after this many times its last slow run, which costs three more such runs.
inline constexpr int slow_speed_lasts_for_runs = 60;

// ---- The link ----

/// The evidence that moves its rate; the last factor is for a link that was found slow. Less follows sooner, and
/// reshuffles over noise.
inline constexpr std::size_t transfers_weighed = 6;
inline constexpr std::size_t reports_weighed = 64;
inline constexpr double rate_factor = 3;
inline constexpr double slow_rate_factor = 1.5;
/// A fast transfer speaks for the link for this long, once others have turned slow. Longer blames the peers of a link
/// that has just broken.
inline constexpr Duration fast_transfer_counts_for = 5s;
/// A node that is blamed is given few transfers, so the verdict lapses. Shorter tries a slow link more often.
inline constexpr Duration reports_last = 10min;

}  // namespace artel
