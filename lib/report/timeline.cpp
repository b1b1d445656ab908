#include "lib/report/timeline.hpp"

#include <algorithm>
#include <array>

#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

/// The runs and steps show these.
constexpr std::array<std::string_view, 10> routine_events{"skipped",     "checkpointed", "started", "finished",
                                                          "stopped",     "restored",     "reused",  "offered",
                                                          "handed-over", "seized"};

/// A receipt that is issued again is a copy, but for its claim.
bool stands(const Receipt& receipt, SignedReceipt standing) {
  if (!standing || !standing->reissued) return standing.receipt == &receipt;
  return standing->read == receipt.read && standing->wrote == receipt.wrote && standing->duration == receipt.duration;
}

}  // namespace

std::string_view to_string(Timeline::Outcome outcome) {
  constexpr std::array names{"running", "done", "failed", "retried", "stopped", "lost", "superseded"};
  return names.at(index_of(outcome));
}

void Timeline::take_in(const View& view, SeatId author, const KeptEntry& entry) {
  const Member& member = view.roster()[author];
  entry.visit(Overloaded{
      [&](const Joined&) { follow(member, entry.at); },
      [&](const Offered&) { follow(member, entry.at); },
      [&](const Declared& declared) {
        for (const SeatId seat : view.roster().affected_by(declared)) follow(view.roster()[seat], entry.at);
      },
      [&](const Started& started) {
        histories_[started.subtask].round = entry.round;
        resume(open(seat_of(member), started.subtask, entry.at), started.resumed);
      },
      [&](const Checkpointed& checkpointed) { save(seat_of(member), checkpointed, entry.at); },
      [&](const Receipt& receipt) {
        histories_[receipt.subtask].round = entry.round;
        take_in(member, receipt, entry.at);
      },
      [&](const Abandoned& abandoned) {
        Seat& seat = seat_of(member);
        if (const auto run = seat.open_runs.find(abandoned.subtask); run != seat.open_runs.end()) {
          close(seat, run->second, entry.at, Outcome::stopped, abandoned.reason);
        }
      },
      [&](const Holds& holds) {
        if (holds.fetch_ms == 0 || holds.digests.empty()) return;
        const Duration start = std::max<Duration>(entry.at - std::chrono::milliseconds(holds.fetch_ms), {});
        append(transfers_, Change::Of::transfer,
               {seat_of(member).lane, holds.source, start, entry.at, holds.digests[0]});
      },
      [](const auto&) {},
  });
}

/// An agent that takes a new seat gets its old lane back.
Timeline::Seat& Timeline::seat_of(const Member& member) {
  if (const auto known = seats_.find(member.seat); known != seats_.end()) return known->second;
  std::uint32_t lane = 0;
  while (lane < lanes_.size() && (lanes_[lane].agent != member.agent || !seats_.at(occupants_[lane]).gone_at)) ++lane;
  if (lane == lanes_.size()) {
    lanes_.push_back({member.agent});
    occupants_.emplace_back();
  }
  occupants_[lane] = member.seat;
  // Gone, so that its first standing counts as a step.
  return seats_[member.seat] = {.lane = lane, .liveness = Liveness::left};
}

void Timeline::follow(const Member& member, Duration at) {
  if (!member.joined) return;
  step(seat_of(member), at, member.standing.liveness, member.is_live() ? member.offer.resources.cores : 0,
       member.standing.reason);
}

void Timeline::step(Seat& seat, Duration at, Liveness liveness, std::uint32_t cores, const std::string& reason) {
  if (seat.liveness == liveness && seat.cores == cores) return;
  seat.cores = cores;
  append(steps_, Change::Of::step, {seat.lane, at, liveness, cores});
  if (std::exchange(seat.liveness, liveness) == liveness) return;

  const bool is_gone = liveness != Liveness::alive;
  seat.gone_at = is_gone ? std::optional(at) : std::nullopt;
  for (const auto& [subtask, number] : seat.open_runs) {
    if (is_gone && runs_[number].end) continue;
    Run& run = change(number);
    run.end = is_gone ? std::optional(std::max(at, run.start)) : std::nullopt;
    run.outcome = !is_gone ? Outcome::running : liveness == Liveness::lost ? Outcome::lost : Outcome::stopped;
    run.reason = is_gone ? reason : "";
  }
}

