#pragma once

#include <deque>
#include <map>
#include <optional>

#include "agent/community/replica.hpp"

namespace artel {

/// Keeps the journals of a community alike. News goes at once to those who wait on it, and in batches along a tree
/// to the rest. Every Sync carries its sender's cursors, so whatever is lost shows at the next one, and is asked for.
///
/// In a large community only neighbours in the tree tell each other everything. The rest speak briefly, or every entry
/// would reach every member many times over: each of itself, and of what it has lately heard in the same way, since a
/// receipt counts only with those of its ancestors.
class Gossip {
 public:
  explicit Gossip(Replica& replica) : replica_(replica) {}

  void receive(const Sync& sync, const Address& from);
  /// Exchanges all that either side lacks.
  void ping(SeatId seat);
  /// Asks for a sign of life.
  void probe(SeatId seat);
  void on_beat();
  /// Drops what it knew of the board before.
  void on_board_changed();
  /// Sends what is due.
  void flush();
  /// Tells the neighbours in the tree and the board, while this seat still has a place in it.
  void say_goodbye(Declared left);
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

  struct Flood {
    Cursor news;
    SeatId from{};
  };

  Peer& peer(SeatId seat);
  void receive_brief(const Sync& sync, const Address& from, bool gap);
  Sync compose(SeatId to, bool with_cursors = true);
  Sync briefly_to(SeatId to) const;
  Sync compose_brief(SeatId to);
  /// Null if no batch has yet had time to reach everybody.
  const Snapshot* common_knowledge();
  bool is_large() const { return replica_.view.roster().is_crowded(); }
  Duration batch_interval() const;
  void pass_on(const Flood& flood);
  void send_batch();
  void send_news(SeatId neighbour);
  SeatId parent() const;
  std::vector<SeatId> tree_neighbours() const;

  Replica& replica_;
  std::map<SeatId, Peer> peers_;
  std::map<SeatId, Cursors> briefed_;  // What each seat has told us briefly, or been told.
  Cursors overheard_;                  // What we were told briefly, until the tree has had time to spread it.
  std::optional<Flood> passing_on_;
  Cursors flooded_;  // Each is passed on once.
  std::size_t batched_entries_ = 0;
  std::size_t entries_sent_up_ = 0;
  std::uint32_t pings_up_unanswered_ = 0;
  std::deque<Snapshot> batches_;  // The oldest is the latest that has had time to reach everybody.
  std::optional<TimePoint> batch_due_;
  std::uint64_t batched_roster_ = 0;
  Cursors board_reported_;
};

}  // namespace artel
