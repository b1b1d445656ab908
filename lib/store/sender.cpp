#include <algorithm>
#include <optional>

#include "lib/store/stream.hpp"

namespace artel {
namespace {

static_assert(piece_bytes_max == bulk::chunk_bytes, "each piece that is read travels as one chunk");

/// Sends without hashing: the receiver does that anyway, and says so if the file turns out to be bad.
class Sender : public Stream {
 public:
  explicit Sender(Setting setting) : Stream(std::move(setting)), limit_(is_small() ? bulk::chunk_bytes : 0) {}

 private:
  void prepare() override {
    on_worker([this] { reader_.emplace(open_blob(setting().path)); },
              [this] {
                if (reader_->size() != setting().blob.size) return check_copy();
                open_with(bulk::Offer{setting().blob});
                flowing_ = true;
                pump();
              });
  }

  bool accept(bulk::Message& message) override {
    if (const auto* credit = std::get_if<bulk::Credit>(&message)) {
      if (credit->written > next_offset_) return false;
      written_ = credit->written;
      limit_ = credit->limit;
      pump();
      return true;
    }
    if (!std::holds_alternative<bulk::Mismatch>(message)) return false;
    check_copy();
    return true;
  }

  bool can_be_told_done() const override { return true; }
  void close_files() override { reader_.reset(); }

  void pump() {
    while (flowing_) {
      const std::uint64_t end = next_offset_ + chunk_size_at(next_offset_);
      if (end > limit_ || end - written_ > window()) break;
      send_chunk(std::exchange(next_offset_, end));
      flowing_ = end < setting().blob.size;
    }
    hold(next_offset_ - written_);
  }

  void send_chunk(std::uint64_t offset) {
    const auto chunk = std::make_shared<std::optional<bulk::Chunk>>();
    const auto read = [this, chunk, offset] {
      try {
        *chunk = {offset, std::string(reader_->next())};
      } catch (const FileError&) {
        chunk->reset();
      }
    };
    on_worker(read, [this, chunk] {
      if (!*chunk) return check_copy();
      if (!checking_) setting().send(std::move(**chunk));
    });
  }

  void check_copy() {
    flowing_ = false;
    if (std::exchange(checking_, true)) return;
    inspect([this](const std::string& loss) {
      if (!loss.empty()) return conclude_lost(loss);
      conclude({TransferOutcome::interrupted, "the source's copy is sound, but did not arrive as it was asked for"});
    });
  }

  std::optional<FileReader> reader_;  // The worker's.
  std::uint64_t limit_;
  std::uint64_t next_offset_ = 0;
  std::uint64_t written_ = 0;
  bool flowing_ = false;
  bool checking_ = false;
};

}  // namespace

std::shared_ptr<Stream> make_sender(Stream::Setting setting) { return std::make_shared<Sender>(std::move(setting)); }

}  // namespace artel
