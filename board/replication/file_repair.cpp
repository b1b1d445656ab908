#include "board/replication/file_repair.hpp"

namespace artel {

bool FileRepair::fetch_lacking(TaskState& state, const Committed& committed) {
  const bool has_asked = std::exchange(state.lacking_copy_job, std::nullopt).has_value();
  if (has_asked || !committed.problem.empty() || committed.lacking.empty() || state.is_reposted) return false;
  std::vector<Address> sources = siblings_.sources(state.copied_from);
  if (sources.empty()) return false;
  std::set<Digest> wanted(committed.lacking.begin(), committed.lacking.end());
  std::vector<Blob> files = state.files_to_commit();
  std::erase_if(files, [&wanted](const Blob& file) { return wanted.erase(file.digest) == 0; });
  state.lacking_copy_job = file_copies_.start(state.task(), std::move(files), std::move(sources));
  return true;
}

void FileRepair::on_lost(const FileLost& lost) {
  // Members can make results again, and may have copies of inputs. Without the graph, though, nobody else can join.
  for (const TaskId task : tasks_.in_memory()) {
    TaskState& state = tasks_.at(task);
    if (state.record.posting.graph.digest == lost.digest) state.graph_lost = true;
  }
}

void FileRepair::copy_files_of_batches(TaskState& state) {
  if (siblings_.empty() || state.record.ending) state.unchecked_files.clear();
  std::vector<Address> sources = state.unchecked_files.empty() ? std::vector<Address>() : siblings_.sources({});
  if (!sources.empty()) file_copies_.start(state.task(), std::exchange(state.unchecked_files, {}), std::move(sources));
}

void FileRepair::replace_graph_if_lost(TaskState& state) {
  if (!state.graph_lost || !state.is_open() || state.graph_copy_job) return;
  const Posting& posting = state.record.posting;
  if (std::vector<Address> sources = siblings_.sources(state.copied_from);
      !sources.empty() && !state.graph_lost_everywhere) {
    state.graph_copy_job = file_copies_.start(posting.task, {posting.graph}, std::move(sources));
  } else if (tasks_.summary(state).state == TaskStatus::waiting && !siblings_.may_know_better(posting.task)) {
    tasks_.close(state, {TaskStatus::failed, "the board's copy of the task has gone bad; submit it again"});
  }
}

void FileRepair::on_copied(const FileCopied& copied) {
  const std::optional<FileCopies::Report> report = file_copies_.on_copied(copied);
  if (!report || !tasks_.contains(report->task)) return;
  TaskState& state = tasks_.at(report->task);
  const bool graph_missing = report->missing.contains(state.record.posting.graph.digest);
  if (report->copy_job == state.graph_copy_job) {
    state.graph_copy_job.reset();
    state.graph_lost = graph_missing || report->failed;
    state.graph_lost_everywhere = graph_missing;
    tasks_.announce(report->task);
  } else if (report->copy_job == state.lacking_copy_job) {
    // A sibling's record stands without the files that it has lost itself. A member can still make them again.
    state.graph_lost |= graph_missing;
    tasks_.commit(state, state.copied_from ? report->missing : std::set<Digest>());
  }
}

}  // namespace artel
