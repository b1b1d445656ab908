#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "lib/base/time.hpp"
#include "lib/transfer/messages.hpp"

namespace artel {

class WholeFile;

/// Our end of a transfer.
struct LocalFile {
  Blob blob;
  std::string path;                                    // Of a user's file...
  std::function<std::unique_ptr<WholeFile>()> source;  // ...or the way to read what is no single file.

  bool is_in_store() const { return path.empty() && !source; }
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
  /// The bytes from `size` up to here are wanted. Some that follow may be here already, and are then passed over.
  std::uint64_t wanted_until() const { return wanted_until_; }
  /// That were here already.
  std::uint64_t bytes_passed_over() const { return passed_over_; }

  // On the worker.

  /// Takes up what an earlier transfer left. This or the first `append` throws DiskFull for what cannot fit, rather
  /// than fill the disk to find out. A file of one chunk can do without it.
  void begin();
  /// With its last bytes, the partial file moves to its destination if it matches its digest, and is dropped if not.
  /// A write that throws drops it too.
  void append(const bulk::Chunk& chunk);
  /// None if that part cannot be read.
  virtual std::optional<std::string> read(std::uint64_t offset, std::size_t count) const = 0;
  /// Does nothing to one that is whole.
  void drop() { end(true); }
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

 protected:
  struct Stretch {
    std::uint64_t from = 0;
    std::uint64_t until = 0;
  };

 private:
  /// Returns how many bytes it has.
  virtual std::uint64_t open() = 0;
  /// What is to be sent next, once all before this offset is here.
  virtual Stretch next_wanted(std::uint64_t offset) const { return {offset, blob.size}; }
  virtual void write(std::string_view bytes) = 0;
  /// Moves it to its destination, if it matches its digest.
  virtual bool keep() = 0;
  /// Removes what was written and not kept, unless a later transfer can go on with it.
  virtual void close(bool is_cut_short) = 0;

  void go_on_from(std::uint64_t offset);
  void end(bool is_cut_short);

  std::atomic<State> state_ = State::growing;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::uint64_t> wanted_until_ = blob.size;
  std::atomic<std::uint64_t> passed_over_ = 0;
  std::vector<std::function<bool()>> watchers_;
};

}  // namespace artel
