#include "lib/report/event_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "lib/base/overloaded.hpp"
#include "lib/base/text.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/journal/journals.hpp"
#include "lib/report/members.hpp"
#include "lib/report/timeline.hpp"

namespace artel {
namespace {

/// So that it never rounds to 100%.
constexpr double load_with_repeats_max = 0.99;

/// An event whose subtask has no name yet: the rest of the page may bring it into the graph.
struct PendingEvent {
  TaskEvent event;
  std::optional<SubtaskKey> subtask;
};

PendingEvent describe_run(const Receipt& receipt) {
  TaskEvent event{.event = "finished"};
  if (receipt.failure) event.failure = *receipt.failure;
  if (receipt.warning) event.reason = *receipt.warning;
  if (!receipt.reissued && receipt.duration > 0s) event.run = {{}, receipt.duration, receipt.usage};
  if (receipt.reissued) {
    event.event = "restored";
    event.reason = "more work rests on its earlier run";
  } else if (receipt.failure) {
    event.event = receipt.failure->will_retry ? "retrying" : "failed";
    if (receipt.failure->in_doubt) event.event = "doubted";
    event.reason = receipt.failure->reason;
  }
  return {std::move(event), receipt.subtask};
}

std::vector<LoopProgress> progress_of_loops(const View& view) {
  std::vector<LoopProgress> loops;
  for (const UntilLoop& loop : view.task().loops) {
    const std::vector<std::string>& last_rounds = view.loops().growing().loops().last_rounds;
    LoopProgress progress{loop.variable, loop.cap, std::nullopt, loops.size() < last_rounds.size()};
    if (progress.has_ended) progress.round = std::stoll(last_rounds[loops.size()]);
    if (const auto current = view.loops().current(); current && &loop == view.loops().open())
      progress.round = number_of(*current);
    loops.push_back(std::move(progress));
  }
  return loops;
}

}  // namespace

const LoopProgress* Progress::open_loop() const {
  const auto open = std::ranges::find(loops, false, &LoopProgress::has_ended);
  return open == loops.end() ? nullptr : &*open;
}

struct EventLog::State {
  /// Core-seconds that a seat has held, up to `since`.
  struct CoreTime {
    double core_seconds = 0;
    Duration since{};
    std::uint32_t cores = 0;
    std::map<SubtaskKey, std::uint32_t> runs;  // With their cores, which they hold even once none is offered.

    double held_until(Duration now) const { return core_seconds + (cores * std::max(to_seconds(now - since), 0.0)); }
  };

  explicit State(std::shared_ptr<const Graph> posted) : view(std::move(posted), settled_subtasks_shown_max) {}

  void take_in(SeatId author, const KeptEntry& entry, std::vector<PendingEvent>& pending_events);
  void count_cores(const Member& member, Duration at);
  void count_run(SeatId author, const KeptEntry& entry);
  PendingEvent describe_liveness(const Member& member, SeatId author, Duration at) const;
  void tell_of_faults(std::vector<TaskEvent>& events);
  PendingEvent describe(SeatId author, const KeptEntry& entry) const;
  PendingEvent describe(SeatId author, const Claimed& claimed) const;
  void tell_of_unrun(std::span<const SubtaskId> changes, std::vector<TaskEvent>& events);
  void tell(std::vector<PendingEvent> pending_events, std::vector<TaskEvent>& events);
  void forget_settled_rounds();
  std::string name(SeatId seat) const { return view.roster()[seat].agent; }
  std::string name(SubtaskId subtask) const { return name_of(view.task(), subtask); }

