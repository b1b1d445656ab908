#include "board/host/archive.hpp"

#include <fmt/core.h>

namespace artel {
namespace {

constexpr Duration retry_interval = 1s;

}  // namespace

Archive::Archive(Loop& loop, const std::filesystem::path& folder, std::function<void(BoardEvent)> answer)
    : answer_(std::move(answer)),
      next_write_(loop, [this] { write_spans(); }),
      store_(folder),
      database_(folder),
      worker_(loop) {}

Archive::~Archive() { write_spans(); }

void Archive::open() { answer_(Opened{database_.records()}); }

void Archive::save(SaveSpan span) {
  spans_.push_back(std::move(span));
  if (!writing_ && !next_write_.is_set()) next_write_.set_after({});
}

void Archive::commit(Commit commit) {
  hand_over_spans();
  worker_.compute([this, commit = std::move(commit)] { return write_record(commit); }, answer_);
}

void Archive::recall(Recall recall) {
  hand_over_spans();
  worker_.compute([this, recall] { return database_.recall(recall.task); }, answer_);
}

void Archive::hand_over_spans() {
  if (spans_.empty()) return;
  worker_.submit([this, spans = std::exchange(spans_, {})]() mutable { database_.add(std::move(spans)); });
  // A write that is already queued comes too early for these.
  if (!next_write_.is_set()) next_write_.set_after({});
}

void Archive::write_spans() {
  writing_ = true;
  auto write = [this, spans = std::exchange(spans_, {})]() mutable {
    try {
      database_.add(std::move(spans));
      database_.save();
      return true;
    } catch (const Error& error) {
      warn_(fmt::format("{}; the journals are kept in memory until they can be written", error.what()));
      return false;
    }
  };
  worker_.compute(std::move(write), [this](bool written) {
    writing_ = false;
    if (!written || !spans_.empty()) next_write_.set_after(written ? Duration() : retry_interval);
  });
}

Committed Archive::write_record(const Commit& commit) {
  Committed committed{.task = commit.record.posting.task};
  for (const Digest& digest : commit.files) {
    if (!store_.has(digest)) committed.lacking.push_back(digest);
  }
  if (!committed.lacking.empty()) return committed;
  try {
    store_.sync(commit.files);
    database_.commit(commit.record);
  } catch (const DiskFull& error) {
    warn_(error.what());
    committed.problem = "the board's disk is full";
  } catch (const Error& error) {
    warn_(error.what());
    committed.problem = fmt::format("the board cannot write to its disk: {}", error.what());
  }
  return committed;
}

}  // namespace artel
