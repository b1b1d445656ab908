#pragma once

#include <optional>
#include <set>
#include <span>

#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"
#include "agent/node/link_meter.hpp"

namespace artel {

/// About how long it would take to have the file made again, if that is far quicker than to bring it across this
/// member's link, in or out.
std::optional<Duration> time_to_remake(const View& view, FileId file, const Member& member);

/// Of a subtask that is needed again: it would be of no use to run it on this member once more.
bool has_withheld_outputs(const View& view, SubtaskId subtask, const Member& member);

/// Has a file made again beyond a slow link, where that is far quicker than to bring it across. Its holders withhold
/// it: they say that they lack it, so its subtask is needed again, as after a loss.
class Remakes {
 public:
  Remakes(Replica& replica, Peers& peers, const LinkMeter& link) : replica_(replica), peers_(peers), link_(link) {}

  /// Withholds what others wait for, if we are slow to send.
  void on_beat();
  /// Asks the holders to withhold it, if ours is the slow link.
  void on_slow_fetch(FileId file, std::uint64_t bytes_left, double rate);
  void withhold(std::span<const Digest> digests);

  bool is_withheld(const Digest& digest) const { return withheld_.contains(digest); }

 private:
  Replica& replica_;
  Peers& peers_;
  const LinkMeter& link_;
  std::set<Digest> withheld_;
};

}  // namespace artel
