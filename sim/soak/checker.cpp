#include "sim/soak/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/tuning.hpp"
#include "lib/base/overloaded.hpp"
#include "lib/journal/view.hpp"
#include "sim/soak/audit.hpp"
#include "sim/soak/provenance.hpp"

namespace artel::sim {
namespace {

/// For one member's news to reach all others, while nothing is wrong.
constexpr Duration news_delay_max = 500ms;
/// Failures that were in doubt may each cost a further run.
constexpr std::size_t doubted_failures_max = 3;

/// The runs whose listed directories the journals go by.
Runs listings_in(const Ledger& ledger, const EventLog& event_log) {
  Runs runs;
  const View& view = event_log.view();
  for (const FileId directory : view.task().files.ids()) {
    if (view.task().files[directory].kind != FileKind::listed) continue;
    const Blob* content = view.lineage().content(directory);
    const FileId file = ledger.file_at(view.task().files[directory].path);
    if (content != nullptr) runs[*ledger.workload.task.files[file].maker] = maker_of(ledger, file, content->digest);
  }
  return runs;
}

bool lags_on_link(const Offer& offer) { return is_far_slower_link(offer.bytes_per_second, Offer{}.bytes_per_second); }

bool was_cut_short(const RunRecord& run) { return run.outcome == RunOutcome::stopped && !run.was_asked_to_stop; }

bool is_for_volunteers(const Ledger& ledger) { return ledger.workload.task.rules.front().needs.volunteers; }

/// What a pool says while it has no task.
bool is_idle_talk(const Message& message) {
  if (const auto* presence = std::get_if<Presence>(&message)) return presence->seats.empty();
  if (const auto* notices = std::get_if<Notices>(&message)) return notices->notices.empty();
  if (const auto* heartbeat = std::get_if<VolunteerHeartbeat>(&message)) return heartbeat->tickets.empty();
  if (const auto* closed = std::get_if<TicketsClosed>(&message)) return closed->tickets.empty();
  return std::holds_alternative<PullChanges>(message) || std::holds_alternative<ChangeList>(message) ||
         std::holds_alternative<Referral>(message) || std::holds_alternative<ReputationSync>(message);
}

/// One of its ancestors has had more than one run, so what it read may have ceased to stand.
bool has_ancestor_run_again(const Ledger& ledger, SubtaskId subtask) {
  std::set<SubtaskId> ancestors;
  for (std::vector<SubtaskId> open{subtask}; !open.empty();) {
    const SubtaskId child = open.back();
    open.pop_back();
    ledger.whole->for_each_parent(child, [&](SubtaskId parent) {
      if (ancestors.insert(parent).second) open.push_back(parent);
    });
  }
  return std::ranges::any_of(ancestors, [&ledger](SubtaskId ancestor) {
    return ledger.runs[ancestor].size() > 1 || ledger.successes(ancestor).size() > 1;
  });
}

/// A sibling that was to succeed had begun by the time of its last failure, so the fault could be told apart.
bool had_a_witness(const Ledger& ledger, SubtaskId subtask) {
  const Graph& graph = *ledger.whole;
  const Duration failed = *ledger.runs[subtask].back().ended;
  const auto was_a_witness = [failed](const RunRecord& run) {
    return run.outcome == RunOutcome::succeeded && run.started + news_delay_max < failed;
  };
  for (const SubtaskId sibling : graph.subtasks()) {
    if (graph[sibling].rule == graph[subtask].rule && std::ranges::any_of(ledger.runs[sibling], was_a_witness))
      return true;
  }
  return false;
}

bool is_retained(const Graph& graph, std::span<const SubtaskId> readers) {
  return std::ranges::any_of(readers, [&graph](SubtaskId reader) {
    return graph.is_junction(reader) ? is_retained(graph, graph.followers(reader))
                                     : graph[reader].kind == SubtaskKind::retainer;
  });
}

/// A snapshot parks it.
bool is_state_of_a_loop(const Ledger& ledger, const Digest& digest) {
  if (ledger.workload.task.loops.empty() || ledger.runs.size() < snapshot_gain_min) return false;
  return std::ranges::any_of(ledger.workload.task.files, [&](const File& file) {
    return file.maker && maker_of(ledger, ledger.file_at(file.path), digest) != nullptr;
  });
}

void require_results_delivered(const Ledger& ledger, const Graph& graph, SubtaskId subtask, const Ending& ending) {
  for (const FileId output : graph[subtask].outputs) {
    const std::string& path = graph.task().files[output].path;
    const bool delivered = std::ranges::count(ending.manifest, path, &ResultFile::path) == 1;
    // No result tells that a directory was empty, and so that its loop came to read nothing.
    if (delivered && is_retained(graph, graph.readers(output))) continue;
    require(delivered == (graph.is_result(output) && !ledger.is_absent(ledger.file_at(path))), 2,
            "the manifest is wrong about {}", path);
  }
}

}  // namespace

void Checker::on_send(const Machine& sender, const Message& message) {
  if (const auto* sync = std::get_if<Sync>(&message)) {
    for (const Span& span : sync->spans) {
      for (const Entry& entry : span.entries) note_backups(sync->task, entry.fact);
    }
  }
  const bool is_parking = std::holds_alternative<KeepFiles>(message) && may_park.contains(sender.name);
  require(!silence_expected_ || is_idle_talk(message) || is_parking, 5,
          "a message of kind {} speaks of a task after all have ended", message.index());
}

/// A file that is given up in a community with a slow link is made again, which is a backup of its own kind.
void Checker::note_backups(TaskId task, const Fact& fact) {
  std::visit(Overloaded{
                 [&](const Claimed& claimed) {
                   if (claimed.grounds == Grounds::backup) backed_up_.insert(task);
                 },
                 [&](const Holds& holds) {
                   if (!holds.held && lags_on_link_.contains(task)) backed_up_.insert(task);
                 },
                 [&](const auto& other) {
                   if constexpr (requires { other.offer; }) {
                     if (lags_on_link(other.offer)) lags_on_link_.insert(task);
                   }
                 },
             },
             fact);
}

void Checker::on_upload(const Machine& agent, const Digest& digest) const {
  if (may_park.contains(agent.name)) return;
  const bool is_result = std::ranges::any_of(ledgers_, [&digest](const auto& entry) {
    const Task& task = entry.second.workload.task;
    if (entry.second.graph_blob.digest == digest) return true;  // For a board that has lost the task.
    if (entry.second.checkpoints.contains(digest) || is_state_of_a_loop(entry.second, digest)) return true;
    return std::ranges::any_of(task.results, [&](FileId result) {
      const File& file = task.files[result];
      return file.maker ? maker_of(entry.second, result, digest) != nullptr : file.shipped->digest == digest;
    });
  });
  if (!is_result) throw Violation("the board was sent a file that is no result");
}

void Checker::on_start(const StartRun& start, const Machine& agent, const Resources& free) const {
  const Ledger& ledger = ledgers_.at(start.task);
  const Task& task = ledger.workload.task;
  require(ledger.whole->find(start.subtask).has_value(), 4, "a subtask starts beyond the end of its loop");
  const SubtaskId subtask = *ledger.whole->find(start.subtask);
  const std::size_t number = index_of(subtask);
  require(!ledger.is_skipped(subtask), 4, "#{} starts without an optional output that it names", number);
  require(!silence_expected_, 5, "#{} starts after its task has ended", number);
  require(satisfies(free, audit_start(ledger, agent.cluster, task.rule_of(subtask).needs)), 4, "{} has no room for #{}",
          agent.name, number);
  for (const SubtaskId parent : task.subtasks[subtask].after) {
    const bool is_sure_to_exist =
        (!ledger.batches.empty() || ledger.graph->find(ledger.whole->key(parent))) && !ledger.is_skipped(parent);
    require(!ledger.whole->is_command(parent) || !is_sure_to_exist || !ledger.successes(parent).empty(), 4,
            "#{} starts before #{}", number, index_of(parent));
  }

  const auto is_given = [&start](const Input& input) { return std::ranges::count(start.command.inputs, input) > 0; };
  require(!start.command.warm || std::ranges::all_of(start.command.warm->inputs, is_given), 4,
          "the warm process for #{} is given a file that the run is not", number);

  Files read;
  for (const Input& input : start.command.inputs) {
    const FileId id = ledger.file_at(input.path);
    const File& file = task.files[id];
    const Digest& digest = read[id] = input.blob.digest;
    require(file.maker ? maker_of(ledger, id, digest) != nullptr : file.shipped->digest == digest, 4,
            "#{} is given the wrong {}", number, file.path);
    // A store may have found the file damaged a moment ago.
    require(agent.disk.files.contains(digest) || faults.count > 0, 4, "#{} starts without {}", number, file.path);
  }

  if (start.command.resumes_from) {
    const auto saved = ledger.checkpoints.find(start.command.resumes_from->blob.digest);
    require(saved != ledger.checkpoints.end() && saved->second.subtask == subtask && saved->second.read == read, 4,
            "#{} goes on from a checkpoint that was made from other inputs", number);
  }
  check_at_most(ledger, subtask);
  check_not_reusable(ledger, subtask, read);
  check_not_running(start.task, subtask, agent, read);
}

void Checker::check_at_most(const Ledger& ledger, SubtaskId subtask) const {
  const Graph& graph = *ledger.whole;
  const std::optional<std::uint32_t>& at_most = graph.task().rule_of(subtask).at_most;
  if (!at_most || faults.count > 0) return;
  std::int64_t going = 0;
  for (const SubtaskId sibling : graph.subtasks()) {
    if (graph[sibling].rule == graph[subtask].rule)
      going += std::ranges::count_if(ledger.runs[sibling], &RunRecord::going);
  }
  require(going < *at_most, 4, "#{} starts beside {} of its siblings", index_of(subtask), going);
}

void Checker::check_not_reusable(const Ledger& ledger, SubtaskId subtask, const Files& read) const {
  const Task& task = ledger.workload.task;
  // A sold task cannot reach the files that another cluster has.
  if (ledger.earlier == nullptr || task.budget || faults.count > 0 || !backed_up_.empty()) return;
  if (!task.loops.empty() && ledger.runs.size() >= snapshot_gain_min)
    return;  // The files of its settled rounds are gone.
  const bool is_edited = ledger.earlier->workload.task.rule_of(subtask).run != task.rule_of(subtask).run;
  const auto is_after_a_run = [&task](SubtaskId parent) {
    return task.subtasks[parent].kind != SubtaskKind::junction || !task.subtasks[parent].after.empty();
  };
  // That run may have had other inputs, or another command.
  if (is_edited || task.subtasks[subtask].outputs.empty() ||
      std::ranges::any_of(task.subtasks[subtask].after, is_after_a_run))
    return;
  for (const RunRecord* run : ledger.earlier->successes(subtask))
    require(run->read != read, 3, "#{} is not reused", index_of(subtask));
}

void Checker::check_not_running(TaskId task, SubtaskId subtask, const Machine& agent, const Files& read) const {
  if (!faults.lone_crash || backed_up_.contains(task)) return;
  for (const RunRecord& run : ledgers_.at(task).runs[subtask]) {
    if (!faults.known_at_crash.contains({task, run.agent})) continue;
    require(!run.going || run.started >= *faults.lone_crash || run.read != read, 3,
            "{} starts #{}, which {} has been running since before the crash", agent.name, index_of(subtask),
            run.agent);
  }
}

void Checker::on_stop(TaskId task, SubtaskId subtask, const RunRecord& run) const {
  const Ledger& ledger = ledgers_.at(task);
  const Task& posted = ledger.workload.task;
  if (ledger.ending || ledger.cancelled || may_park.contains(run.agent) || is_for_volunteers(ledger)) return;
  // A sold task is taken from a cluster that is cut off.
  if (faults.count > 0 && (posted.budget || faults.damaged_board)) return;
  require(!ledger.successes(subtask).empty() || has_ancestor_run_again(ledger, subtask), 7,
          "{} stops #{}, though no other run has succeeded", run.agent, index_of(subtask));
}

void Checker::on_ending(TaskId task, const Ending& ending, const Disk& board, const std::vector<Span>& journals) const {
  const Ledger& ledger = ledgers_.at(task);

  if (ending.state == TaskStatus::cancelled) return require(ledger.cancelled, 1, "a task is cancelled unasked");
  if (ending.state == TaskStatus::rejected) return audit_rejection(ledger, ending, faults.count > 0);
  for (const ResultFile& result : ending.manifest) {
    require(board.files.contains(result.blob.digest), 2, "the board lacks result {}", result.path);
  }
  const Runs provenance = provenance_of(ledger, ending);
  if (faults.damaged_board && ending.reason.starts_with("the board")) return;

  EventLog event_log = ledger.event_log();
  event_log.read(journals);
  std::map<std::string, Failure> failures;
  for (const FailedSubtask& failed : event_log.failures()) failures[failed.subtask] = failed.failure;
  // After a fault, the board may have entries that the author of the ending had not seen.
  const bool cut_short = ledger.workload.task.fail_fast && ending.state == TaskStatus::failed;
  const bool undisturbed = faults.count == 0 && !backed_up_.contains(task) && !cut_short && !is_for_volunteers(ledger);
  const Graph graph = graph_after(ledger, undisturbed ? listings_in(ledger, event_log) : provenance);
  Table<SubtaskId, bool> spoiled(graph.size());
  for (const SubtaskId grown : graph.subtasks()) {
    bool doomed = false;
    graph.for_each_parent(grown, [&](SubtaskId parent) { doomed = doomed || spoiled[parent]; });
    spoiled[grown] = doomed;
    require(graph[grown].kind != SubtaskKind::placeholder || doomed || !undisturbed, 2, "a loop was never expanded");
    if (!graph.is_command(grown)) continue;

    const SubtaskId subtask = *ledger.whole->find(graph.key(grown));
    if (const auto failure = failures.find(name_of(graph.task(), grown)); failure != failures.end()) {
      check_failure(ledger, subtask, failure->second);
      spoiled[grown] = true;
    }
    if (ledger.is_skipped(subtask)) continue;
    if (undisturbed) check_run_once(ledger, subtask, doomed);
    if (ending.state == TaskStatus::failed && (spoiled[grown] || !undisturbed)) continue;

    require(!ledger.successes(subtask).empty(), 2, "#{} never succeeded", index_of(subtask));
    require_results_delivered(ledger, graph, grown, ending);
  }
  require(ending.state == TaskStatus::done || faults.count > 0 || backed_up_.contains(task) || !failures.empty(), 1,
          "a task fails, but no subtask did");
}

void Checker::check_failure(const Ledger& ledger, SubtaskId subtask, const Failure& failure) const {
  const std::vector<RunRecord>& runs = ledger.runs[subtask];
  const bool out_of_retries = ledger.count(subtask, RunOutcome::failed) > ledger.workload.task.rule_of(subtask).retries;
  const bool deadly = failure.reason.find("died") != std::string::npos && faults.count > 0 && runs.size() >= 3;
  const bool too_large = ledger.count(subtask, RunOutcome::disk_full) >= 5;
  const bool input_lost = faults.damaged_board && failure.reason.starts_with("the board");
  // Its retries are not spent on faulty nodes, which may be all that there are.
  const bool unable =
      ledger.count(subtask, RunOutcome::unable) > 0 || std::ranges::any_of(runs, &RunRecord::is_sabotaged);
  const bool erratic = is_for_volunteers(ledger) && ledger.workload.behaviours[subtask].varies;
  require(erratic || out_of_retries || unable || deadly || too_large || input_lost, 1, "#{} fails with no cause: {}",
          index_of(subtask), failure.reason);
  if (faults.count > 0 || ledger.own_failures(subtask) > 0) return;
  if (ledger.workload.task.fail_fast || ledger.workload.task.budget) return;  // These do not wait long for an agent.
  const bool was_locked_out =
      std::ranges::any_of(runs, [](const RunRecord& run) { return run.going || was_cut_short(run); });
  require(!was_locked_out, 7, "#{} fails for its backup", index_of(subtask));
  const bool lacked_tool = ledger.workload.behaviours[subtask].needs_tool;
  require(erratic || lacked_tool || !had_a_witness(ledger, subtask), 7, "#{} fails for a defect of {}",
          index_of(subtask), runs.back().agent);
}

void Checker::check_run_once(const Ledger& ledger, SubtaskId subtask, bool doomed) const {
  const std::uint32_t failures = ledger.workload.behaviours[subtask].failures;
  const std::size_t runs = ledger.own_failures(subtask) + ledger.count(subtask, RunOutcome::succeeded) +
                           static_cast<std::size_t>(std::ranges::count_if(ledger.runs[subtask], was_cut_short));
  const std::size_t expected = doomed ? 0 : 1 + std::min(failures, ledger.workload.task.rule_of(subtask).retries);
  const bool may_run_less = runs < ledger.runs[subtask].size() || ledger.earlier != nullptr;
  const std::size_t most =
      doomed ? 0 : std::min<std::size_t>(expected + doubted_failures_max, std::size_t{failures} + 1);
  // A reused file that nobody has any more is made again, and if it then differs, so is all that has read it.
  const bool may_run_more =
      ledger.earlier != nullptr && std::ranges::any_of(ledger.workload.behaviours, &Behaviour::varies);
  require((may_run_more || runs <= most) && (may_run_less || runs >= expected), 3, "#{} ran {} times with no fault",
          index_of(subtask), runs);
}

}  // namespace artel::sim
