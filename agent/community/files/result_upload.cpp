#include "agent/community/files/result_upload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "agent/community/tuning.hpp"
#include "lib/base/text.hpp"
#include "lib/journal/shares.hpp"

namespace artel {
namespace {

constexpr std::size_t failures_named_max = 3;
/// A reason names subtasks, whose names hold their loop values.
constexpr std::size_t reason_bytes_max = 16'384;

std::string abridged(const std::string& reason) {
  return reason.size() <= reason_bytes_max ? reason : printable(reason.substr(0, reason_bytes_max)) + "...";
}

}  // namespace

void ResultUpload::reconsider(SubtaskId subtask) {
  for (const FileId output : replica_.view.graph()[subtask].outputs) {
    if (replica_.view.graph().is_result(output) && is_undelivered(output)) queue_.push(output);
  }
}

void ResultUpload::park_for_snapshot(std::span<const Blob> files) {
  for_snapshot_.assign(files.begin(), files.end());
  is_steward_waiting_ = true;
}

void ResultUpload::advance() {
  if (replica_.clock.beat < paused_until_beat_) return;
  while (!queue_.empty() && departures_.size() < uploads_max) upload(queue_.pop());
  while (!parking_.empty() && departures_.size() < uploads_max) {
    const Blob* content = replica_.view.lineage().content(parking_.pop());
    if (content != nullptr && !replica_.view.holdings().is_parked(content->digest)) send(*content);
  }
  for (; !for_snapshot_.empty() && departures_.size() < uploads_max; for_snapshot_.pop_back()) {
    if (!replica_.view.holdings().is_parked(for_snapshot_.back().digest)) send(for_snapshot_.back());
  }
  if (departures_.empty() && std::exchange(is_steward_waiting_, false))
    replica_.push_to(replica_.view.roster().steward());
}

void ResultUpload::conclude_if_complete() {
  if (!is_complete()) return proposal_.reset();
  // All members come to see it. The first to do so is whoever wrote last; should that one die, the steward is next.
  const bool wrote_last = replica_.latest_own_time() == replica_.view.latest_time();
  if (!proposal_ && (wrote_last || replica_.is_steward())) {
    const std::set<std::string>& voters = replica_.view.lineage().voters();
    proposal_ = Proposal{
        Conclude{replica_.task, replica_.me, ending(), replica_.journals.cursors(), {voters.begin(), voters.end()}}};
    Ending& proposed = proposal_->message.ending;
    proposed.reason = abridged(proposed.reason);
    proposal_->manifest = std::exchange(proposed.manifest, {});
    proposal_->fingerprint = fingerprint_of(proposal_->manifest);
    is_part_due_ = true;
  }
  if (proposal_ && std::exchange(is_part_due_, false)) send_proposal();
}

void ResultUpload::send_proposal() {
  Conclude message = proposal_->message;
  message.manifest = next_part(proposal_->manifest, proposal_->fingerprint, board_has_, part_bytes_);
  peers_.send(board_seat, std::move(message));
}

void ResultUpload::on_transferred(const Transferred& transferred) {
  const auto found = departures_.extract(transferred.transfer);
  if (found.empty()) return;
  const Blob& blob = found.mapped();
  if (transferred.outcome == TransferOutcome::done) {
    link_.uploads.note(transferred.transfer, blob.size);
    if (blob.size >= LinkSample::telling_bytes) measure(transferred.transfer);
    replica_.write(replica_.view.holdings().restate(blob.digest, true));
  } else if (transferred.outcome == TransferOutcome::disk_full) {
    effects_.log(LogLevel::warning, replica_.task, "the board has no room for a file");
    paused_until_beat_ = replica_.clock.beat + beats_after_full_board;
    boards_.full_until[replica_.task] = paused_until_beat_ + beats_after_full_board;
  } else {
    paused_until_beat_ = std::max(paused_until_beat_, replica_.clock.beat + 1);
  }
  link_.uploads.end(transferred.transfer, replica_.clock.now);
}

void ResultUpload::on_progress(const TransferProgress& progress) {
  for (const auto& [transfer, bytes] : progress.transfers) {
    if (departures_.contains(transfer) && bytes > 0) measure(transfer);
  }
}

void ResultUpload::measure(TransferId transfer) {
  if (const auto sample = link_.uploads.sample(transfer, replica_.clock.now))
    link_.measured(transfer, *sample, std::numeric_limits<double>::max(), replica_.clock.now);
}

void ResultUpload::on_lacking(const Lacking& lacking) {
  // Only progress calls for the next part, or repeats would keep each other going.
  if (lacking.manifest) is_part_due_ |= std::exchange(board_has_, *lacking.manifest) != *lacking.manifest;
  if (lacking.posting) {
    reposting_.on_asked(*lacking.posting);
    upload_results_again();
  }
  const Holdings& holdings = replica_.view.holdings();
  for (const Digest& digest : lacking.digests) {
    if (digest == replica_.posting.graph.digest) send(replica_.posting.graph);
    if (holdings.is_parked(digest)) replica_.write(holdings.restate(digest, false));
  }
}

/// A board that has lost the task may have lost these too. By the task's end, their holders could have left.
void ResultUpload::upload_results_again() {
  const Holdings& holdings = replica_.view.holdings();
  for (const FileId result : replica_.view.task().results) {
    const Blob* content = replica_.view.lineage().content(result);
    if (content != nullptr && holdings.is_parked(content->digest) && !holdings.live_holders(content->digest).empty())
      replica_.write(holdings.restate(content->digest, false));
  }
}

void ResultUpload::on_beat() {
  reposting_.on_beat();
  proposal_.reset();
  if (!queue_.empty()) return;
  // Picks up failed uploads, and those of members that are gone.
  for (const FileId result : replica_.view.task().results) {
    if (is_undelivered(result)) queue_.push(result);
  }
}

void ResultUpload::stop() {
  for (const auto& [transfer, blob] : std::exchange(departures_, {})) {
    link_.uploads.end(transfer, replica_.clock.now);
    effects_.emit(StopTransfer{transfer});
  }
}

bool ResultUpload::is_complete() {
  if (replica_.view.lineage().needed_count() > 0 && !replica_.is_called_off()) return false;
  if (replica_.view.is_open() && !replica_.is_called_off() &&
      replica_.time() < replica_.view.busy_until() + *replica_.view.task().idle_limit)
    return false;
  if (complete_at_ == replica_.journals.size()) return true;
  const std::vector<FileId>& results = replica_.view.task().results;
  for (std::size_t seen = 0; seen < results.size(); ++seen, ++first_undelivered_) {
    if (is_undelivered(results[first_undelivered_ %= results.size()])) return false;
  }
  complete_at_ = replica_.journals.size();
  return true;
}

bool ResultUpload::is_undelivered(FileId result) const {
  const View& view = replica_.view;
  const Blob* content = view.lineage().content(result);
  if (content == nullptr || view.holdings().is_parked(content->digest)) return false;
  const bool will_be_remade = view.task().files[result].maker && !replica_.is_called_off();
  return will_be_remade || view.holdings().is_available(content->digest);
}

void ResultUpload::upload(FileId result) {
  if (!replica_.view.graph().is_result(result) || !is_undelivered(result)) return;
  const View& view = replica_.view;
  const Blob& blob = *view.lineage().content(result);
  const std::vector<SeatId> holders = view.holdings().live_holders(blob.digest);
  const std::optional<SubtaskId>& maker = view.task().files[result].maker;
  const SeatId author = maker ? view.lineage().standing(*maker).author : SeatId{};
  if (holders.empty() || (std::ranges::binary_search(holders, author) ? author : holders.front()) != replica_.me)
    return;
  send(blob);
}

void ResultUpload::send(const Blob& blob) {
  if (std::ranges::any_of(departures_, [&](const auto& other) { return other.second.digest == blob.digest; })) return;

  const TransferId transfer = effects_.new_transfer();
  departures_[transfer] = blob;
  link_.uploads.begin(transfer, NodeKey{}, blob.size, replica_.clock.now);
  effects_.emit(Upload{transfer, blob, peers_.board()});
}

Ending ResultUpload::ending() const {
  const View& view = replica_.view;
  Ending ending{.state = TaskStatus::done};
  if (view.is_open()) ending.reason = fmt::format("nothing was added for {}", format_duration(*view.task().idle_limit));
  for (const FileId result : view.task().results) {
    const Blob* content = view.lineage().content(result);
    if (content == nullptr) continue;
    if (view.holdings().is_parked(content->digest)) {
      ending.manifest.push_back({view.task().files[result].path, *content, view.task().files[result].is_only_kept});
    } else {
      ending.state = TaskStatus::failed;
      ending.reason = fmt::format("the board has lost {}; submit the task again", view.task().files[result].path);
    }
  }

  std::vector<std::string> named;
  std::size_t failed = 0;
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (view.lineage().has_failed(subtask) && ++failed <= failures_named_max)
      named.push_back(name_of(view.task(), subtask));
  }
  ending.shares = shares_of_work(view, replica_.journals, [](SubtaskId) { return true; });
  if (const auto flaw = view.flaw(); flaw || (failed == 0 && view.loops().open() != nullptr)) {
    ending.state = TaskStatus::failed;
    ending.reason = flaw ? *flaw : view.loops().why_stuck();
    return ending;
  }
  if (view.task().budget) ending.waived = reused_part_of(view);
  if (failed == 0) return ending;
  ending.state = TaskStatus::failed;
  ending.reason = fmt::format("{}{} failed", fmt::join(named, ", "),
                              failed > named.size() ? fmt::format(" and {} more", failed - named.size()) : "");
  return ending;
}

}  // namespace artel
