#pragma once

#include <map>

#include "agent/community/files/file_queue.hpp"
#include "agent/community/files/reposting.hpp"
#include "agent/community/peers.hpp"
#include "agent/node/board_links.hpp"
#include "agent/node/effect_queue.hpp"
#include "agent/node/link_meter.hpp"

namespace artel {

/// Uploads results as they appear, and proposes the ending once nothing is needed and the board has them all.
class ResultUpload {
 public:
  ResultUpload(Replica& replica, Peers& peers, EffectQueue& effects, LinkMeter& link, BoardLinks& boards,
               std::size_t part_bytes)
      : replica_(replica), peers_(peers), effects_(effects), link_(link), boards_(boards), part_bytes_(part_bytes) {}

  void reconsider(SubtaskId subtask);
  /// Uploads a file that need not be a result. It tries once.
  void park(FileId file) { parking_.push(file); }

  /// Likewise, and tells the steward when the board has them.
  void park_for_snapshot(std::span<const Blob> files);
  void advance();
  /// Call it after the journal has been flushed: the board accepts no ending ahead of its entries.
  void conclude_if_complete();

  void on_transferred(const Transferred& transferred);
  void on_progress(const TransferProgress& progress);
  void on_lacking(const Lacking& lacking);
  void on_beat();
  void stop();

  bool is_complete();

 private:
  struct Proposal {
    Conclude message;
    std::vector<ResultFile> manifest;
    std::uint64_t fingerprint = 0;
  };

  void send_proposal();
  void upload_results_again();
  void measure(TransferId transfer);
  bool is_undelivered(FileId result) const;
  void upload(FileId result);
  void send(const Blob& blob);
  Ending ending() const;

  Replica& replica_;
  Peers& peers_;
  EffectQueue& effects_;
  LinkMeter& link_;
  BoardLinks& boards_;
  std::size_t part_bytes_;
  Reposting reposting_{replica_, peers_, part_bytes_};
  FileQueue queue_;
  FileQueue parking_;
  std::vector<Blob> for_snapshot_;
  bool is_steward_waiting_ = false;
  std::map<TransferId, Blob> departures_;
  std::uint64_t paused_until_beat_ = 0;
  std::optional<std::size_t> complete_at_;  // With so many entries, the board had every result.
  std::size_t first_undelivered_ = 0;       // Where the last look at the results stopped.
  std::optional<Proposal> proposal_;        // Made afresh at each beat.
  ListCursor board_has_;                    // Of the manifest.
  bool is_part_due_ = false;
};

}  // namespace artel
