#pragma once

#include <deque>
#include <map>
#include <optional>

#include "agent/community/replica.hpp"

namespace artel {

/// Keeps the journals of a community alike. News goes at once to those who wait on it, and in batches along a tree
/// to the rest. Every Sync carries its sender's cursors, so whatever is lost shows at the next one, and is asked for.
class Gossip {
 public:
  explicit Gossip(Replica& replica) : replica_(replica) {}

  void receive(const Sync& sync, const Address& from);
  void ping(SeatId seat);
  /// Drops what it knew of the board before.
  void on_board_changed();
  /// Sends what is due.
  void flush();
  std::optional<TimePoint> next_wake() const { return batch_due_; }

  /// The board has said that it holds so many entries of ours, and we hold all that it had then.
  bool board_has(std::uint32_t entries) const;

 private:
  struct Peer {
    Cursors has;          // As far as we know, or have sent.
    bool behind = false;  // It missed what the tree should have brought it.
  };
  struct Snapshot {
    TimePoint time;
    std::vector<Cursor> cursors;
  };

  Peer& peer(SeatId seat);
  Sync compose(SeatId to);
  void send_batch();
  std::vector<SeatId> tree_neighbours() const;

  Replica& replica_;
  std::map<SeatId, Peer> peers_;
  Cursors batched_;
  std::deque<Snapshot> batches_;  // The oldest is the latest that has had time to reach everybody.
  std::optional<TimePoint> batch_due_;
  std::uint64_t batched_roster_ = 0;
  Cursors board_reported_;
};

}  // namespace artel
