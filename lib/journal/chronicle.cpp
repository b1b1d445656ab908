#include "lib/journal/chronicle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/overloaded.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/journal/journals.hpp"

namespace artel {

struct Chronicle::State {
  /// Core-seconds that a seat has held, up to `since`.
  struct Tenure {
    double core_seconds = 0;
    Duration since{};
    std::uint32_t cores = 0;

    double held_until(Duration now) const { return core_seconds + (cores * std::max(to_seconds(now - since), 0.0)); }
  };

  explicit State(std::shared_ptr<const Graph> graph) : view(std::move(graph)) {}

  std::optional<TaskEvent> take_in(SeatId author, const Entry& entry);
  TaskEvent describe(SeatId author, const Fact& fact) const;
  TaskEvent describe(SeatId author, const Claimed& claimed) const;
  TaskEvent describe(const Receipt& receipt) const;
  std::string name(SeatId seat) const { return view.roster()[seat].agent; }
  std::string name(SubtaskId subtask) const { return name_of(view.task(), subtask); }

  Journals journals;
  View view;
  std::map<SeatId, Tenure> tenures;
  std::size_t reshuffles = 0;
};

std::optional<TaskEvent> Chronicle::State::take_in(SeatId author, const Entry& entry) {
  const auto* declared = std::get_if<Declared>(&entry.fact);
  const SeatId subject = declared != nullptr ? declared->seat : author;
  const Liveness before = view.roster()[subject].standing.liveness;
  if (!view.apply(author, entry)) return std::nullopt;

  const Member& member = view.roster()[subject];
  if (declared != nullptr && member.standing.liveness == before) return std::nullopt;  // Somebody said so first.
  Tenure& tenure = tenures[subject];
  tenure = {tenure.held_until(entry.at), entry.at, member.is_live() ? member.offer.resources.cores : 0};

  TaskEvent event = describe(author, entry.fact);
  if (event.event.empty()) return std::nullopt;
  if (event.event == "reshuffled") ++reshuffles;
  event.time = entry.at;
  event.agent = name(subject);
  return event;
}

TaskEvent Chronicle::State::describe(SeatId author, const Fact& fact) const {
  return std::visit(
      Overloaded{
          [](const Joined& joined) -> TaskEvent {
            const std::uint32_t cores = joined.offer.resources.cores;
            if (cores == 0) return {.event = "joined", .reason = "with no cores, to look after files"};
            return {.event = "joined",
                    .reason = fmt::format("{}with {} core{}", joined.founder ? "as founder, " : "", cores,
                                          cores == 1 ? "" : "s")};
          },
          [](const Offered& offered) -> TaskEvent { return {.event = "offered", .reason = offered.reason}; },
          [](const Declared& declared) -> TaskEvent {
            if (declared.liveness == Liveness::alive) return {.event = "returned", .reason = declared.reason};
            return {.event = declared.liveness == Liveness::lost ? "lost" : "left", .reason = declared.reason};
          },
          [&](const Claimed& claimed) { return describe(author, claimed); },
          [&](const Planned& planned) {
            TaskEvent event{.event = "reshuffled", .reason = planned.reason};
            for (const Move& move : planned.moves)
              event.moved.push_back({name(move.from), name(move.to), move.subtasks});
            return event;
          },
          [&](const Started& started) -> TaskEvent { return {.event = "started", .subtask = name(started.subtask)}; },
          [&](const Receipt& receipt) { return describe(receipt); },
          [&](const Abandoned& abandoned) -> TaskEvent {
            return {.event = "stopped", .subtask = name(abandoned.subtask), .reason = abandoned.reason};
          },
          [](const auto&) { return TaskEvent{}; },
      },
      fact);
}

TaskEvent Chronicle::State::describe(SeatId author, const Claimed& claimed) const {
  if (claimed.grants.empty()) return {};
  const SubtaskId first = claimed.grants.front().subtask;
  TaskEvent event{.event = "handed-over",
                  .subtask = claimed.grants.size() == 1 ? name(first) : "",
                  .moved = {{name(author), name(claimed.owner), static_cast<std::uint32_t>(claimed.grants.size())}}};
  switch (claimed.grounds) {
    case Grounds::planned:
      event.reason = "as planned";
      return event;
    case Grounds::asked:
      event.reason = fmt::format("{} had a free core", name(claimed.owner));
      return event;
    case Grounds::refused:
      event.reason = fmt::format("{} lacks the resources", name(author));
      return event;
    case Grounds::seized:
      event.event = "seized";
      event.reason = "needed, with nobody to run it";
      return event;
    case Grounds::backup:
      event.event = "reshuffled";
      for (const OpenRun& run : view.runs_on(Liveness::alive, first)) event.moved.front().from = name(run.seat);
      event.reason = fmt::format("{} is late on {}, and gets a backup", name(first), event.moved.front().from);
      return event;
    case Grounds::retry:
      break;
  }
  return {};
}

TaskEvent Chronicle::State::describe(const Receipt& receipt) const {
  TaskEvent event{.event = "finished", .subtask = name(receipt.subtask), .failure = receipt.failure};
  if (receipt.reissued) {
    event.event = "restored";
    event.reason = "more work rests on its earlier run";
  } else if (receipt.failure) {
    event.event = receipt.failure->will_retry ? "retrying" : "failed";
    event.reason = receipt.failure->reason;
  }
  return event;
}

Chronicle::Chronicle(std::shared_ptr<const Graph> graph) : state_(std::make_unique<State>(std::move(graph))) {}

Chronicle::~Chronicle() = default;

std::vector<TaskEvent> Chronicle::read(std::span<const Span> spans) {
  std::vector<std::pair<SeatId, const Entry*>> added;
  for (const Span& span : spans) {
    state_->journals.merge(span, [&](SeatId author, const Entry& entry) { added.emplace_back(author, &entry); });
  }
  std::ranges::stable_sort(added, {}, [](const auto& entry) { return entry.second->at; });

  std::vector<TaskEvent> events;
  for (const auto& [author, entry] : added) {
    if (auto event = state_->take_in(author, *entry)) events.push_back(std::move(*event));
  }
  return events;
}

std::vector<Cursor> Chronicle::cursors() const { return state_->journals.cursors(); }

Progress Chronicle::progress(Duration elapsed, bool ended) const {
  const View& view = state_->view;
  const Lineage& lineage = view.lineage();
  Progress progress{.total = view.graph().size(), .reshuffles = state_->reshuffles};

  double useful_seconds = 0;
  for (const SubtaskId subtask : view.graph().subtasks()) {
    const SignedReceipt standing = lineage.standing(subtask);
    if (lineage.is_doomed(subtask)) {
      ++progress.skipped;
    } else if (!lineage.is_needed(subtask)) {
      ++(standing->failure ? progress.failed : progress.done);
      if (!standing->failure) useful_seconds += to_seconds(standing->duration) * view.graph().needs(subtask).cores;
    } else if (const auto runs = view.runs_on(Liveness::alive, subtask); !ended && !runs.empty()) {
      ++progress.running;
      useful_seconds += std::max(to_seconds(elapsed - runs.front().since), 0.0) * view.graph().needs(subtask).cores;
    }
  }

  double held_seconds = 0;
  for (const auto& [seat, tenure] : state_->tenures) held_seconds += tenure.held_until(elapsed);
  if (held_seconds > 0) progress.useful_load = std::min(useful_seconds / held_seconds, 1.0);

  std::set<std::string> members;
  for (const auto& [seat, member] : view.roster().all()) {
    if (ended ? member.joined : member.is_live()) members.insert(member.agent);
  }
  progress.members.assign(members.begin(), members.end());

  if (const auto remaining = ended ? std::optional<Duration>(0s) : time_to_finish(view, elapsed)) {
    progress.forecast = elapsed + *remaining;
  }
  return progress;
}

std::vector<FailedSubtask> Chronicle::failures() const {
  std::vector<FailedSubtask> failures;
  for (const SubtaskId subtask : state_->view.graph().subtasks()) {
    const SignedReceipt standing = state_->view.lineage().standing(subtask);
    if (!standing || !standing->failure) continue;
    failures.push_back({state_->name(subtask), state_->name(standing.author), *standing->failure});
  }
  return failures;
}

}  // namespace artel
