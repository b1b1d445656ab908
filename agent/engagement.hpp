#pragma once

#include <memory>
#include <optional>

#include "agent/community/seat.hpp"
#include "agent/modes.hpp"

namespace artel {

/// An agent's dealings with one task, from its application until it is back in choose-task. It takes the task's seat
/// through the table in modes.cpp.
class Engagement {
 public:
  /// Applies with all cores that it could have, which stay reserved until the board answers.
  Engagement(Node& node, const Notice& notice, Address board);

  void on_admission(const Admission& admission);
  void on_graph_loaded(const GraphLoaded& loaded);
  void on_sync(Sync sync, const Address& from);
  void on_closed(const Address& address);
  void on_cores_freed();
  void on_beat();
  void on_ended() { go(Trigger::ended); }
  void leave(std::string reason) { go(Trigger::leave, std::move(reason)); }

  /// Tells the node what the seat asks of its cores, and its place among the seats.
  void line_up(std::size_t place);
  /// Lets the seat act on what has happened.
  void advance();

  /// Null until the graph is loaded, and once the seat is closed.
  Seat* seat() const { return is_over() ? nullptr : seat_.get(); }
  /// Null unless the seat is a member of its community.
  Seat* member() const { return is_member() ? seat_.get() : nullptr; }
  SeatId id() const { return id_; }
  /// Where it applies.
  const Address& board() const { return board_; }
  TaskId task() const { return notice_.task; }
  const Entitlement& entitlement() const { return node_.pool.entitlements.at(notice_.task); }
  Mode mode() const { return mode_of(state_); }
  bool is_applying() const { return state_ == AgentState::applying; }
  bool is_over() const { return state_ == AgentState::choose_task; }
  /// Beats to stay away from the task afterwards.
  std::uint64_t cooling_beats() const { return cooling_beats_; }
  /// None once the seat is being given up.
  std::optional<SeatReport> report() const;
  SeatActivity activity() const;

 private:
  void go(Trigger trigger, std::string reason = {});
  bool is_member() const { return state_ == AgentState::choose_subtask || state_ == AgentState::execute; }
  void call_the_board();
  const Demand& demand() const;

  Node& node_;
  Notice notice_;
  Address board_;
  SeatId id_;
  AgentState state_ = AgentState::choose_task;
  std::uint64_t applied_at_beat_ = node_.clock.beat;
  Admission admission_;
  TimePoint admitted_;
  std::unique_ptr<Seat> seat_;
  std::uint64_t board_silent_beats_ = 0;
  std::uint64_t cooling_beats_ = 0;
};

}  // namespace artel
