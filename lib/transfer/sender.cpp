#include <algorithm>
#include <optional>

#include "lib/transfer/stream.hpp"

namespace artel {
namespace {

/// Sends without hashing: the receiver does that anyway, and says so if the file turns out to be bad.
class Sender : public Stream {
 public:
  Sender(Setting setting, std::uint64_t offset)
      : Stream(std::move(setting)),
        limit_(is_small() ? chunk_bytes() : 0),
        next_offset_(offset),
        written_(offset),
        start_(offset) {}

  std::uint64_t bytes_moved() const override { return written_ - std::min(start_, written_); }
  std::uint64_t position() const override { return written_; }

 protected:
  bool accept(bulk::Message& message) override {
    if (const auto* credit = std::get_if<bulk::Credit>(&message)) {
      if (credit->written > next_offset_ && !pass_over_to(credit->written)) return false;
      written_ = credit->written;
      limit_ = credit->limit;
      pump();
      return true;
    }
    if (!std::holds_alternative<bulk::Mismatch>(message)) return false;
    suspect();
    return true;
  }

  void begin() {
    open_with(bulk::Offer{blob()});
    flowing_ = true;
    pump();
  }

  void pump() {
    if (!flowing_ || reading_) return;
    std::vector<bulk::Chunk> chunks;
    while (flowing_ && next_offset_ < limit_ && chunks.size() < chunks_per_job_max) {
      const std::uint64_t end = std::min({next_offset_ + chunk_bytes(), limit_, blob().size});
      if (end > readable() || end - written_ > window()) break;
      chunks.push_back({next_offset_, {}, end - next_offset_});
      next_offset_ = end;
      flowing_ = end < blob().size;
    }
    hold(next_offset_ - written_);
    if (!chunks.empty()) send_chunks(std::make_shared<std::vector<bulk::Chunk>>(std::move(chunks)));
  }

  bool is_flowing() const { return flowing_; }

  /// The bytes could not be read, or are not the file's.
  void suspect() {
    flowing_ = false;
    if (!std::exchange(suspected_, true)) check_copy();
  }

 private:
  virtual std::uint64_t readable() const = 0;
  /// On the worker. None if it fails.
  virtual std::optional<std::string> read(std::uint64_t offset, std::size_t count) const = 0;
  /// Ends the stream.
  virtual void check_copy() = 0;

  bool can_be_told_done() const override { return true; }

  /// The receiver has those bytes from elsewhere.
  bool pass_over_to(std::uint64_t offset) {
    if (offset >= blob().size || reading_) return false;
    start_ += offset - std::exchange(next_offset_, offset);
    return true;
  }

  void send_chunks(const std::shared_ptr<std::vector<bulk::Chunk>>& chunks) {
    reading_ = true;
    const auto read_all = [this, chunks] {
      for (bulk::Chunk& chunk : *chunks) {
        std::optional<std::string> bytes = read(chunk.offset, chunk.size);
        if (!bytes) return chunks->clear();
        chunk.bytes = std::move(*bytes);
      }
    };
    on_worker(read_all, [this, chunks] {
      reading_ = false;
      if (chunks->empty() || suspected_) return suspect();
      pump();
      for (bulk::Chunk& chunk : *chunks) setting().send(std::move(chunk));
    });
  }

  std::uint64_t limit_;
  std::uint64_t next_offset_;
  std::uint64_t written_;
  std::uint64_t start_;
  bool flowing_ = false;
  bool reading_ = false;
  bool suspected_ = false;
};

class FileSender : public Sender {
 public:
  using Sender::Sender;

 private:
  void prepare() override {
    on_worker([this] { size_ = file().open(); }, [this] { size_ == blob().size ? begin() : suspect(); });
  }

  std::uint64_t readable() const override { return blob().size; }
  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override {
    return file().read(offset, count);
  }

  void check_copy() override {
    inspect([this](const std::string& loss) {
      if (!loss.empty()) return conclude_lost(loss);
      conclude({TransferOutcome::interrupted, "the source's copy is sound, but did not arrive as it was asked for"});
    });
  }

  std::uint64_t size_ = 0;
};

/// Passes on a file that is still arriving, and so not yet verified.
class PartialSender : public Sender {
 public:
  PartialSender(Setting setting, const bulk::Get& get, std::shared_ptr<PartialFile> partial, Duration patience)
      : Sender(std::move(setting), get.offset), partial_(std::move(partial)), place_(get.place), patience_(patience) {}

  bool is_busy() const override { return Sender::is_busy() || (is_running() && partial_->size() < blob().size); }

 private:
  void prepare() override {
    partial_->watch([weak = weak_from_this(), this] {
      const std::shared_ptr<Stream> self = weak.lock();
      return self && is_running() && follow();
    });
    begin();
    follow();
  }

  bool follow() {
    const bool is_growing = partial_->state() == PartialFile::State::growing;
    // One that is dropped at its full size did not match. The receiver will find the same, and drop what it has.
    const bool is_cut_short = partial_->state() == PartialFile::State::dropped && partial_->size() < blob().size;
    if (is_cut_short || (is_growing && (partial_->idle >= patience_ || partial_->place >= place_))) {
      conclude({TransferOutcome::interrupted, "the source is no longer getting the file itself"});
    } else {
      pump();
    }
    return is_flowing();
  }

  std::uint64_t readable() const override { return partial_->size(); }
  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override {
    return partial_->read(offset, count);
  }
  void close_files() override { partial_.reset(); }
  void check_copy() override { conclude({TransferOutcome::interrupted, "what was passed on is not the file"}); }

  std::shared_ptr<PartialFile> partial_;
  std::uint64_t place_;
  Duration patience_;
};

}  // namespace

std::shared_ptr<Stream> make_sender(Stream::Setting setting, std::uint64_t offset) {
  return std::make_shared<FileSender>(std::move(setting), offset);
}

std::shared_ptr<Stream> make_passer(Stream::Setting setting, const bulk::Get& get, std::shared_ptr<PartialFile> partial,
                                    Duration patience) {
  return std::make_shared<PartialSender>(std::move(setting), get, std::move(partial), patience);
}

}  // namespace artel
