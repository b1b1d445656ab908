#include "board/replication/file_copies.hpp"

namespace artel {
namespace {

constexpr std::size_t transfers_per_copy_job_max = 16;

}  // namespace

CopyJobId FileCopies::start(TaskId task, std::vector<Blob> files, std::vector<Address> sources) {
  const CopyJobId id{++last_id_};
  advance(copy_jobs_[id] = {{id, task}, std::move(files), std::move(sources)});
  return id;
}

std::optional<FileCopies::Report> FileCopies::on_copied(const FileCopied& copied) {
  const Attempt attempt = attempts_.extract(copied.transfer).mapped();
  CopyJob& copy_job = copy_jobs_.at(attempt.copy_job);
  --copy_job.moving;
  if (copied.outcome != TransferOutcome::done) {
    if (copied.outcome != TransferOutcome::missing) copy_job.broken_sources.insert(attempt.source);
    fetch(copy_job, attempt.blob, attempt.source + 1);
  }
  advance(copy_job);
  if (copy_job.moving > 0) return std::nullopt;
  return std::move(copy_jobs_.extract(attempt.copy_job).mapped().report);
}

void FileCopies::advance(CopyJob& copy_job) {
  while (!copy_job.report.failed && !copy_job.left.empty() && copy_job.moving < transfers_per_copy_job_max) {
    fetch(copy_job, copy_job.left.back(), 0);
    copy_job.left.pop_back();
  }
}

void FileCopies::fetch(CopyJob& copy_job, const Blob& blob, std::size_t first_source) {
  for (std::size_t source = first_source; source < copy_job.sources.size(); ++source) {
    if (copy_job.broken_sources.contains(source)) continue;
    const TransferId transfer{++last_id_};
    attempts_[transfer] = {copy_job.report.copy_job, blob, source};
    effects_.emplace_back(CopyFile{transfer, blob, copy_job.sources[source]});
    ++copy_job.moving;
    return;
  }
  if (copy_job.broken_sources.empty()) {
    copy_job.report.missing.insert(blob.digest);
  } else {
    copy_job.report.failed = true;
  }
}

}  // namespace artel
