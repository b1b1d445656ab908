#pragma once

#include <map>

#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"

namespace artel {

/// What members of a crowd say to each other outside its tree. Were that everything, every entry would reach every
/// member many times over. So each tells of itself, and of what it has lately been told in the same way, since a
/// receipt counts only with those of its ancestors.
class DirectSync {
 public:
  DirectSync(Replica& replica, Peers& peers) : replica_(replica), peers_(peers) {}

  void receive(Sync sync, const Address& from);
  /// `common` is what the tree has brought to everybody by now.
  Sync compose(SeatId to, const Cursors& common);
  /// It has no news, and says how much we have of the receiver's journal.
  Sync blank_for(SeatId to) const;

 private:
  Replica& replica_;
  Peers& peers_;
  std::map<SeatId, Cursors> shared_with_;  // What each seat has told us, or been told.
  Cursors overheard_;                      // Until it is common knowledge...
  Cursors tellers_;                        // ...and the part of that which its authors told us themselves.
};

}  // namespace artel
