#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "agent/community/gossip/gossip.hpp"
#include "agent/community/membership/forming.hpp"
#include "agent/community/membership/probe_interval.hpp"
#include "agent/community/peers.hpp"
#include "agent/node/effect_queue.hpp"

namespace artel {

/// The reason for a loss that is no mere silence: the agent has ended, and its runs with it.
inline constexpr std::string_view connection_closed = "its connection closed";

/// Notices members that are gone. Each seat pings the next few in a ring, so traffic grows only with their number.
/// In a crowd it watches its neighbours in the tree instead, whose news is mostly sign of life enough.
class FailureDetector {
 public:
  FailureDetector(Replica& replica, Gossip& gossip, Peers& peers, const Forming& forming, EffectQueue& effects)
      : replica_(replica), gossip_(gossip), peers_(peers), forming_(forming), effects_(effects) {}

  /// `awaited` are watched along with the ring.
  void on_beat(std::span<const SeatId> awaited);
  void on_heard(SeatId seat);
  void on_closed(const Address& address);
  void on_suspect(const Suspect& question, const Address& from);
  void on_suspect_answer(const SuspectAnswer& suspect_answer);

  /// The last round's pings have all been answered.
  bool all_have_answered() const { return rounds_ > 0 && silences_.empty(); }

  void refute_if_declared_lost();

 private:
  struct Silence {
    std::uint64_t since = 0;  // The beat of the first ping.
    std::uint32_t pings = 0;
    std::optional<std::uint64_t> vouched_at;  // The beat at which a witness had heard from it.
    Witness witness = Witness::none;          // The best that had not.
  };

  std::vector<SeatId> seats_to_watch() const;
  SeatId next_in_ring(std::size_t step) const;
  bool has_heard(SeatId seat, std::uint64_t rounds_ago) const;
  bool is_within(std::uint64_t beat, std::uint64_t rounds) const;
  void note_returns();
  void judge(SeatId seat, Silence& silence);
  void ask_witnesses(SeatId suspect);
  void declare_lost(SeatId seat, std::string reason, Witness witness);
  void dial_a_lost_seat();

  Replica& replica_;
  Gossip& gossip_;
  Peers& peers_;
  const Forming& forming_;
  EffectQueue& effects_;
  std::map<SeatId, Silence> silences_;
  std::map<SeatId, std::uint64_t> heard_at_;
  std::set<SeatId> closed_once_;
  SeatId last_lost_dialled_{};
  ProbeInterval probe_interval_;
  std::uint64_t rounds_ = 0;
  std::optional<std::uint64_t> returns_;  // Of members that were taken for lost.
};

}  // namespace artel
