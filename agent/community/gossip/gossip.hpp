#pragma once

#include <deque>
#include <map>
#include <optional>

#include "agent/community/gossip/direct_sync.hpp"
#include "agent/community/membership/forming.hpp"
#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"

namespace artel {

/// Keeps the journals of a community alike. News goes at once to those who wait on it, and in batches along a tree
/// to the rest. A ping carries its sender's cursors, so whatever is lost shows at the next one, and is asked for.
class Gossip {
 public:
  Gossip(Replica& replica, Peers& peers, const Forming& forming)
      : replica_(replica), peers_(peers), forming_(forming) {}

  void receive(Sync sync, const Address& from);
  /// Exchanges all that either side lacks.
  void ping(SeatId seat);
  /// Asks for a sign of life.
  void probe(SeatId seat);
  /// Makes sure that nothing has been lost on its way to the board or from it. The board answers.
  void check_in();
  /// At this heartbeat. Most of a crowd can do with fewer.
  bool is_check_in_due() const;
  /// Call it before the seat writes anything.
  void on_joining() { read_at_joining_ = replica_.journals.counts(); }
  /// While no board answers, gives up superseded entries that none has, once they are too many.
  void limit_history();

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
  struct Batch {
    TimePoint time;
    Cursors cursors;
  };
  struct Flood {
    Cursor news;
    SeatId from{};
  };
  /// What we had when a batch last went one way.
  struct Mark {
    std::size_t entries = 0;
    std::uint64_t roster = 0;
    bool operator==(const Mark&) const = default;
  };

  bool is_crowded() const { return replica_.protocol().keeps_to_the_tree; }
  SeatId parent() const;
  Peer& peer(SeatId seat);
  /// What has had time to reach everybody.
  const Cursors& common_knowledge();
  Sync compose(SeatId to, bool with_cursors = true);

  void send_pushes();
  void pass_on(const Flood& flood);
  void gather();
  void batch_among_few();
  void batch_in_a_crowd();
  void send_up();
  void send_down();
  void send_news(SeatId neighbour);
  Mark mark() const { return {replica_.journals.size(), replica_.view.roster().revision()}; }
  /// It has no more news to wait for, and the task may be waiting for its last.
  bool is_through() const { return replica_.view.workload(replica_.me).owned == 0; }
  Duration interval_up() const;
  Duration interval_for_few() const;
  Duration interval_down() const;

  Replica& replica_;
  Peers& peers_;
  const Forming& forming_;
  DirectSync direct_sync_{replica_, peers_};
  std::map<SeatId, Peer> known_;
  Cursors read_at_joining_;
  Cursors board_reported_;
  bool awaits_parent_ = false;  // Since the last check-in.

  std::optional<Flood> passing_on_;
  Cursors flooded_;  // Each is passed on once.

  Mark sent_up_;
  Mark sent_down_;
  std::optional<TimePoint> up_due_;
  std::optional<TimePoint> batch_due_;
  std::deque<Batch> batches_;  // Those sent down. The oldest is the latest that has had time to reach everybody.
};

}  // namespace artel
