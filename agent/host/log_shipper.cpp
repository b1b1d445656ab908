#include "agent/host/log_shipper.hpp"

#include <algorithm>

namespace artel {
namespace {

/// What may be on its way to a board. Heartbeats share the connection, and on a slow link they wait behind this much.
constexpr std::size_t unanswered_weight_max = std::size_t{64} * 1024;
/// An item weighs this much beside its bytes, which keeps many small log batches from filling the connection's queue.
constexpr std::size_t item_weight = 256;

}  // namespace

LogShipper::LogShipper(Loop& loop, Options options)
    : options_(std::move(options)), timer_(loop, [this] { advance(); }) {
  for (const Address& board : options_.boards) progress_.push_back({board});
}

void LogShipper::on_started(const StartRun& start) {
  if (start.is_logged) runs_[start.run] = {start.task, start.subtask, start.claim};
}

void LogShipper::on_printed(RunId id, Printed printed) {
  if (!runs_.contains(id)) return;
  Run& run = runs_.at(id);
  run.latest = ++latest_;
  if (printed.excerpt.offset >= log_head_bytes) trim_tail(run, printed.output_stream, printed.excerpt.end());
  backlog_bytes_ += printed.excerpt.bytes.size();
  backlog_[latest_] = {run.task, {run.subtask, run.claim, printed.output_stream}, std::move(printed.excerpt)};
  keep_backlog_in_bounds();
  advance();
}

void LogShipper::on_ended(RunEnded ended) {
  const auto run = runs_.extract(ended.run);
  if (!run || is_on_its_way(run.mapped().latest)) return options_.on_ended(std::move(ended));
  held_.push_back({std::move(ended), run.mapped().latest, Loop::now() + options_.patience});
  advance();
}

void LogShipper::on_received(const Received& received) {
  const auto progress = std::ranges::find(progress_, received.from, &BoardProgress::board);
  if (progress == progress_.end()) return;
  const auto* written = std::get_if<LogBatchWritten>(&received.message);
  if (written != nullptr) on_written(*progress, written->number);
  if (std::exchange(progress->is_away, false) || written != nullptr) advance();
}

void LogShipper::on_closed(const Address& address) {
  const auto progress = std::ranges::find(progress_, address, &BoardProgress::board);
  if (progress == progress_.end()) return;
  start_over(*progress);
  advance();
}

void LogShipper::set_boards(const std::vector<Address>& boards) {
  std::vector<BoardProgress> kept;
  for (const Address& board : boards) {
    const auto known = std::ranges::find(progress_, board, &BoardProgress::board);
    kept.push_back(known != progress_.end() ? *known : BoardProgress{board});
  }
  progress_ = std::move(kept);
  advance();
}

/// So that one flood does not push other commands' logs out of the backlog.
void LogShipper::trim_tail(Run& run, OutputStream output_stream, std::uint64_t size) {
  auto& tail = run.tails.at(static_cast<std::size_t>(output_stream));
  auto kept = tail.begin();
  for (; kept != tail.end() && kept->second + log_tail_bytes <= size; ++kept) discard(kept->first);
  tail.erase(tail.begin(), kept);
  tail.emplace_back(run.latest, size);
}

void LogShipper::keep_backlog_in_bounds() {
  if (backlog_.size() > options_.backlog_items_max) discard(backlog_.begin()->first);
  for (auto oldest = backlog_.upper_bound(emptied_); backlog_bytes_ > options_.backlog_bytes_max; ++oldest) {
    backlog_bytes_ -= oldest->second.excerpt.bytes.size();
    oldest->second.excerpt.keep_last(0);
    emptied_ = oldest->first;
  }
}

void LogShipper::discard(Number number) {
  if (const auto item = backlog_.extract(number)) backlog_bytes_ -= item.mapped().excerpt.bytes.size();
}

void LogShipper::on_written(BoardProgress& progress, Number number) {
  progress.written = std::max(progress.written, number);
  progress.sent = std::max(progress.sent, number);
  while (!progress.unanswered.empty() && progress.unanswered.begin()->first <= number) {
    progress.weight -= progress.unanswered.extract(progress.unanswered.begin()).mapped();
  }
  progress.answer_due = Loop::now() + options_.patience;
  progress.is_prompt = true;

  const Number written_by_all = std::ranges::min_element(progress_, {}, &BoardProgress::written)->written;
  while (!backlog_.empty() && backlog_.begin()->first <= written_by_all) discard(backlog_.begin()->first);
}

void LogShipper::start_over(BoardProgress& progress) {
  const bool is_prompt = progress.is_prompt && progress.unanswered.empty();
  progress = {progress.board, progress.written, progress.written};
  progress.is_away = true;
  progress.is_prompt = is_prompt;
}

void LogShipper::send_more(BoardProgress& progress) {
  if (progress.is_away) return;
  LogBatch log_batch{.agent = options_.agent, .follows = progress.unanswered.empty() ? 0 : progress.sent};
  std::size_t weight = 0;
  for (auto next = backlog_.upper_bound(progress.sent); next != backlog_.end(); ++next) {
    if (progress.weight + weight >= unanswered_weight_max) break;
    log_batch.number = next->first;
    log_batch.items.push_back(next->second);
    weight += item_weight + next->second.excerpt.bytes.size();
  }
  if (log_batch.items.empty()) return;
  if (progress.unanswered.empty()) progress.answer_due = Loop::now() + options_.patience;
  progress.sent = log_batch.number;
  progress.unanswered[log_batch.number] = weight;
  progress.weight += weight;
  options_.send(progress.board, std::move(log_batch));
}

bool LogShipper::is_on_its_way(Number number) const {
  return std::ranges::all_of(progress_, [number](const BoardProgress& progress) {
    return progress.sent >= number || progress.is_away || !progress.is_prompt;
  });
}

void LogShipper::advance() {
  const TimePoint now = Loop::now();
  TimePoint next = TimePoint::max();
  for (BoardProgress& progress : progress_) {
    if (!progress.unanswered.empty() && now >= progress.answer_due) start_over(progress);
    send_more(progress);
    if (!progress.unanswered.empty()) next = std::min(next, progress.answer_due);
  }
  while (!held_.empty() && (is_on_its_way(held_.front().latest) || now >= held_.front().until)) {
    RunEnded ended = std::move(held_.front().ended);
    held_.pop_front();
    options_.on_ended(std::move(ended));
  }
  if (!held_.empty()) next = std::min(next, held_.front().until);
  next == TimePoint::max() ? timer_.cancel() : timer_.set(next);
}

}  // namespace artel
