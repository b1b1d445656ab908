#include "agent/community/work/executor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/community/tuning.hpp"
#include "agent/community/work/command.hpp"
#include "agent/community/work/votes.hpp"
#include "lib/journal/cached_runs.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

/// Enough that the next inputs arrive while the cores are busy, and few enough that a hand-over wastes little.
std::size_t lookahead(std::uint32_t cores) { return (2 * std::size_t{cores}) + 2; }

}  // namespace

void Executor::reconsider(SubtaskId subtask) {
  const auto found = runs_.find(subtask);
  if (found == runs_.end()) return;
  Run& run = found->second;
  const Lineage& lineage = replica_.view.lineage();
  if (lineage.fingerprint(subtask) != run.read) {
    if (!run.outdated_at) run.outdated_at = node_.clock.beat;
    const bool has_little_to_lose = node_.clock.now - run.since < node_.clock.timing.heartbeat;
    if (has_little_to_lose || node_.clock.beat >= *run.outdated_at + beats_to_outlive_inputs)
      halt(run, "its inputs were made again");
    return;
  }
  run.outdated_at.reset();
  if (lineage.is_needed(subtask) || run.stopped_because) return;
  learn_from_losing(subtask, run);
  halt(run, "another run served first");
}

void Executor::on_beat() {
  warm_rules_.on_beat();
  for (const auto& [subtask, run] : runs_) {
    if (run.outdated_at) reconsider(subtask);
  }
  if (node_.is_paused && replica_.view.task().deadline && !runs_.empty()) give_up_what_would_be_late();
}

void Executor::give_up_what_would_be_late() {
  const View& view = replica_.view;
  if (node_.pool.size.value_or(0) < 2 && view.roster().live().size() < 2) return;  // Nobody else could run it.
  Table<SubtaskId, Duration> work = remaining_work(view, replica_.time());
  for (const auto& [subtask, run] : runs_) {
    // With no estimate, it takes at least as long as it has.
    const Duration whole =
        view.estimates().work(subtask).value_or(run.resumed + (paused_at_.value_or(node_.clock.now) - run.since));
    work[subtask] = std::max<Duration>(whole - view.checkpoints().saved(subtask), 0s);
  }
  const Table<SubtaskId, Duration> ranks = upward_ranks(view.graph(), work);
  const Duration latest = *view.task().deadline - (node_.clock.timing.heartbeat * beats_to_move_a_run);
  for (auto& [subtask, run] : runs_) {
    if (replica_.time() + ranks[subtask] >= latest) move(run);
  }
}

void Executor::move(Run& run) {
  if (!run.stopped_because && !std::exchange(run.is_moving, true)) node_.effects.emit(StopRun{run.id, true});
}

void Executor::drop_settled_runs() {
  std::erase_if(runs_, [this](const auto& entry) {
    const bool is_settled = is_before(entry.second.stamp, replica_.view.loops().settled().round);
    if (is_settled) node_.effects.emit(StopRun{entry.second.id});
    return is_settled;
  });
}

void Executor::on_checkpoint_saved(const CheckpointSaved& saved) {
  const auto found = std::ranges::find(runs_, saved.run, [](const auto& run) { return run.second.id; });
  if (found == runs_.end()) return;
  auto& [subtask, run] = *found;
  run.saved_at = node_.clock.now;
  preempted_unsaved_.erase(replica_.view.graph().key(subtask));
  checkpoints_.on_saved(subtask, {saved.blob, saved.is_directory, run.read, run.resumed + saved.after});
}

bool Executor::is_outlasted_by(SubtaskId subtask) const {
  const View& view = replica_.view;
  return !view.task().rule_of(subtask).has_checkpoint && node_.is_outlasted_by(view.estimates().work(subtask));
}

void Executor::learn_from_losing(SubtaskId subtask, const Run& run) {
  const SignedReceipt winner = replica_.view.lineage().standing(subtask);
  if (!winner.is_success() || winner.is_cached_run() || winner->claim <= run.claim || run.was_paused) return;
  const Duration work = from_seconds(to_seconds(winner->duration) * replica_.view.roster()[winner.author].offer.speed);
  node_.speed_meter.was_overtaken(work, replica_.clock.now - run.since + run.resumed, replica_.clock.now);
}

void Executor::follow_withdrawal() {
  if (node_.is_paused && !paused_at_) paused_at_ = node_.clock.now;
  for (auto& [subtask, run] : runs_) {
    run.was_paused |= node_.is_paused;
    if (!node_.is_paused && replica_.view.task().rule_of(subtask).has_checkpoint) move(run);
  }
}

bool Executor::is_paused() const {
  return replica_.clock.beat < paused_until_beat_ && replica_.view.plan_edition() == plan_at_slowing_;
}