  Journals journals;
  View view;
  std::map<SeatId, CoreTime> core_times;
  std::size_t reshuffles = 0;
  std::size_t starts = 0;  // From no checkpoint.
  std::unordered_set<SubtaskKey> told_unrun;
  std::uint64_t snapshots_seen = 0;
  std::set<std::pair<std::string, Family>> told_faulty;
  Timeline* timeline = nullptr;
};

void EventLog::State::take_in(SeatId author, const KeptEntry& entry, std::vector<PendingEvent>& pending_events) {
  // A verdict may count for nothing, or undo those of the member that it is about.
  std::map<SeatId, Liveness> before;
  const auto* declared = entry.get_if<Declared>();
  if (declared != nullptr) {
    for (const SeatId seat : view.roster().affected_by(*declared)) before[seat] = view.roster()[seat].standing.liveness;
  }
  view.apply(author, entry);
  if (timeline != nullptr) timeline->take_in(view, author, entry);
  for (const auto& [seat, liveness] : before) {
    if (view.roster()[seat].standing.liveness == liveness) continue;
    count_cores(view.roster()[seat], entry.at);
    PendingEvent pending = describe_liveness(view.roster()[seat], author, entry.at);
    const auto is_its_loss = [&pending](const PendingEvent& told) {
      return told.event.event == "lost" && told.event.agent == pending.event.agent;
    };
    const bool is_undone = pending.event.event == "returned" && seat != declared->seat;
    const auto loss = is_undone ? std::ranges::find_if(pending_events.rbegin(), pending_events.rend(), is_its_loss)
                                : pending_events.rend();
    loss == pending_events.rend() ? pending_events.push_back(std::move(pending))
                                  : void(pending_events.erase(std::next(loss).base()));
  }
  count_run(author, entry);
  count_cores(view.roster()[author], entry.at);

  PendingEvent pending = describe(author, entry);
  if (pending.event.event.empty()) return;
  if (pending.event.event == "reshuffled") ++reshuffles;
  if (pending.event.event == "started" && !pending.event.saved) ++starts;
  pending.event.time = entry.at;
  pending.event.agent = name(author);
  pending_events.push_back(std::move(pending));
}

void EventLog::State::count_cores(const Member& member, Duration at) {
  CoreTime& core_time = core_times[member.seat];
  core_time.core_seconds = core_time.held_until(at);
  core_time.since = at;
  std::uint32_t held = member.offer.resources.cores;
  if (held < core_time.cores) {
    std::uint32_t busy = 0;
    for (const auto& [subtask, cores] : core_time.runs) busy += cores;
    held = std::clamp(busy, held, core_time.cores);
  }
  core_time.cores = member.is_live() ? held : 0;
}

void EventLog::State::count_run(SeatId author, const KeptEntry& entry) {
  auto& runs = core_times[author].runs;
  if (const auto* started = entry.get_if<Started>()) {
    if (const auto subtask = view.graph().find(started->subtask))
      runs[started->subtask] = view.graph().needs(*subtask).cores;
  }
  if (const auto* receipt = entry.get_if<Receipt>()) runs.erase(receipt->subtask);
  if (const auto* abandoned = entry.get_if<Abandoned>()) runs.erase(abandoned->subtask);
}

PendingEvent EventLog::State::describe_liveness(const Member& member, SeatId author, Duration at) const {
  TaskEvent event{.time = at, .event = "left", .agent = member.agent, .reason = member.standing.reason};
  if (member.standing.liveness == Liveness::lost) {
    event.event = "lost";
    event.by = name(author);
  } else if (member.standing.liveness == Liveness::alive) {
    event.event = "returned";
    event.reason = "it was taken for lost";
  }
  return {std::move(event)};
}

PendingEvent EventLog::State::describe(SeatId author, const KeptEntry& entry) const {
  return entry.visit(Overloaded{
      [](const Joined& joined) -> PendingEvent {
        const std::uint32_t cores = joined.offer.resources.cores;
        if (cores == 0) return {{.event = "joined", .reason = "with no cores, to look after files"}};
        return {{.event = "joined",
                 .reason = fmt::format("{}with {} core{}", joined.founder ? "as founder, " : "", cores,
                                       cores == 1 ? "" : "s")}};
      },
      [](const Offered& offered) -> PendingEvent {
        const std::uint32_t cores = offered.offer.resources.cores;
        const std::string why =
            offered.reason.empty() || offered.reason.starts_with("went ") ? "" : ": it " + offered.reason;
        return {{.event = "offered", .reason = fmt::format("{} core{}{}", cores, cores == 1 ? "" : "s", why)}};
      },
      [&](const Claimed& claimed) { return describe(author, claimed); },
      [&](const Planned& planned) -> PendingEvent {
        if (planned.is_routine) return {};
        TaskEvent event{.event = "reshuffled", .reason = planned.reason, .is_for_a_fault = planned.is_for_a_fault};
        for (const Move& move : planned.moves) {
          // An agent that has come back has a new seat.
          if (name(move.from) != name(move.to)) event.moved.push_back({name(move.from), name(move.to), move.subtasks});
        }
        return {std::move(event)};
      },
      [](const Added& added) -> PendingEvent {
        const auto count = std::ranges::count(added.batch->subtasks, SubtaskKind::command, &Subtask::kind);
        if (count == 0) return {{.event = added.batch->closes ? "closed" : ""}};
        return {{.event = "added", .reason = fmt::format("{} subtask{}", count, count == 1 ? "" : "s")}};
      },
      [](const Started& started) -> PendingEvent {
        if (started.resumed == 0s) return {{.event = "started"}, started.subtask};
        const std::string reason =
            fmt::format("from its checkpoint, which saves {} of work", format_duration(started.resumed));
        return {{.event = "started", .reason = reason, .saved = started.resumed}, started.subtask};
      },
      [](const Checkpointed& checkpointed) -> PendingEvent {
        if (checkpointed.custody != Custody::made) return {};
        const Checkpoint& checkpoint = checkpointed.checkpoint;
        const std::string reason =
            fmt::format("{} of work, in {}", format_duration(checkpoint.saved), format_size(checkpoint.blob.size));
        return {{.event = "checkpointed", .reason = reason, .saved = checkpoint.saved}, checkpointed.subtask};
      },
      [&](const Settled& settled) -> PendingEvent {
        const bool is_a_restart = settled.pins.empty() && settled.forgotten == 0 && &view.loops().settled() == &settled;
        if (!is_a_restart) return {};
        return {{.event = "restarted",
                 .reason = "the state of a loop was lost with all its holders, so the loops begin again"}};
      },
      [](const Receipt& receipt) { return describe_run(receipt); },
      [](const Blacklisted& blacklisted) -> PendingEvent {
        return {{.event = "blacklisted",
                 .reason = fmt::format("{} gave a wrong answer; what rested on its word is done again",
                                       blacklisted.volunteer)}};
      },
      [](const Abandoned& abandoned) -> PendingEvent {
        return {{.event = "stopped", .reason = abandoned.reason, .is_for_a_fault = abandoned.memory > 0},
                abandoned.subtask};
      },
      [](const auto&) { return PendingEvent{}; },
  });
}

PendingEvent EventLog::State::describe(SeatId author, const Claimed& claimed) const {
  const bool stays =
      claimed.grounds != Grounds::seized && claimed.grounds != Grounds::backup && name(author) == name(claimed.owner);
  if (claimed.grants.empty() || stays) return {};
  PendingEvent pending{
      {.event = "handed-over",
       .moved = {{name(author), name(claimed.owner), static_cast<std::uint32_t>(claimed.grants.size())}}}};
  if (claimed.grants.size() == 1) pending.subtask = claimed.grants.front().subtask;
  TaskEvent& event = pending.event;
  switch (claimed.grounds) {
    case Grounds::planned:
      event.reason = "as planned";
      return pending;
    case Grounds::asked:
      event.reason = fmt::format("{} had a free core", name(claimed.owner));
      return pending;
    case Grounds::refused:
      event.reason =
          name(author) + (view.roster()[author].offer.resources.cores == 0 ? " has given up its cores"
                                                                           : " cannot run it, or has failed it");
      return pending;
    case Grounds::seized:
      event.event = "seized";
      event.moved.front().from.clear();  // Not the steward, but whoever has gone.
      event.reason = "needed, with nobody to run it";
      return pending;
    case Grounds::backup:
      event.event = "reshuffled";
      event.is_for_a_fault = true;
      event.moved.front().from = name(claimed.straggler);
      event.reason = fmt::format("is late on {}, and gets a backup", name(claimed.straggler));
      return pending;
    case Grounds::retry:
    case Grounds::permit:
      break;
  }
  return {};
}

void EventLog::State::tell_of_unrun(std::span<const SubtaskId> changes, std::vector<TaskEvent>& events) {
  const Lineage& lineage = view.lineage();
  for (const SubtaskId subtask : changes) {
    if (!view.graph().is_command(subtask) || view.graph()[subtask].is_retired) continue;
    const bool is_reused = lineage.standing(subtask).is_cached_run() && !lineage.is_needed(subtask);
    const bool is_skipped = lineage.is_skipped(subtask) && view.loops().is_reached(view.graph()[subtask].round);
    if (!(is_reused || is_skipped) || !told_unrun.insert(view.graph().key(subtask)).second) continue;
    events.push_back({.time = view.latest_time(),
                      .event = is_reused ? "reused" : "skipped",
                      .subtask = name(subtask),
                      .reason = is_reused ? "" : "it names a file that was not made"});
  }
}

void EventLog::State::tell(std::vector<PendingEvent> pending_events, std::vector<TaskEvent>& events) {
  const std::vector<SubtaskId> changes = view.take_changes();
  for (auto& [event, key] : pending_events) {
    if (key) {
      const std::optional<SubtaskId> subtask = view.graph().find(*key);
      if (!subtask) continue;  // Its directory has since been made again, without its file.
      event.subtask = name(*subtask);
      if (event.run) event.run->rule = view.task().rule_of(*subtask).name;
      if (event.event == "reshuffled") event.reason = fmt::format("{} {}", event.subtask, event.reason);
    }
    events.push_back(std::move(event));
  }
  tell_of_unrun(changes, events);
  tell_of_faults(events);
  if (timeline != nullptr) timeline->settle(view, changes);
}

/// So that following a loop takes no more memory the longer it runs.
void EventLog::State::forget_settled_rounds() {
  view.take_admitted();
  view.take_settled_files();
  if (std::exchange(snapshots_seen, view.loops().snapshots()) == view.loops().snapshots()) return;
  std::erase_if(told_unrun, [this](SubtaskKey key) {
    const std::optional<SubtaskId> subtask = view.graph().find(key);
    return !subtask || view.graph()[*subtask].is_retired;
  });
  if (timeline != nullptr) timeline->forget_settled_rounds(view);
  if (journals.mark_superseded()) journals.drop_superseded(journals.counts());
}

void EventLog::State::tell_of_faults(std::vector<TaskEvent>& events) {
  for (const TrackRecords::Fault& fault : view.track_records().faults()) {
    if (!told_faulty.emplace(name(fault.seat), view.track_records().family_of(fault.subtask)).second) continue;
    events.push_back({.time = view.latest_time(),
                      .event = "faulty",
                      .agent = name(fault.seat),
                      .reason = fmt::format("it failed {} ({}), which succeeded elsewhere", name(fault.subtask),
                                            fault.failure->reason)});
  }
}

EventLog::EventLog(std::shared_ptr<const Graph> posted) : state_(std::make_unique<State>(std::move(posted))) {}

EventLog::~EventLog() = default;

std::vector<TaskEvent> EventLog::read(std::span<const Span> spans) {
  // Each journal keeps its order, though its times may go back: every board stamps a batch by its own clock.
  std::vector<std::tuple<Duration, SeatId, const KeptEntry*>> added;
  std::map<SeatId, Duration> latest;
  for (const Span& span : spans) {
    state_->journals.merge(span, [&](SeatId author, const KeptEntry& entry) {
      added.emplace_back(latest[author] = std::max(latest[author], entry.at), author, &entry);
    });
  }
  std::ranges::stable_sort(added, {}, [](const auto& entry) { return std::get<Duration>(entry); });

  std::vector<TaskEvent> events;
  std::vector<PendingEvent> pending_events;
  for (const auto& [time, author, entry] : added) {
    // A snapshot leaves no trace of how its rounds went.
    if (entry->is_one_of<Settled>()) state_->tell(std::exchange(pending_events, {}), events);
    state_->take_in(author, *entry, pending_events);
  }
  state_->tell(std::move(pending_events), events);
  state_->forget_settled_rounds();
  return events;
}

void EventLog::draw_on(Timeline& timeline) { state_->timeline = &timeline; }

const View& EventLog::view() const { return state_->view; }

std::vector<Cursor> EventLog::cursors() const { return state_->journals.cursors(); }

Progress EventLog::progress(Duration elapsed, bool ended) const {
  const View& view = state_->view;
  const Lineage& lineage = view.lineage();
  const Settled& settled = view.loops().settled();
  Progress progress{.total = settled.forgotten + settled.left_out,
                    .done = settled.forgotten,
                    .reused = settled.reused,
                    .skipped = settled.left_out,
                    .reshuffles = state_->reshuffles,
                    .loops = progress_of_loops(view)};

  double useful_seconds = to_seconds(settled.core_time);
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.graph().is_command(subtask) || !view.loops().is_reached(view.graph()[subtask].round)) continue;
    ++progress.total;
    const SignedReceipt standing = lineage.standing(subtask);
    if (lineage.is_doomed(subtask) || lineage.is_skipped(subtask)) {
      ++progress.skipped;
    } else if (!lineage.is_needed(subtask) && standing.is_cached_run()) {
      ++progress.done;
      ++progress.reused;
    } else if (!lineage.is_needed(subtask)) {
      ++(standing->failure ? progress.failed : progress.done);
      if (!standing->failure) useful_seconds += to_seconds(standing->duration) * view.graph().needs(subtask).cores;
    } else if (const auto runs = view.runs_on(Liveness::alive, subtask); !ended && !runs.empty()) {
      ++progress.running;
      useful_seconds += std::max(to_seconds(elapsed - runs.front().since + runs.front().resumed), 0.0) *
                        view.graph().needs(subtask).cores;
    }
  }

  double held_seconds = 0;
  for (const auto& [seat, core_time] : state_->core_times) held_seconds += core_time.held_until(elapsed);
  const bool has_repeats = state_->starts > progress.done - progress.reused + progress.running;
  if (held_seconds > 0)
    progress.useful_load = std::min(useful_seconds / held_seconds, has_repeats ? load_with_repeats_max : 1.0);

  progress.members = ended ? all_who_took_part(view.roster()) : live_members(view.roster());

  for (const TrackRecords::Fault& fault : view.track_records().faults())
    progress.faulty.push_back({state_->name(fault.seat), state_->name(fault.subtask), *fault.failure, fault.runs});

  progress.deadline = view.task().deadline;
  if (ended) {
    progress.forecast = elapsed;
    return progress;
  }
  if (view.loops().open() != nullptr) return progress;
  std::optional<Outlook> outlook = firm_outlook(view, elapsed);
  progress.is_forecast_firm = outlook.has_value();
  if (!outlook) outlook = rough_outlook(view, elapsed);
  if (const auto left = outlook ? outlook->time_with(offers_of_members(view)) : std::nullopt) {
    progress.forecast = elapsed + *left;
  }
  return progress;
}

std::vector<FailedSubtask> EventLog::failures() const {
  std::vector<FailedSubtask> failures;
  for (const SubtaskId subtask : state_->view.graph().subtasks()) {
    const SignedReceipt standing = state_->view.lineage().standing(subtask);
    if (!standing || !standing->failure) continue;
    failures.push_back({state_->name(subtask), state_->name(standing.author), *standing->failure});
  }
  return failures;
}

}  // namespace artel
