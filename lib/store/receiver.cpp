#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "lib/store/stream.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

class Receiver : public Stream {
 public:
  Receiver(Setting setting, fs::path drafts)
      : Stream(std::move(setting)), drafts_(std::move(drafts)), limit_(is_small() ? this->setting().blob.size : 0) {}

 private:
  bool is_for_store() const { return setting().owner == VerifiedReader::Owner::store; }

  void prepare() override {
    if (!is_for_store()) return make_room();
    inspect([this](const std::string& loss) {
      if (!loss.empty()) return make_room();
      // A board's sweep spares what has just arrived, and so it must this.
      on_worker([this] { ::utimensat(AT_FDCWD, setting().path.c_str(), nullptr, 0); },
                [this] { conclude({TransferOutcome::done}); });
    });
  }

  /// Refuses at once what cannot fit, rather than fill the disk to find out.
  void make_room() {
    if (is_small()) return begin();
    on_worker(
        [this] {
          std::error_code error;
          const fs::space_info space = fs::space(drafts_, error);
          if (!error && space.capacity > 0 && space.free < setting().blob.size) fail_to("write in", drafts_, ENOSPC);
        },
        [this] { begin(); });
  }

  void begin() {
    ready_ = true;
    open_with(bulk::Get{setting().blob});
    if (!is_small()) grant();
    if (early_) write(std::move(*early_));
  }

  bool accept(bulk::Message& message) override {
    auto* chunk = std::get_if<bulk::Chunk>(&message);
    if (chunk == nullptr || complete_ || chunk->offset != received_) return false;
    if (chunk->bytes.size() != chunk_size_at(received_) || chunk->bytes.size() > limit_ - received_) return false;
    received_ += chunk->bytes.size();
    complete_ = received_ == setting().blob.size;
    if (ready_) {
      write(std::move(chunk->bytes));
    } else {
      early_ = std::move(chunk->bytes);
    }
    return true;
  }

  bool can_be_told_done() const override { return false; }
  void close_files() override { draft_.reset(); }

  void grant() {
    limit_ = std::max(limit_, written_ + std::min(window(), setting().blob.size - written_));
    hold(limit_ - written_);
    setting().send(bulk::Credit{written_, limit_});
  }

  void write(std::string bytes) {
    const auto store = [this, last = complete_](const std::string& piece) {
      if (!draft_) draft_.emplace(draft_in(drafts_), !is_for_store() && setting().blob.executable);
      draft_->write(piece);
      hasher_.add(piece);
      if (last) keep_if_sound();
    };
    on_worker(std::bind_front(store, std::move(bytes)), [this, last = complete_, end = received_] {
      written_ = end;
      if (!last) return grant();
      if (sound_) return conclude({TransferOutcome::done});
      setting().send(bulk::Mismatch{});
    });
  }

  void keep_if_sound() {
    sound_ = hasher_.digest() == setting().blob.digest;
    // A copy that came in meanwhile may have been synced already, which this one has not.
    std::error_code ignored;
    if (sound_ && !(is_for_store() && fs::exists(setting().path, ignored))) draft_->keep_as(setting().path);
    draft_.reset();
  }

  fs::path drafts_;
  std::uint64_t limit_;
  std::uint64_t received_ = 0;
  std::uint64_t written_ = 0;
  bool ready_ = false;
  bool complete_ = false;
  std::optional<std::string> early_;  // A small file, which came right behind its Offer.

  // The worker's, until its last job is done.
  std::optional<NewFile> draft_;
  Hasher hasher_;
  bool sound_ = false;
};

}  // namespace

std::shared_ptr<Stream> make_receiver(Stream::Setting setting, fs::path drafts) {
  return std::make_shared<Receiver>(std::move(setting), std::move(drafts));
}

}  // namespace artel
