#pragma once

#include <optional>
#include <span>
#include <vector>

#include "agent/community/files/result_upload.hpp"
#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"

namespace artel {

/// The steward's part in a long loop: it settles the rounds that are over, once the board has what is left of them.
class Snapshots {
 public:
  Snapshots(Replica& replica, Peers& peers, ResultUpload& result_upload)
      : replica_(replica), peers_(peers), result_upload_(result_upload) {}

  void advance();
  void on_beat() { is_reminder_due_ = true; }

  /// Starts the loops afresh if one of these orphans cannot be made again. True if it has.
  bool restart_if_lost(std::span<const SubtaskId> orphans);

 private:
  struct Pending {
    Round round{};
    std::vector<Blob> unparked;
  };

  void consider();
  void settle_or_park(Round round);
  void ask_holders();
  bool is_too_soon(std::span<const Blob> unparked) const;

  Replica& replica_;
  Peers& peers_;
  ResultUpload& result_upload_;
  std::optional<Pending> pending_;
  bool is_reminder_due_ = false;
  std::uint64_t seen_revision_ = 0;
  Round seen_settled_{};
  std::size_t next_look_ = 0;  // At so many commands.
  TimePoint last_snapshot_ = replica_.clock.now;
};

}  // namespace artel