void Executor::advance() {
  start_order_.begin_pass();
  if (!node_.is_paused) paused_at_.reset();
  if (node_.withdrawing) follow_withdrawal();
  if (replica_.is_called_off()) return;
  const View& view = replica_.view;
  if (const double speed = replica_.self().offer.speed;
      std::exchange(seen_speed_, speed) > 2 * speed && view.roster().live().size() > 1) {
    plan_at_slowing_ = view.plan_edition();
    paused_until_beat_ = replica_.clock.beat + 2;
  }
  if (is_paused()) return;
  Pass pass{.is_open = std::ranges::none_of(runs_, [](const auto& run) { return run.second.alone; })};
  for (auto& [urgency, item] : ready_queue_.items()) {
    if (pass.waiting == lookahead(replica_.self().offer.resources.cores)) return backfill_beyond(urgency, pass);
    consider(urgency, item, pass);
    if (pass.is_over) return;
  }
}

/// However many subtasks wait for memory or the like, those of other rules may fit beside them.
void Executor::backfill_beyond(const ReadyQueue::Urgency& first_unseen, Pass& pass) {
  if (!start_order_.is_held_up()) return;
  std::size_t rules_seen = 0;
  for (const ReadyQueue::Urgency& first : ready_queue_.firsts()) {
    if (++rules_seen > rules_backfilled_max) return;
    const auto& siblings = ready_queue_.items_of(replica_.view.graph()[std::get<SubtaskId>(first)].rule);
    for (auto next = siblings.lower_bound(first_unseen); next != siblings.end(); ++next) {
      if (!pass.is_open || pass.is_over || pass.unsupplied >= 2 * std::size_t{free_cores()}) return;
      pass.waiting = 0;
      if (!consider(*next, ready_queue_.items().at(*next), pass)) break;
    }
  }
}

bool Executor::consider(const ReadyQueue::Urgency& urgency, ReadyQueue::Item& item, Pass& pass) {
  const SubtaskId subtask = item.subtask;
  if (reservations_.holds_back(subtask)) return false;
  ++pass.waiting;
  if (retries_.awaits_a_witness(subtask)) return false;

  const std::uint32_t cores = replica_.self().offer.resources.cores;
  const std::optional<FileId> missing = missing_input(item);
  // Large files share the link, so those for later would delay those for now, and may be fetched in vain.
  const bool has_its_turn = !item.is_bulky || (pass.bulky < cores && pass.waiting <= cores + free_cores());
  if (missing && has_its_turn) order_inputs(item);
  if (missing && item.is_bulky) ++pass.bulky;
  const PoolCounts pool{node_.pool.size, node_.pool.departures,
                        node_.clock.timing.heartbeat * static_cast<std::int64_t>(node_.clock.beat)};
  const Deadliness deadliness = deadliness_of(replica_.view, subtask, replica_.time(), pool, node_.config.blame_after);
  if (auto reason = reason_to_give_up(subtask, missing, deadliness)) {
    // The rest of the ready queue may rest on an earlier success that this displaces.
    replica_.give_up(subtask, {.reason = std::move(*reason)});
    pass.is_over = true;
    return false;
  }
  if (missing) {
    const bool would_fit = ready_queue_.has_large_needs() && node_.cores.can_run(replica_.view.needs(subtask));
    if (would_fit) ++pass.unsupplied;
    return would_fit;
  }

  const bool alone = deadliness == Deadliness::suspected;
  const bool can_start = pass.is_open && !is_running(subtask) && !is_outlasted_by(subtask) &&
                         (!alone || runs_.empty()) && start_order_.admits(urgency, free_cores());
  if (alone) pass.is_open = false;
  if (!can_start) return false;
  const auto [is_ready, checkpoint] = checkpoints_.prepare(subtask);
  if (!is_ready) {
    pass.is_open = false;  // Or others would take the core, each for a whole run.
    return false;
  }
  start(subtask, alone, checkpoint);
  --pass.waiting;
  return true;
}

Duration Executor::work_of(const Run& run) const {
  return from_seconds(to_seconds(node_.clock.now - run.since) * run.cores * node_.speed_meter.speed());
}

Duration Executor::work_done() const {
  Duration work = work_ended_;
  for (const auto& [subtask, run] : runs_) work += work_of(run);
  return work;
}

void Executor::stop() {
  for (const auto& [subtask, run] : std::exchange(runs_, {})) node_.effects.emit(StopRun{run.id});
  warm_rules_.stop();
}

std::uint32_t Executor::free_cores() const {
  const std::uint32_t cores = replica_.self().offer.resources.cores;
  return cores - std::min(cores, replica_.view.workload(replica_.me).busy_cores);
}

Duration Executor::longest_run_so_far() const {
  Duration longest{};
  for (const auto& [subtask, run] : runs_) longest = std::max(longest, replica_.clock.now - run.since);
  return longest;
}

