#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "lib/base/time.hpp"
#include "lib/transfer/messages.hpp"

namespace artel {

/// Our end of a transfer.
struct LocalFile {
  Blob blob;
  std::string path;  // Of a user's file.

  bool is_in_store() const { return path.empty(); }
};

/// A file on its way in. It may outlast the transfer that began it, and others may read it as it grows.
class PartialFile {
 public:
  enum class State : std::uint8_t { growing, whole, dropped };

  PartialFile(const Blob& blob, const FetchTerms& terms) : blob(blob), terms(terms) {}
  virtual ~PartialFile() = default;

  bool is_passed_on() const { return terms.place > 0; }
  State state() const { return state_; }
  /// The bytes that can be read.
  std::uint64_t size() const { return size_; }

  // On the worker.

  /// Throws DiskFull for what cannot fit, rather than fill the disk to find out.
  virtual void make_room() = 0;
  /// With its last bytes, the partial file moves to its destination if it matches its digest, and is dropped if not.
  /// A write that throws drops it too.
  void append(const bulk::Chunk& chunk);
  /// None if that part cannot be read.
  virtual std::optional<std::string> read(std::uint64_t offset, std::size_t count) const = 0;
  /// Does nothing to one that is whole.
  void drop();
  virtual void remove_spare() {}

  // On the loop.

  /// `wake` is called after each change, until it returns false.
  void watch(std::function<bool()> wake) { watchers_.push_back(std::move(wake)); }
  void wake_watchers();

  const Blob blob;
  const FetchTerms terms;  // Of the transfer that began it.
  /// Its place in the relay chain, or zero if it is not passed on. Only those with a later place may read it, so no
  /// partial file ever waits for itself.
  std::uint64_t place = 0;
  bool has_writer = true;
  Duration idle{};  // Since it last grew.

 private:
  virtual void write(std::string_view bytes) = 0;
  /// Moves it to its destination, if it matches its digest.
  virtual bool keep() = 0;
  /// Removes what was written and not kept.
  virtual void close() = 0;

  std::atomic<State> state_ = State::growing;
  std::atomic<std::uint64_t> size_ = 0;
  std::vector<std::function<bool()>> watchers_;
};

}  // namespace artel
