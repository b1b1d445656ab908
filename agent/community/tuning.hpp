#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/base/time.hpp"

namespace artel {

// The tuned constants of a community, each with what moving it would cost. None is needed for a right result. Limits on
// sizes stand beside the code that they bound, and what differs with a community's size in protocol.hpp.

// ---- Failure detection ----

/// How many more a member pings for each that is silent. More finds several deaths at once sooner, for more traffic.
inline constexpr std::size_t further_per_silence = 3;
inline constexpr std::size_t ring_watchers_max = 24;
/// More rides out more broken links, for two messages each.
inline constexpr std::size_t witnesses_asked = 2;
/// Witnesses are asked for this many rounds before the verdict: one to ping the suspect, and one to report.
inline constexpr std::uint32_t hearing_rounds = 2;
/// A seat that reaches no witness is more likely the one that is cut off, and waits this many times as long. More
/// leaves a true last survivor idle for longer.
inline constexpr std::uint32_t unconfirmed_factor = 3;
/// Fewer heals a partition sooner, and dials the dead more often.
inline constexpr std::uint64_t rounds_between_lost_dials = 2;
/// With no newcomer for so long, a crowd stops waiting for more. Fewer has its members dial the wrong neighbours.
inline constexpr std::uint64_t beats_to_end_a_gathering = 3;

/// What is made again in less is not parked by an agent that leaves for good.
inline constexpr Duration costly_time_min = 500ms;

// ---- Gossip ----

/// Longer saves messages; a member that dies takes up to this much of its news with it.
inline constexpr Duration interval_among_few = 40ms;
/// The same in an open task, whose client waits for each ending.
inline constexpr Duration interval_for_a_client = 3ms;
/// Longer saves messages, but news must reach the steward well before a run looks late to it.
inline constexpr Duration interval_up_max = 300ms;
/// What goes down a crowd's tree is everybody's news, to everybody, and most of what a crowd costs. More makes every
/// view older.
inline constexpr int ups_per_down = 3;
/// A batch is taken to have reached everybody after this many more. More repeats news; fewer leaves gaps to be asked
/// for.
inline constexpr int batches_to_spread = 5;

/// More leaves a smaller gap in the user's events after a long outage of the boards, and takes memory meanwhile.
inline constexpr std::size_t history_bytes_without_a_board = std::size_t{8} << 20U;

// ---- Holding cores ----

/// A seat gives back shared cores after waiting for so many of its own runs' lengths. Fewer causes reshuffles, and more
/// leaves its task waiting.
inline constexpr int grains_shut_out_max = 2;
/// A seat that has given up cores takes none for so long. Fewer would have it take them back on an old notice.
inline constexpr std::uint64_t beats_to_a_fresh_notice = 3;
/// In a large crowd a seat waits for so many rounds before it gives up an idle core, and before it takes one back.
/// Fewer has the last steps of a task drown in such changes.
inline constexpr std::uint64_t rounds_to_settle = 4;
/// A far slower member that owns less than one part in this many of its share makes room. Less drops members that still
/// help.
inline constexpr std::size_t little_share = 3;
/// When a steward gives way. Sooner keeps recovery quick, but each change costs a new tree.
inline constexpr std::size_t late_beats_to_step_back = 3;
inline constexpr double link_enough_for_a_steward = 16e6;
inline constexpr std::size_t steps_back_max = 3;

// ---- The steward ----

/// A survey walks the whole graph, so a larger one is surveyed less often. More takes the steward's time; less leaves
/// stragglers and the notice waiting.
inline constexpr std::size_t subtasks_surveyed_per_beat = 100'000;
/// Up to this size the founder renews the notice before its first run. More delays that run.
inline constexpr std::size_t subtasks_surveyed_at_once = 10'000;
/// Up to this size every failure renews the notice. More makes a task with many failures quadratic.
inline constexpr std::size_t subtasks_surveyed_at_a_failure = 300;
/// Between two surveys for subtasks that are new. Less takes more of the steward's time; more leaves them to be asked
/// for.
inline constexpr Duration survey_pause_per_subtask = 20us;
/// Each further join puts a plan off, up to so many times. More saves plans, and leaves newcomers idle.
inline constexpr int gatherings_max = 4;
/// A file of unknown size is taken to be this large where a link is slow. More keeps small work off that node too.
inline constexpr std::uint64_t bytes_feared = std::uint64_t{4} << 20U;

// ---- Snapshots of a loop ----

/// A snapshot must let members forget so many subtasks. Fewer saves memory, and parks the loop's state more often.
inline constexpr std::size_t snapshot_gain_min = 384;
/// Parking may keep a link busy for one part in so many of the time...
inline constexpr int time_per_parking_time = 20;
/// ...unless so many are to be forgotten. Then it does not wait for the board either, and its files have only their
/// holders.
inline constexpr std::size_t snapshot_gain_overdue = 20'000;

// ---- The search for a better plan ----

/// More find a little more, and each takes a core from its subtasks.
inline constexpr std::size_t searchers_max = 4;
/// Posing the problem and judging the answer hold up the loop, for some milliseconds at these sizes.
inline constexpr std::size_t searched_subtasks_max = 2'000;
inline constexpr std::uint64_t first_plan_steps_max = 3'000'000;
/// Shorter subtasks are shared out better by asking than by any plan.
inline constexpr Duration searched_work_min = 200ms;
/// A member's searches together take no more than one part in so many of the task's length. Fewer may cost more than a
/// plan gains.
inline constexpr int lengths_per_search = 100;
inline constexpr Duration search_time_min = 10ms;
inline constexpr double search_steps_per_second = 100e6;
/// A search is worth beginning with the first, and gains little past the second.
inline constexpr std::uint64_t plans_per_search_min = 10;
inline constexpr std::uint64_t plans_per_search_max = 500;
/// Before a search, it lets joins and hand-overs settle. After it, it lets each hear what those before it have found.
/// Longer makes the answer staler.
inline constexpr Duration searchers_pause = 30ms;
/// A plan must gain this much, since it moves files about, and the times that it rests on are rough.
inline constexpr double clear_gain = 0.04;

// ---- Work ----

/// Doubles with each ask that brings nothing, up to a heartbeat. Longer leaves a free core idle.
inline constexpr Duration first_ask_interval = 5ms;
/// A member asks only so many others. More finds work sooner, and needs more connections.
inline constexpr std::size_t givers_max = 8;
/// A giver stops looking after so many. More finds a rare fit, and holds up its loop.
inline constexpr std::size_t candidates_refused_max = 64;
/// An agent resumes only when its disk has room again, so this many in a row are the subtask's own doing. Fewer fails
/// innocent ones.
inline constexpr std::uint32_t full_disks_max = 5;
/// Inputs that a returning member has made again are mostly displaced in their turn within this. More lets a doomed run
/// go on.
inline constexpr std::uint64_t beats_to_outlive_inputs = 2;
/// More clears a subtask that met several bad nodes, and runs a wrong one more often.
inline constexpr std::size_t runs_to_settle_a_doubt_max = 2;
/// How long to wait for an agent that has not tried, in the pool's patiences: those that are there may be busy, or
/// unfit. Longer saves more healthy tasks, and fails wrong ones later.
inline constexpr std::uint32_t wait_to_retry = 1;
inline constexpr std::uint32_t wait_for_any_agent = 3;
inline constexpr std::uint32_t wait_for_a_fitting_agent = 200;
inline constexpr std::uint32_t wait_for_a_silent_member = 20;

/// A paused run is given up this long before the last moment at which another agent could still meet the deadline.
inline constexpr std::uint64_t beats_to_move_a_run = 4;

/// With cores to spare, a seat looks at so many rules for a subtask that could start. More holds up its loop.
inline constexpr std::size_t rules_backfilled_max = 256;
/// It keeps room for one of its next so many wide or scarce subtasks, if that has no more parents than the second.
inline constexpr std::size_t upcoming_subtasks_max = 8;
inline constexpr std::size_t upcoming_parents_max = 64;

/// A run with a checkpoint makes room for another task only if no more than this is unsaved, until that task has
/// waited for the second time. More loses more where a command does not save on SIGTERM.
inline constexpr Duration unsaved_time_max = 1min;
inline constexpr Duration wait_for_a_checkpoint_max = 10min;
/// One that has gone on from a checkpoint is left alone for so long. Less spends more of the time on starting again.
inline constexpr Duration resumed_turn = 1min;
/// Nor is one stopped this near to its start or its end.
inline constexpr std::uint64_t beats_not_worth_a_stop = 2;

/// An open task with no work keeps its warm processes for so long. More holds memory; less has a user wait for imports.
inline constexpr Duration warm_linger = 2min;
/// An output goes into its receipt up to this size, if its rule asks for that. More fills every member's memory.
inline constexpr std::uint64_t reported_bytes_max = 2048;

// ---- Files ----

/// At once. More hides latency, and has the urgent files share the link. Those fetched ahead leave room for what is
/// required now.
inline constexpr std::size_t transfers_max = 8;
inline constexpr std::size_t transfers_ahead_max = 4;
inline constexpr std::size_t uploads_max = 8;
/// Inputs that take longer are fetched in order and only once, which pins their subtask. Less keeps more subtasks from
/// moving.
inline constexpr Duration bulky_time = 100ms;
/// Behind a link that is this many times slower than ours, it is better to share a faster one. Less loads the holders.
inline constexpr double slowness_max = 3;
/// What any second copy costs in messages, entries and disk work. More makes fewer, and a death dearer.
inline constexpr Duration copy_overhead = 20ms;
/// Second copies may fill one part in so many of a slow link. Fewer delays the files that are waited for.
inline constexpr int slow_link_price = 10;
/// To make a file again beyond a slow link is a second run, so it must gain this much. More leaves tasks behind slow
/// links.
inline constexpr int gain_factor_min = 2;
inline constexpr Duration gain_min = 2s;
/// A holder of a checkpoint is passed over after so many cut transfers. More waits longer for one behind a broken link.
inline constexpr std::uint32_t checkpoint_fetches_max = 3;
/// Longer spares a full board, and goes on later once it has room.
inline constexpr std::uint64_t beats_after_full_board = 4;
/// An agent must load the graph before it can speak. Less gives up on one that has reusable work.
inline constexpr Duration loading_per_subtask = 20us;
/// A member that checks cached runs may have many files to hash, or a file system that hangs. It gets this many times
/// an absent agent's time; less runs subtasks that could be reused.
inline constexpr int patience_with_a_member = 10;

}  // namespace artel