std::optional<FileId> Executor::missing_input(ReadyQueue::Item& item) {
  const auto is_here = [this](FileId input) {
    return node_.stored.contains(replica_.view.lineage().content(input)->digest);
  };
  if (!item.awaited) {
    item.awaited = replica_.view.lineage().inputs_of(item.subtask);
    std::erase_if(*item.awaited, is_here);
    std::uint64_t bytes = 0;
    for (const FileId input : *item.awaited) bytes += replica_.view.lineage().content(input)->size;
    item.is_bulky = fetcher_.is_bulky(bytes);
    std::ranges::reverse(*item.awaited);
  }
  std::vector<FileId>& awaited = *item.awaited;
  while (!awaited.empty() && is_here(awaited.back())) awaited.pop_back();
  return awaited.empty() ? std::nullopt : std::optional(awaited.back());
}

void Executor::order_inputs(ReadyQueue::Item& item) {
  if (std::exchange(item.is_ordered, true)) return;
  std::for_each(item.awaited->rbegin(), item.awaited->rend(), [this](FileId input) { fetcher_.require(input); });
  if (item.is_bulky) ready_queue_.book(item.subtask);
}

std::optional<std::string> Executor::reason_to_give_up(SubtaskId subtask, std::optional<FileId> missing,
                                                       Deadliness deadliness) const {
  const View& view = replica_.view;
  if (view.is_running(subtask)) return std::nullopt;
  if (deadliness == Deadliness::proven) {
    const std::vector<OpenRun> deaths = view.runs_on(Liveness::lost, subtask);
    std::vector<std::string> agents;
    agents.reserve(deaths.size());
    for (const OpenRun& run : deaths) agents.push_back(view.roster()[run.seat].agent);
    return fmt::format("{} agents died while running it ({})", deaths.size(), fmt::join(agents, ", "));
  }
  if (view.claims().setbacks(subtask).full_disks >= full_disks_max) {
    return fmt::format("it ran out of disk space {} times", full_disks_max);
  }
  if (missing && !view.holdings().is_available(view.lineage().content(*missing)->digest)) {
    return fmt::format("the board has lost its input {}; submit the task again", view.task().files[*missing].path);
  }
  return std::nullopt;
}

void Executor::start(SubtaskId subtask, bool alone, const std::optional<Checkpoint>& checkpoint) {
  const View& view = replica_.view;
  const SubtaskKey key = view.graph().key(subtask);
  const Claim claim = view.claims()[subtask].claim;
  // Whoever sees that it has started may count on us to have its inputs.
  for (const FileId input : view.graph().all_inputs(subtask)) fetcher_.announce(input);
  fetcher_.advance();
  const Hash128 read = *view.lineage().fingerprint(subtask);
  const Duration resumed = checkpoint ? checkpoint->saved : 0s;
  const bool is_cold = warm_rules_.is_cold(subtask);
  replica_.write(Started{key, claim, read, resumed, is_cold});
  // If it kills this agent before the next batch, the others should know what did it.
  if (claim.epoch > (view.task().rule_of(subtask).at_most ? 1 : 0)) replica_.push_to(board_seat);

  const RunId id = node_.effects.new_run();
  node_.cores.begin_run(id, replica_.me, view.needs(subtask), node_.clock.now,
                        ready_queue_.time_for(subtask) - resumed);
  runs_[subtask] = {id,
                    claim,
                    read,
                    cache_key_of(view.graph(), view.lineage(), subtask),
                    node_.clock.now,
                    alone,
                    view.loops().stamp_of(subtask),
                    resumed,
                    is_cold};
  runs_[subtask].cores = view.needs(subtask).cores;
  runs_[subtask].memory = view.needs(subtask).memory;
  StartRun start{id, replica_.task, key, claim, command_for(view, subtask, replica_.task, replica_.self().agent)};
  start.command.warm = warm_rules_.begin_run(subtask);
  start.command.copies_bytes_max = node_.config.limits.disk.value_or(0) / 2;
  // An agent that must leave sooner stops the run itself.
  if (!start.command.checkpoint.empty()) start.command.grace = std::max(node_.config.limits.grace, OwnerLimits{}.grace);
  if (checkpoint) {
    const std::string path(without_slash(start.command.checkpoint));
    start.command.resumes_from = {checkpoint->is_directory ? path + '/' : path, checkpoint->blob};
  }
  start.verification = verification_of(view.task().rule_of(subtask));
  node_.effects.emit(std::move(start));
}

void Executor::halt(Run& run, std::string reason) {
  if (run.stopped_because) return;
  run.stopped_because = std::move(reason);
  node_.effects.emit(StopRun{run.id});
}

}  // namespace artel
