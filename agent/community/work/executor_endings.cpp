// What the executor writes, and whom it tells, when a run has ended.

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "agent/community/files/second_copies.hpp"
#include "agent/community/tuning.hpp"
#include "agent/community/work/executor.hpp"
#include "agent/community/work/votes.hpp"
#include "lib/base/text.hpp"

namespace artel {
namespace {

/// Of one seat. Those of further runs stay with their agent.
constexpr std::size_t remains_uploaded_max = 100;

Rare<std::vector<InlineFile>> tiny_outputs_of(const RunEnded& ended) {
  std::vector<InlineFile> tiny;
  for (std::uint64_t bytes = 0; const InlineFile& file : ended.inline_files) {
    if (bytes + file.bytes.size() <= reported_bytes_max) bytes += tiny.emplace_back(file).bytes.size();
  }
  return tiny;
}

}  // namespace

void Executor::on_run_ended(const RunEnded& ended) {
  const auto found = std::ranges::find(runs_, ended.run, [](const auto& run) { return run.second.id; });
  if (found == runs_.end()) return;
  const auto [subtask, run] = *found;
  runs_.erase(found);
  work_ended_ += work_of(run);
  const SubtaskKey key = replica_.view.graph().key(subtask);
  if (replica_.view.task().rule_of(subtask).at_most) replica_.push_to(replica_.view.roster().steward());
  if (ended.outcome != RunOutcome::succeeded) checkpoints_.on_run_ended(subtask);
  if (run.stopped_because) return replica_.write(Abandoned{key, run.claim, *run.stopped_because});

  if (run.is_preempted && (ended.outcome == RunOutcome::stopped || ended.outcome == RunOutcome::checkpointed)) {
    replica_.write(Abandoned{key, run.claim, "it made room for another task"});
    return renew_claim(subtask, run);
  }
  if (ended.failure.remains && remains_kept_++ < remains_uploaded_max)
    node_.remains.push_back({*ended.failure.remains, replica_.task, replica_.posting.home});
  switch (ended.outcome) {
    case RunOutcome::succeeded:
      return record_success(subtask, run, ended);
    case RunOutcome::failed:
      return record_failure(subtask, run, ended);
    case RunOutcome::unable:
      replica_.write(Abandoned{key, run.claim, "it cannot start there: " + ended.failure.reason, false, ended.failure});
      return renew_claim(subtask, run);
    case RunOutcome::checkpointed:
      replica_.write(Abandoned{key, run.claim, "it has saved its state, and asks to be started again"});
      return renew_claim(subtask, run);
    case RunOutcome::stopped:
      return replica_.write(Abandoned{key, run.claim, "its agent stopped it"});
    case RunOutcome::input_lost:
      return replica_.write(Abandoned{key, run.claim, "the stored copy of an input had gone bad"});
    case RunOutcome::disk_full:
      return replica_.write(Abandoned{key, run.claim, "the disk was full", true});
  }
}

void Executor::record_success(SubtaskId subtask, const Run& run, const RunEnded& ended) {
  const View& view = replica_.view;
  const Graph& graph = view.graph();
  warm_rules_.on_succeeded(subtask);
  if (run.resumed == 0s && !run.is_cold) speed_sampler_.on_succeeded(subtask, ended.duration);
  const bool leaves_a_trace = !ended.outputs.empty() || !ended.written.empty() || !graph.followers(subtask).empty();
  CacheKey cache_key = run.cache_key;
  cache_key.context.outside = ended.outside;
  cache_key.context.marks = ended.marks;
  cache_key.context.agent = tag_of(node_.config.name);
  if (!ended.written.empty()) cache_key.context.written = ended.written;
  replica_.write(Receipt{
      .subtask = graph.key(subtask),
      .claim = run.claim,
      .read = run.read,
      .wrote = ended.outputs,
      .duration = run.resumed + ended.duration,
      .exposure = exposure_after(view, subtask, run.resumed + ended.duration),
      .pieces = ended.pieces,
      .cache_key = rests_on_volunteers(ended) || !leaves_a_trace ? std::nullopt : std::optional(std::move(cache_key)),
      .vote = ended.vote,
      .warning = ended.warning.empty() ? Rare<std::string>() : ended.warning,
      .usage = ended.usage,
      .reported = view.task().rule_of(subtask).reports_outputs ? tiny_outputs_of(ended) : std::nullopt});
  notify_readers(subtask, ended);
}

void Executor::notify_readers(SubtaskId subtask, const RunEnded& ended) {
  const View& view = replica_.view;
  const Graph& graph = view.graph();
  std::unordered_map<Digest, const InlineFile*> inline_files;
  for (const InlineFile& inline_file : ended.inline_files) inline_files[inline_file.digest] = &inline_file;
  for (std::size_t index = 0; index < ended.outputs.size(); ++index) {
    const FileId output = graph[subtask].outputs[index];
    const auto inline_file = inline_files.find(ended.outputs[index].digest);
    const auto tell = [&](SeatId seat) {
      if (seat == replica_.me) return;
      inline_file == inline_files.end() ? replica_.push_to(seat) : replica_.push_to(seat, *inline_file->second);
    };
    for (const SubtaskId reader : graph.readers(output)) {
      if (view.lineage().is_needed(reader))
        tell(view.task().rule_of(reader).at_most ? view.roster().steward() : view.claims()[reader].owner);
    }
    if (const auto holder = second_holder_for(view, output)) tell(*holder);
  }
  for (const SubtaskId follower : graph.followers(subtask)) {
    if (graph.is_command(follower)) replica_.push_to(view.claims()[follower].owner);
  }
  for (const OpenRun& rival : view.claims().open_runs(subtask)) replica_.push_to(rival.seat);
  // The end of a loop, a directory that is looped over, or a junction that is now complete, concerns everybody.
  if (graph[subtask].round != Round{} &&
      view.loops().open() != &graph.task().loops[graph.task().rule_of(subtask).stage])
    replica_.push_to_all();
  const auto is_listed = [&graph](FileId output) { return graph.task().files[output].kind == FileKind::listed; };
  if (std::ranges::any_of(graph.declared_outputs(subtask), is_listed)) replica_.push_to_all();
  graph.for_each_child(subtask, [&](SubtaskId child) {
    if (graph.is_junction(child) && view.lineage().fingerprint(child)) replica_.push_to_all();
  });
}

void Executor::record_failure(SubtaskId subtask, const Run& run, const RunEnded& ended) {
  const View& view = replica_.view;
  const std::vector<std::uint64_t>& sizes = view.task().larger_memory_of(subtask);
  const auto larger = std::ranges::upper_bound(sizes, run.memory);
  if (ended.failure.has_outgrown_its_memory && larger != sizes.end()) {
    const std::string reason =
        fmt::format("it outgrew {} of memory, and gets {}", format_size(run.memory), format_size(*larger));
    replica_.write(
        Abandoned{.subtask = view.graph().key(subtask), .claim = run.claim, .reason = reason, .memory = *larger});
    return renew_claim(subtask, run);
  }

  const std::vector<OpenRun> going = view.runs_on(Liveness::alive, subtask);
  const bool is_backup = !going.empty() && std::ranges::min(going, {}, &OpenRun::since).seat != replica_.me;
  if (is_backup)
    return replica_.write(
        Abandoned{view.graph().key(subtask), run.claim, "it failed as a backup: " + ended.failure.reason});

  Failure failure = ended.failure;
  // With a rival, or under a claim that has been outbid, the verdict is for whoever owns the subtask afterwards.
  const bool is_ours_to_judge =
      view.claims()[subtask].claim == run.claim && going.size() == 1 && view.lineage().fingerprint(subtask) == run.read;
  failure.will_retry =
      !is_ours_to_judge || !retries_.is_final(subtask, {replica_.me, run.claim, run.read, &failure, replica_.time()});
  failure.in_doubt = failure.will_retry && retries_.is_last_try(subtask);
  replica_.write_failure(subtask, run.claim, run.read, failure, ended.duration, ended.usage);
  if (failure.will_retry) renew_claim(subtask, run);
}

void Executor::renew_claim(SubtaskId subtask, const Run& run) {
  if (replica_.view.claims()[subtask].claim != run.claim) return;
  const Grant grant = replica_.view.hand_over(subtask);
  replica_.grant(replica_.me, Grounds::retry, {&grant, 1});
}

}  // namespace artel