Timeline::RunNumber Timeline::open(Seat& seat, SubtaskKey subtask, Duration at) {
  if (const auto earlier = seat.open_runs.find(subtask); earlier != seat.open_runs.end()) {
    close(seat, earlier->second, at, Outcome::stopped, "it was started again");
  }
  const auto row = static_cast<std::uint32_t>(std::find(seat.busy_rows.begin(), seat.busy_rows.end(), false) -
                                              seat.busy_rows.begin());
  if (row == seat.busy_rows.size()) seat.busy_rows.emplace_back();
  seat.busy_rows[row] = true;
  lanes_[seat.lane].rows = std::max(lanes_[seat.lane].rows, row + 1);

  const auto number = static_cast<RunNumber>(runs_.size());
  Run run{.subtask = subtask, .lane = seat.lane, .row = row, .start = at};
  if (seat.gone_at) {  // The news of its loss has overtaken its last entries.
    run.end = std::max(at, *seat.gone_at);
    run.outcome = Outcome::lost;
  }
  append(runs_, Change::Of::run, std::move(run));
  histories_[subtask].runs.push_back(number);
  return seat.open_runs[subtask] = number;
}

void Timeline::close(Seat& seat, RunNumber number, Duration at, Outcome outcome, std::string reason) {
  Run& run = change(number);
  run.end = at;
  run.outcome = outcome;
  run.reason = std::move(reason);
  seat.busy_rows[run.row] = false;
  seat.open_runs.erase(run.subtask);
}

void Timeline::take_in(const Member& author, const Receipt& receipt, Duration at) {
  unsettled_.push_back(&receipt);
  if (receipt.reissued) return;
  Seat& seat = seat_of(author);
  const auto started = seat.open_runs.find(receipt.subtask);
  if (const std::vector<RunNumber>& runs = histories_[receipt.subtask].runs;
      receipt.failure && started == seat.open_runs.end() && !runs.empty() &&
      runs_[runs.back()].outcome == Outcome::retried) {
    change(runs.back()).outcome = Outcome::failed;  // It was in doubt, and has been found to be the command's own.
    return;
  }
  const RunNumber run = started != seat.open_runs.end()
                            ? started->second
                            : open(seat, receipt.subtask, std::max<Duration>(at - receipt.duration, {}));
  runs_[run].command_time = receipt.duration;
  if (receipt.failure) {
    return close(seat, run, at, receipt.failure->will_retry ? Outcome::retried : Outcome::failed,
                 receipt.failure->reason);
  }
  close(seat, run, at, Outcome::done, "");
  histories_[receipt.subtask].successes.push_back({run, author.seat, &receipt});
}

void Timeline::resume(RunNumber number, Duration work) {
  if (work == 0s) return;
  runs_[number].resumed = work;
  for (const RunNumber earlier : histories_[runs_[number].subtask].runs) {
    const std::vector<Save>& saves = runs_[earlier].saves;
    if (const auto used = std::ranges::find(saves, work, &Save::work); used != saves.end())
      change(earlier).kept_until = used->time;
  }
}

void Timeline::save(const Seat& seat, const Checkpointed& checkpointed, Duration at) {
  const auto run = seat.open_runs.find(checkpointed.subtask);
  if (checkpointed.custody != Custody::made || run == seat.open_runs.end()) return;
  std::vector<Save>& saves = change(run->second).saves;
  if (saves.size() == saves_max) saves.erase(saves.begin());
  saves.push_back({at, checkpointed.checkpoint.saved});
}

void Timeline::settle(const View& view, std::span<const SubtaskId> changes) {
  learn_contents(view);
  for (const Receipt* receipt : std::exchange(unsettled_, {})) {
    if (const auto subtask = view.graph().find(receipt->subtask)) judge(view, *subtask);
  }
  for (const SubtaskId subtask : changes) judge(view, subtask);
}

void Timeline::judge(const View& view, SubtaskId subtask) {
  const Lineage& lineage = view.lineage();
  if (!view.graph().is_command(subtask) || lineage.is_pinned(subtask)) return;
  const auto history = histories_.find(view.graph().key(subtask));
  if (history == histories_.end() || is_before(history->second.round, view.loops().settled().round)) return;
  const SignedReceipt standing = lineage.standing(subtask);
  std::vector<Success>& successes = history->second.successes;
  const auto original = std::ranges::find_if(
      successes, [&standing](const Success& success) { return stands(*success.receipt, standing); });
  for (Success& success : successes) {
    const bool is_standing = original != successes.end() && &success == &*original;
    const bool counts = is_standing && !lineage.is_needed(subtask);
    success.has_counted |= counts;
    // Its parents' receipts may still be on their way.
    if (!success.has_counted && !lineage.fingerprint(subtask)) continue;
    if (counts == (runs_[success.run].outcome == Outcome::done)) continue;
    Run& run = change(success.run);
    run.outcome = counts ? Outcome::done : Outcome::superseded;
    run.superseded_at =
        counts ? std::nullopt : std::optional(superseded_at(history->second, success, view.latest_time()));
    const Seat& seat = seats_.at(success.seat);
    const bool went_with_agent = seat.liveness == Liveness::lost && seat.gone_at == run.superseded_at;
    run.reason = counts                           ? ""
                 : went_with_agent || is_standing ? "its outputs were lost"
                                                  : "another run counts in its place";
  }
}

