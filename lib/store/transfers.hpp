#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/net/messenger.hpp"
#include "lib/store/store.hpp"
#include "lib/wire/transfer.hpp"

namespace artel {

/// Moves files over a messenger's bulk channel, and serves the store to others: a board to everybody, an agent to
/// agents, and only a board accepts uploads. A volunteer may move just the files that it is allowed. Start any number
/// at once: they queue, and memory stays bounded.
/// Destroy it before the messenger; the completions that are then outstanding are never called.
class Transfers {
 public:
  using Permission = std::function<bool(const std::string& volunteer, const Blob& blob, bool is_upload)>;

  struct Options {
    std::optional<Store> store;  // A client has none.
    /// A peer with which no bytes have moved for this long fails all its transfers.
    Duration stall = Timing{}.longest_silence();
    /// A file that we were to send from the store is missing, or was damaged and has been removed.
    std::function<void(FileLost)> on_file_lost;
    Permission may_volunteer;  // With none, it may move nothing.
    /// An upload that we accepted is in the store.
    std::function<void(const Blob&)> on_arrived;
  };

  /// Called once, from the loop, and never from inside the call that started or stopped the transfer. Unless the
  /// outcome is `done`, `problem` says why in a few words.
  using Completion = std::function<void(TransferOutcome outcome, const std::string& problem)>;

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

  /// Ends a transfer as `interrupted`, unless it has ended.
  void stop(TransferId id);
  /// The bytes that each of our unfinished transfers has moved.
  std::vector<std::pair<TransferId, std::uint64_t>> progress() const;

 private:
  class Exchange;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace artel
