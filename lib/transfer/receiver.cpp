#include <algorithm>
#include <deque>

#include "lib/transfer/stream.hpp"

namespace artel {
namespace {

class Receiver : public Stream {
 public:
  Receiver(Setting setting, std::shared_ptr<PartialFile> partial)
      : Stream(std::move(setting)), partial_(std::move(partial)), limit_(is_small() ? blob().size : 0) {}

  std::uint64_t bytes_moved() const override { return received_ - start_; }
  std::uint64_t position() const override { return received_; }

 private:
  void prepare() override {
    if (!setting().file.is_in_store()) return open_partial();
    const auto is_verified = std::make_shared<bool>();
    const auto inspect_or_take = [this, is_verified] {
      if (*is_verified) return take_ours();
      inspect([this](const std::string& loss) { loss.empty() ? take_ours() : open_partial(); });
    };
    if (blob().size <= inline_file_bytes_max) return inspect_or_take();
    on_worker([this, is_verified] { *is_verified = file().is_verified(); }, inspect_or_take);
  }

  /// A board's sweep spares what has just arrived, and so it must this. A volunteer may misstate the size of a file
  /// that is here, and whoever hears that it arrived relies on that.
  void take_ours() {
    const auto renew = [this] {
      if (file().renew()) partial_->drop();
    };
    on_worker(renew, [this] {
      partial_->state() == PartialFile::State::dropped ? conclude({TransferOutcome::done}) : open_partial();
    });
  }

  void open_partial() {
    if (is_small()) return begin();
    on_worker([this] { partial_->begin(); },
              [this] {
                start_ = received_ = written_ = limit_ = partial_->size();
                passed_over_ = partial_->bytes_passed_over();
                if (partial_->state() == PartialFile::State::growing) return begin();
                const bool is_whole = partial_->state() == PartialFile::State::whole;
                conclude({is_whole ? TransferOutcome::done : TransferOutcome::interrupted,
                          is_whole ? "" : "what an earlier transfer left was damaged"});
              });
  }

  void begin() {
    ready_ = true;
    open_with(bulk::Get{blob(), start_, partial_->place});
    if (!is_small()) grant();
    write();
  }

  bool accept(bulk::Message& message) override {
    auto* chunk = std::get_if<bulk::Chunk>(&message);
    if (chunk == nullptr || complete_ || chunk->offset != received_) return false;
    if (chunk->size > std::min(chunk_bytes(), limit_ - received_) || (chunk->size == 0 && blob().size > 0))
      return false;
    if (is_small() && chunk->size != blob().size) return false;
    received_ += chunk->size;
    complete_ = received_ == blob().size;
    unwritten_.push_back(std::move(*chunk));
    write();
    return true;
  }

  bool can_be_told_done() const override { return false; }

  void close_files() override {
    if (!partial_->is_passed_on()) partial_->drop();
  }

  void on_files_closed() override {
    partial_->has_writer = false;
    partial_->wake_watchers();
  }

  void grant() {
    // The window starts at a chunk and grows by what arrives, so little is wasted on a source that is soon given up.
    const std::uint64_t span = std::min(window(), chunk_bytes() + written_ - start_);
    limit_ = std::max(limit_, written_ + std::min(span, partial_->wanted_until() - written_));
    hold(limit_ - written_);
    setting().send(bulk::Credit{written_, limit_});
  }

  void write() {
    if (!ready_ || unwritten_.empty() || std::exchange(writing_, true)) return;
    std::vector<bulk::Chunk> chunks;
    for (; !unwritten_.empty() && chunks.size() < chunks_per_job_max; unwritten_.pop_front()) {
      chunks.push_back(std::move(unwritten_.front()));
    }
    on_worker(
        [this, chunks = std::move(chunks)] {
          for (const bulk::Chunk& chunk : chunks) partial_->append(chunk);
        },
        [this] { on_written(); });
  }

  void on_written() {
    writing_ = false;
    written_ = partial_->size();
    const std::uint64_t passed_over = partial_->bytes_passed_over();
    start_ += passed_over - std::exchange(passed_over_, passed_over);
    received_ = std::max(received_, written_);
    partial_->idle = {};
    partial_->wake_watchers();
    if (partial_->state() == PartialFile::State::whole) return conclude({TransferOutcome::done});
    if (partial_->state() == PartialFile::State::dropped) return setting().send(bulk::Mismatch{});
    grant();  // First, since the next write may move on to another wanted stretch at any moment.
    write();
  }

  std::shared_ptr<PartialFile> partial_;
  std::uint64_t limit_;
  std::uint64_t start_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t passed_over_ = 0;
  bool ready_ = false;  // A small file may come before, right behind its Offer.
  bool complete_ = false;
  bool writing_ = false;
  std::deque<bulk::Chunk> unwritten_;
};

}  // namespace

std::shared_ptr<Stream> make_receiver(Stream::Setting setting, std::shared_ptr<PartialFile> partial) {
  return std::make_shared<Receiver>(std::move(setting), std::move(partial));
}

}  // namespace artel
