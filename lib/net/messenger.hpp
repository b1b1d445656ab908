#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/io/loop.hpp"
#include "lib/net/address.hpp"
#include "lib/net/pool.hpp"
#include "lib/net/revocations.hpp"
#include "lib/wire/effects.hpp"

namespace artel {

class Resolver;

/// A node's connections, all encrypted and authenticated. Nothing here blocks but `listen` and `flush`. Handlers are
/// called from the loop, never from inside a call to the messenger, and may be left empty.
class Messenger {
 public:
  /// A node that we have dialled.
  struct Callee {
    NodeId node{};
    std::string release;
    Timing timing;  // Only a board's means anything.
    Duration round_trip{};
  };

  struct Handlers {
    std::function<void(Received)> on_received;
    /// An established connection closed, or the first try to dial failed. Dialling goes on, and the next Closed for
    /// that address comes only after a connection has been established. An agent is Closed only once that is confirmed:
    /// it cannot be dialled, has not dialled us, and no board has it. So is a connection that an agent opened, unless
    /// the agent opens another; then the Closed comes some seconds late, after what it says on the new one.
    std::function<void(Closed)> on_closed;
    /// The node that we dialled refuses our credential or is not of our pool. `reason` is a whole sentence for the
    /// user. It comes before the Closed, if one is due, and once until a connection has been established.
    /// Boards are taken for strangers only if all of them are, and none has answered before. A daemon is not
    /// told of a fault that may pass, such as a tunnel that hangs up.
    std::function<void(const Address&, const std::string& reason)> on_denied;
    /// A control connection of ours is established, before anything comes over it.
    std::function<void(const Address&, const Callee&)> on_connected;
    /// `pool().boards` has changed.
    std::function<void()> on_boards_changed;
  };

  /// The bulk channel has connections of its own, so that files never delay messages. lib/transfer speaks on it.
  struct BulkHandlers {
    std::function<void(const Address& from, Role role, std::string_view name, std::string_view bytes)> on_received;
    /// The connection closed or could not be opened, and what was queued for it is dropped.
    std::function<void(const Address&)> on_closed;
  };

  /// Raises the process's limit on open files to its hard limit. Throws Error if that, or the one on threads, is too
  /// low.
  Messenger(Loop& loop, Pool pool, Handlers handlers);
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;
  /// Drops what is unsent: see `flush`.
  ~Messenger();

  const Pool& pool() const;
  NodeId node() const;

  /// The name of the user who sealed the task. Throws InputError unless that is a user in good standing.
  std::string signer_of(std::string_view seal, TaskId task, const Digest& graph) const;

  /// Loads the revocations that the folder has, and saves there each that is learned. Call it before `listen` and
  /// `send`.
  void keep_revocations_in(const std::filesystem::path& folder);
  /// The same for changes to the boards, which every node passes on. It calls no handler.
  void keep_board_changes_in(const std::filesystem::path& folder);
  /// Only loads them.
  void recall_board_changes_from(const std::filesystem::path& folder);
  /// What a board tells those who dial it.
  void announce(Timing timing);
  /// Daemons pass them on by themselves. To a user, a board answers Accepted once they are on its disk, or Refused.
  void send_revocations(const Address& to, const Revocations& revocations);

  /// Returns the address as given, but with the port that was bound. For a name, it turns the loop for up to a second.
  /// Throws InputError, or ConnectionError while the name or address is not there; only then may it be called again.
  Address listen(const Address& address);
  Resolver& resolver();

  /// `to` is a node's Address, dialled on first use, or the `from` of something received. The message is dropped if the
  /// peer's queue is full, if the address is no address, or if it names a connection that has closed.
  void send(const Address& to, const Message& message);

  /// As `send` would.
  void dial(const Address& to);
  /// The IP address that the sender of something received has dialled from. Empty if that connection has closed.
  std::string origin_of(const Address& from) const;

  /// Drops the control connection that we dialled, and its queue. No Closed follows; the next `send` dials afresh.
  /// Transfers have their own timeout and go on.
  void hang_up(const Address& address);
  /// The same for every connection that we dialled to an agent, those for files too. No transfer of ours may be going.
  void hang_up_on_agents();

  /// Closes every connection, waiting at most `patience` for what is queued to leave. Later sends are dropped.
  void flush(Duration patience = 200ms);

  void set_bulk_handlers(BulkHandlers handlers);
  void send_bulk(const Address& to, std::string_view bytes);
  void hang_up_bulk(const Address& address);
  /// The bytes that have crossed a bulk connection either way. It rises even while no whole message arrives.
  std::uint64_t bulk_traffic(const Address& address) const;

 private:
  struct Desk;
  std::unique_ptr<Desk> desk_;
};

}  // namespace artel
