#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "agent/node/effects.hpp"
#include "lib/io/worker.hpp"
#include "lib/store/transfers.hpp"

namespace artel {

/// Carries out the effects that touch an agent's store, off the loop, and serves that store to other agents.
class StoreIo {
 public:
  /// `deliver` gets the answers, from the loop.
  StoreIo(Loop& loop, Messenger& messenger, const Store& store, Timing timing, std::function<void(AgentEvent)> deliver,
          Transfers::Permission may_volunteer);

  void carry_out(const Fetch& fetch);
  void carry_out(const Upload& upload);
  void carry_out(StoreInline store_inline);
  void carry_out(const StopTransfer& stop) { transfers_.stop(stop.transfer); }
  void carry_out(const LoadGraph& load);
  void carry_out(MakeRoom make_room);
  void carry_out(Discard discard);
  void set_timing(Timing timing);
  /// What cut fetches have left.
  void remove_unfinished();

 private:
  Transfers::Completion answer_to(TransferId transfer, const Address& peer, bool is_fetch);
  void report_progress();

  const Messenger& messenger_;
  Store store_;
  std::function<void(AgentEvent)> deliver_;
  Transfers transfers_;
  std::uint64_t graph_transfer_ = std::numeric_limits<std::uint64_t>::max();  // Counts down, as the agent counts up.
  Duration heartbeat_;
  Timer progress_;
  Worker writer_;
  Worker decoder_;  // Apart, since a large graph, or many deletions, take seconds and small files cannot wait.
};

}  // namespace artel
