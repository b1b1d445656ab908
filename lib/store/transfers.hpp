#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/net/messenger.hpp"
#include "lib/store/store.hpp"
#include "lib/transfer/exchange.hpp"

namespace artel {

/// An exchange of files over a messenger's bulk channel and a disk. Destroy it before the messenger; the completions
/// that are then outstanding are never called.
class Transfers {
 public:
  using Permission = Exchange::Permission;
  using Completion = Exchange::Completion;

  /// But for the store, which a client lacks, these are the exchange's.
  struct Options {
    std::optional<Store> store;
    Duration stall = Timing{}.longest_silence();
    std::function<void(FileLost)> on_file_lost;
    Permission may_volunteer;
    std::function<void(const Blob&)> on_arrived;
    /// A folder in which what is fetched to a file stays too, whole or not, for a later transfer to go on from.
    std::filesystem::path unfinished;
  };

  Transfers(Loop& loop, Messenger& messenger, Options options);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  // The caller picks each id, which no other unfinished transfer may have.

  /// Into our store. If that has the file intact already, nobody is asked.
  void fetch(TransferId id, const Blob& blob, const Address& from, Completion completion, FetchTerms terms = {});
  /// From our store.
  void upload(TransferId id, const Blob& blob, const Address& to, Completion completion);

  /// Replaces `file` in one step once it is verified, executable if the blob is. Its folder must exist.
  void fetch_to_file(TransferId id, const Blob& blob, const Address& from, const std::filesystem::path& file,
                     Completion completion);
  /// The outcome is `missing` if `file` is gone or no longer matches the blob.
  void upload_file(TransferId id, const Blob& blob, const Address& to, const std::filesystem::path& file,
                   Completion completion);
  /// Likewise. The listing of a tree must have its digests.
  void upload_directory(TransferId id, const Blob& blob, const Address& to,
                        const std::shared_ptr<const DirectoryListing>& listing, Completion completion);

  void set_stall(Duration stall);
  /// Ends a transfer as `interrupted`, unless it has ended.
  void stop(TransferId id);
  /// The bytes that each of our unfinished transfers has moved.
  std::vector<std::pair<TransferId, std::uint64_t>> progress() const;
  /// How far an unfinished one has come in its file, with what the receiver had already.
  std::uint64_t position_of(TransferId id) const;

 private:
  struct Host;
  std::unique_ptr<Host> host_;
};

}  // namespace artel
