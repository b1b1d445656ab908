#pragma once

#include <optional>
#include <set>
#include <vector>

#include "agent/community/files/result_upload.hpp"
#include "agent/community/gossip/gossip.hpp"
#include "agent/node/file_cache.hpp"

namespace artel {

/// Sees to it that a withdrawing seat takes no finished work with it. Each wanted file must be on the board, or with
/// a member that still had cores when it heard that we have none: of two who withdraw at once, neither counts on the
/// other.
class Leaving {
 public:
  Leaving(Replica& replica, Gossip& gossip, ResultUpload& result_upload, const FileCache& stored)
      : replica_(replica), gossip_(gossip), result_upload_(result_upload), stored_(stored) {}

  /// A member has said all that it has read. Call it once the entries that came with that are merged.
  void on_cursors(SeatId member, std::span<const Cursor> cursors);
  void on_beat();
  /// True once the node is withdrawing, and the seat may go. Call it after the seat has given up its cores.
  bool advance(bool is_withdrawing, bool is_running, bool board_answers);

 private:
  bool is_at_stake(FileId file) const;
  /// The other members with cores that hold the file.
  std::vector<SeatId> successors_of(FileId file) const;
  void secure(FileId file);

  Replica& replica_;
  Gossip& gossip_;
  ResultUpload& result_upload_;
  const FileCache& stored_;
  std::optional<std::uint32_t> entries_at_withdrawal_;
  std::set<SeatId> informed_;
  std::set<SeatId> asked_;        // In this beat.
  std::vector<FileId> at_stake_;  // As of the last look at all files.
};

}  // namespace artel
