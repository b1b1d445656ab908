#include "sim/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel::sim {
namespace {

template <class... Arguments>
void require(bool kept, int promise, fmt::format_string<Arguments...> what, Arguments&&... arguments) {
  if (!kept)
    throw Violation(fmt::format("promise {}: {}", promise, fmt::format(what, std::forward<Arguments>(arguments)...)));
}

/// The run that wrote this content to this file. Any will do, since a digest follows from all that its run read.
const RunRecord* maker_of(const Ledger& ledger, FileId file, const Digest& digest) {
  const std::vector<RunRecord>& runs = ledger.runs[*ledger.workload.task.files[file].maker];
  const auto run =
      std::ranges::find_if(runs, [&](const RunRecord& record) { return std::ranges::count(record.wrote, digest) > 0; });
  return run == runs.end() ? nullptr : &*run;
}

bool is_backup(const Entry& entry) {
  const auto* claimed = std::get_if<Claimed>(&entry.fact);
  return claimed != nullptr && claimed->grounds == Grounds::backup;
}

}  // namespace

void Checker::on_send(const Message& message) {
  if (const auto* sync = std::get_if<Sync>(&message)) {
    for (const Span& span : sync->spans) {
      if (std::ranges::any_of(span.entries, is_backup)) backed_up_.insert(sync->task);
    }
  }
  if (!silence_expected_ || std::holds_alternative<Inquiry>(message) || std::holds_alternative<Inventory>(message))
    return;
  const auto* presence = std::get_if<Presence>(&message);
  const auto* notices = std::get_if<Notices>(&message);
  require((presence != nullptr && presence->seats.empty()) || (notices != nullptr && notices->notices.empty()), 5,
          "a message of kind {} speaks of a task after all have ended", message.index());
}

