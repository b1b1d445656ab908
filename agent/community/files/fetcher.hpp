#pragma once

#include <map>
#include <set>
#include <vector>

#include "agent/community/files/file_queue.hpp"
#include "agent/community/files/relay_chain.hpp"
#include "agent/community/files/remakes.hpp"
#include "agent/community/peers.hpp"
#include "agent/node/node.hpp"

namespace artel {

/// Brings files to this seat, and tells the community which it holds. Inputs of subtasks that are about to start come
/// first; inputs of later ones, and second copies, come behind them.
class Fetcher {
 public:
  Fetcher(Replica& replica, Remakes& remakes, Peers& peers, Node& node)
      : replica_(replica), remakes_(remakes), peers_(peers), node_(node) {}

  void require(FileId input) { required_.push(input); }
  void reconsider(SubtaskId subtask);
  /// Makes known that we hold the file, if we do.
  void announce(FileId file);
  void store_inline(InlineFile inline_file);
  void advance();
  /// So many bytes take long enough to be worth fetching in order, and only once.
  bool is_bulky(std::uint64_t bytes) const;

  void on_transferred(const Transferred& transferred);
  void on_progress(const TransferProgress& progress);
  void on_roster_changed();
  void on_beat();
  void on_files_lost(std::span<const Digest> digests);
  void stop();

 private:
  struct Arrival {
    Digest digest;
    std::uint64_t size = 0;
    std::optional<SeatId> source;  // None for an inline file.
    TimePoint since;
    std::vector<FileId> files;  // All that wait for this digest.
    Address board;              // If that is the source.
    bool is_moving = false;     // We stopped it, to go on from another source.
    TimePoint began;
    std::optional<double> source_rate;  // As offered when it began, until it has been measured.
  };

  bool is_worth_announcing(const Blob& blob) const;
  void announce(const Arrival& arrival);
  void announce_small_arrivals();
  bool is_read_here(FileId file, bool planned_only) const;
  bool is_ours_to_copy(FileId file) const;
  void consider(FileId file);
  void follow_relay_chains();
  void fetch_what_waits();
  void fetch(FileId file);
  bool deserves_spare(FileId file, std::uint64_t size) const;
  std::vector<SeatId> holders_to_ask(const Digest& digest) const;
  /// Our own, or else another that answers, but none that has said that it lacks the file.
  std::optional<Address> board_to_ask(const Digest& digest) const;
  double rate_of(SeatId source) const;
  void measure(TransferId transfer, Arrival& arrival, bool is_whole);
  /// Its source is itself still fetching the file.
  bool may_be_on_a_silent_board(const Arrival& arrival);
  bool is_passed_on(const Arrival& arrival) const;
  bool is_in_vain(const Arrival& arrival) const;
  void retry(const Arrival& arrival);

  Replica& replica_;
  Remakes& remakes_;
  Peers& peers_;
  Node& node_;
  RelayChains relay_chains_{replica_, node_.random};
  FileQueue required_;
  FileQueue ahead_;
  FileQueue next_beat_;
  std::map<TransferId, Arrival> arrivals_;
  std::map<Digest, std::vector<SeatId>> failed_sources_;
  std::map<Digest, std::set<Address>> boards_without_;
  std::map<Digest, TimePoint> lacked_since_;
  std::set<Digest> begun_;  // The host may have kept a part of these.
  std::vector<Digest> unannounced_;
  /// These share an entry, once a run reads them, a member comes or goes, or a heartbeat has passed.
  std::vector<Blob> small_arrivals_;
  Table<FileId, bool> has_outlived_a_member_;
  std::size_t members_gone_ = 0;
  bool review_due_ = false;
  bool relay_chains_due_ = false;
};

}  // namespace artel