/// A page may span the whole task, so the moment is found from what came after.
Duration Timeline::superseded_at(const History& history, const Success& success, Duration now) const {
  Duration time = seats_.at(success.seat).gone_at.value_or(now);
  for (const RunNumber other : history.runs) {
    if (runs_[other].start > runs_[success.run].start) time = std::min(time, runs_[other].start);
  }
  return std::max(time, *runs_[success.run].end);
}

void Timeline::learn_contents(const View& view) {
  if (!std::exchange(knows_shipped_files_, true)) {
    for (const File& file : view.task().files) {
      if (file.shipped) contents_.try_emplace(file.shipped->digest, Content{file.path, file.shipped->size});
    }
  }
  const auto learn = [&](SubtaskId maker, const Few<Blob>& wrote) {
    const std::span<const FileId> outputs = view.graph().declared_outputs(maker);
    for (std::size_t index = 0; index < std::min(outputs.size(), wrote.size()); ++index) {
      contents_.try_emplace(wrote[index].digest, Content{view.task().files[outputs[index]].path, wrote[index].size});
    }
  };
  for (const Receipt* receipt : unsettled_) {
    if (const auto maker = view.graph().find(receipt->subtask)) learn(*maker, receipt->wrote);
    for (const Piece& piece : receipt->pieces)
      contents_.try_emplace(piece.blob.digest, Content{piece.path, piece.blob.size});
  }
}

const Timeline::Content& Timeline::content_of(const Transfer& transfer) const {
  static const Content unknown;
  const auto found = contents_.find(transfer.digest);
  return found == contents_.end() ? unknown : found->second;
}

void Timeline::forget_settled_rounds(const View& view) {
  const Round settled = view.loops().settled().round;
  for (auto& [id, seat] : seats_) {
    // Its agent says no more of a run that somebody else's has made needless.
    for (const auto& [subtask, run] : std::map(seat.open_runs)) {
      if (!runs_[run].end && is_before(histories_[subtask].round, settled))
        close(seat, run, view.latest_time(), Outcome::stopped, "its round is over");
    }
  }
  std::erase_if(histories_, [settled](const auto& entry) { return is_before(entry.second.round, settled); });
  if (runs_.size() > histories_.size() + (2 * settled_subtasks_shown_max)) drop_oldest_runs();
}

void Timeline::drop_oldest_runs() {
  const std::vector<Run> old = std::exchange(runs_, {});
  const std::size_t first_recent = old.size() - settled_subtasks_shown_max;
  std::map<RunNumber, std::vector<RunNumber*>> references;
  for (auto& [subtask, history] : histories_) {
    for (RunNumber& run : history.runs) references[run].push_back(&run);
    for (Success& success : history.successes) references[success.run].push_back(&success.run);
  }
  for (auto& [id, seat] : seats_) {
    for (auto& [subtask, run] : seat.open_runs) references[run].push_back(&run);
  }

  std::erase_if(changes_,
                [](const Change& each) { return each.of == Change::Of::run || each.of == Change::Of::transfer; });
  for (RunNumber run = 0; run < old.size(); ++run) {
    if (const auto found = references.find(run); found != references.end()) {
      for (RunNumber* reference : found->second) *reference = static_cast<RunNumber>(runs_.size());
    } else if (run < first_recent) {
      continue;
    }
    append(runs_, Change::Of::run, old[run]);
  }
  std::unordered_map<Digest, Content> contents = std::exchange(contents_, {});
  knows_shipped_files_ = false;
  for (const Transfer& transfer : std::exchange(transfers_, {})) {
    if (transfer.end < old[first_recent].start) continue;
    append(transfers_, Change::Of::transfer, transfer);
    contents_.insert(contents.extract(transfer.digest));
  }
}

void Timeline::mark(std::span<const TaskEvent> events) {
  for (const TaskEvent& event : events) {
    if (std::ranges::count(routine_events, event.event) > 0) continue;
    if (!event.subtask.empty() && event.event != "reshuffled" && ++subtask_marks_ > subtask_marks_max) continue;
    append(marks_, Change::Of::mark, event);
  }
}

void Timeline::end(Duration time) {
  for (auto& [id, seat] : seats_) {
    if (seat.liveness == Liveness::alive) step(seat, time, Liveness::left, 0, "the task ended");
  }
}

Timeline::Run& Timeline::change(RunNumber run) {
  changes_.push_back({Change::Of::run, run});
  return runs_[run];
}

}  // namespace artel