void Checker::on_upload(const Machine& agent, const Digest& digest) const {
  if (may_park.contains(agent.name)) return;
  const bool is_result = std::ranges::any_of(ledgers_, [&digest](const auto& entry) {
    const Task& task = entry.second.workload.task;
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
  const Subtask& subtask = task.subtasks[start.subtask];
  const std::size_t number = index_of(start.subtask);
  require(!silence_expected_, 5, "#{} starts after its task has ended", number);
  require(satisfies(free, task.rule_of(start.subtask).needs), 4, "{} has no room for #{}", agent.name, number);
  for (const SubtaskId parent : subtask.after) {
    require(ledger.count(parent, RunOutcome::succeeded) > 0, 4, "#{} starts before #{}", number, index_of(parent));
  }

  std::vector<Digest> read;
  for (std::size_t index = 0; index < subtask.inputs.size(); ++index) {
    const File& file = task.files[subtask.inputs[index]];
    const Digest& digest = read.emplace_back(start.command.inputs.at(index).blob.digest);
    require(file.maker ? maker_of(ledger, subtask.inputs[index], digest) != nullptr : file.shipped->digest == digest, 4,
            "#{} is given the wrong {}", number, file.path);
    // A store may have found the file damaged a moment ago.
    require(agent.disk.files.contains(digest) || faults.count > 0, 4, "#{} starts without {}", number, file.path);
  }

  if (!faults.lone_crash || backed_up_.contains(start.task)) return;
  for (const RunRecord& run : ledger.runs[start.subtask]) {
    if (!faults.known_at_crash.contains(to_string(start.task) + run.agent)) continue;
    require(!run.going || run.started >= *faults.lone_crash || run.read != read, 3,
            "{} starts #{}, which {} has been running since before the crash", agent.name, number, run.agent);
  }
}

void Checker::on_ending(TaskId task, const Ending& ending, const Disk& board, const std::vector<Span>& journals) const {
  const Ledger& ledger = ledgers_.at(task);
  const Graph& graph = *ledger.graph;
  if (ending.state == TaskState::cancelled) return require(ledger.cancelled, 1, "a task is cancelled unasked");
  for (const ResultFile& result : ending.manifest) {
    require(board.files.contains(result.blob.digest), 2, "the board lacks result {}", index_of(result.file));
  }
  check_lineage(ledger, ending);
  if (faults.damaged_board && ending.reason.starts_with("the board")) return;

  Chronicle chronicle(ledger.graph);
  chronicle.read(journals);
  std::map<std::string, Failure> failures;
  for (const FailedSubtask& failed : chronicle.failures()) failures[failed.subtask] = failed.failure;
  // After a fault, the board may have entries that the author of the ending had not seen.
  const bool undisturbed = faults.count == 0 && !backed_up_.contains(task);
  Table<SubtaskId, bool> spoiled(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    bool doomed = false;
    graph.for_each_parent(subtask, [&](SubtaskId parent) { doomed = doomed || spoiled[parent]; });
    const auto failure = failures.find(name_of(graph.task(), subtask));
    if (failure != failures.end()) check_failure(ledger, subtask, failure->second);
    spoiled[subtask] = doomed || failure != failures.end();
    if (undisturbed) check_run_once(ledger, subtask, doomed);
    if (ending.state == TaskState::failed && (spoiled[subtask] || !undisturbed)) continue;

    require(ledger.count(subtask, RunOutcome::succeeded) > 0, 2, "#{} never succeeded", index_of(subtask));
    for (const FileId output : graph[subtask].outputs) {
      const bool delivered = std::ranges::count(ending.manifest, output, &ResultFile::file) == 1;
      require(delivered == graph.is_result(output), 2, "the manifest is wrong about file {}", index_of(output));
    }
  }
  require(ending.state == TaskState::done || !undisturbed || !failures.empty(), 1, "a task fails, but no subtask did");
}

void Checker::check_lineage(const Ledger& ledger, const Ending& ending) const {
  const Task& task = ledger.workload.task;
  std::map<FileId, Digest> contents;
  std::vector<std::pair<FileId, Digest>> implied;
  implied.reserve(ending.manifest.size());
  for (const ResultFile& result : ending.manifest) implied.emplace_back(result.file, result.blob.digest);
  while (!implied.empty()) {
    const auto [file, digest] = implied.back();
    implied.pop_back();
    const auto [known, is_new] = contents.emplace(file, digest);
    require(known->second == digest, 2, "the result rests on two different copies of {}", task.files[file].path);
    const std::optional<SubtaskId>& maker = task.files[file].maker;
    if (!is_new || !maker) continue;

    const RunRecord* run = maker_of(ledger, file, digest);
    require(run != nullptr, 2, "no run wrote this {}", task.files[file].path);
    if (ledger.workload.behaviours[*maker].writes_blank) continue;
    const Subtask& subtask = task.subtasks[*maker];
    for (std::size_t index = 0; index < run->read.size(); ++index)
      implied.emplace_back(subtask.inputs[index], run->read[index]);
    for (std::size_t index = 0; index < run->wrote.size(); ++index)
      implied.emplace_back(subtask.outputs[index], run->wrote[index]);
  }
}

void Checker::check_failure(const Ledger& ledger, SubtaskId subtask, const Failure& failure) const {
  const std::vector<RunRecord>& runs = ledger.runs[subtask];
  const bool out_of_retries = ledger.count(subtask, RunOutcome::failed) > ledger.workload.task.rule_of(subtask).retries;
  const bool deadly = failure.reason.find("died") != std::string::npos && faults.count > 0 && runs.size() >= 3;
  const bool too_large = ledger.count(subtask, RunOutcome::disk_full) >= 5;
  const bool input_lost = faults.damaged_board && failure.reason.starts_with("the board");
  require(out_of_retries || deadly || too_large || input_lost, 1, "#{} fails with no cause: {}", index_of(subtask),
          failure.reason);
}

void Checker::check_run_once(const Ledger& ledger, SubtaskId subtask, bool doomed) const {
  const std::uint32_t retries =
      std::min(ledger.workload.behaviours[subtask].failures, ledger.workload.task.rule_of(subtask).retries);
  const std::size_t runs = ledger.runs[subtask].size();
  require(runs == (doomed ? 0 : 1 + retries), 3, "#{} ran {} times with no fault", index_of(subtask), runs);
}

}  // namespace artel::sim
