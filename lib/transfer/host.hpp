#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "lib/base/ids.hpp"
#include "lib/base/time.hpp"
#include "lib/transfer/partial_file.hpp"

namespace artel {

/// A file that is whole, or should be. All its calls are made on the worker.
class WholeFile {
 public:
  virtual ~WholeFile() = default;

  /// Returns its size. Throws BlobMissing.
  virtual std::uint64_t open() = 0;
  /// None if that part cannot be read.
  virtual std::optional<std::string> read(std::uint64_t offset, std::size_t count) const = 0;
  /// Hashes a slice more. After the last, it returns why the file is lost, which is empty if it is intact. A store's
  /// damaged file is removed.
  virtual std::optional<std::string> verify_slice() = 0;
  /// It has been verified since it last changed.
  virtual bool is_verified() const { return false; }
  /// Dates it as just arrived, unless it has another size than its blob.
  virtual bool renew() = 0;
  virtual void close() = 0;
};

/// What transfers have in place of sockets, a disk, a thread and a clock. A daemon or the simulator provides it.
class TransferHost {
 public:
  virtual ~TransferHost() = default;

  virtual void send(const Address& to, bulk::Envelope envelope) = 0;
  virtual void hang_up(const Address& address) = 0;
  /// The bytes that have crossed a connection either way. It rises even while no whole message arrives.
  virtual std::uint64_t traffic(const Address& address) const = 0;
  /// Both ends must agree on it.
  virtual std::uint64_t chunk_bytes(const Blob& /*blob*/) const { return bulk::chunk_bytes; }

  virtual bool has(const Digest& digest) const = 0;
  /// These two touch no file yet.
  virtual std::unique_ptr<WholeFile> whole_file(const LocalFile& file) = 0;
  virtual std::shared_ptr<PartialFile> partial_file(const LocalFile& file, const FetchTerms& terms) = 0;

  /// Runs the job on the worker, after those before it, and `then` on the loop.
  virtual void submit(std::function<void()> job, std::function<void()> then) = 0;
  /// Calls the exchange's `sweep` after the delay.
  virtual void set_timer(Duration delay) = 0;
  virtual void warn(const std::string& text) = 0;
};

}  // namespace artel
