#include "board/errands.hpp"

namespace artel {
namespace {

constexpr std::size_t transfers_per_errand_max = 16;

}  // namespace

ErrandId Errands::start(TaskId task, std::vector<Blob> files, std::vector<Address> sources) {
  const ErrandId id{++last_id_};
  advance(errands_[id] = {{id, task}, std::move(files), std::move(sources)});
  return id;
}

std::optional<Errands::Report> Errands::on_copied(const FileCopied& copied) {
  const Attempt attempt = attempts_.extract(copied.transfer).mapped();
  Errand& errand = errands_.at(attempt.errand);
  --errand.moving;
  if (copied.outcome != TransferOutcome::done) {
    if (copied.outcome != TransferOutcome::missing) errand.broken_sources.insert(attempt.source);
    fetch(errand, attempt.blob, attempt.source + 1);
  }
  advance(errand);
  if (errand.moving > 0) return std::nullopt;
  return std::move(errands_.extract(attempt.errand).mapped().report);
}

void Errands::advance(Errand& errand) {
  while (!errand.report.failed && !errand.left.empty() && errand.moving < transfers_per_errand_max) {
    fetch(errand, errand.left.back(), 0);
    errand.left.pop_back();
  }
}

void Errands::fetch(Errand& errand, const Blob& blob, std::size_t first_source) {
  for (std::size_t source = first_source; source < errand.sources.size(); ++source) {
    if (errand.broken_sources.contains(source)) continue;
    const TransferId transfer{++last_id_};
    attempts_[transfer] = {errand.report.errand, blob, source};
    effects_.emplace_back(CopyFile{transfer, blob, errand.sources[source]});
    ++errand.moving;
    return;
  }
  if (errand.broken_sources.empty()) {
    errand.report.missing.insert(blob.digest);
  } else {
    errand.report.failed = true;
  }
}

}  // namespace artel
