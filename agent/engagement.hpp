#pragma once

#include <memory>
#include <optional>

#include "agent/community/seat.hpp"
#include "agent/modes.hpp"

namespace artel {

/// An agent's dealings with one task, from its application until it is back in choose-task.
class Engagement {
 public:
  /// Applies with all cores that it could have, which stay reserved until the board answers.
  Engagement(Node& node, const Notice& notice, Address board);

  void on_admission(const Admission& admission);
  void on_graph_loaded(const GraphLoaded& loaded);
  void on_beat();
  void leave(const std::string& reason);
  void close();
  /// Tells the node what the seat asks of its cores, and its place among the seats.
  void line_up(std::size_t place);
  /// Lets the seat act on what has happened, and follows it through the modes.
  void advance();

  /// Null until the graph is loaded, and once the seat is closed.
  Seat* seat() const { return seat_ && seat_->phase() != Seat::Phase::closed ? seat_.get() : nullptr; }
  SeatId id() const { return id_; }
  /// Where it applies.
  const Address& board() const { return board_; }
  Appeal appeal() const;
  Mode mode() const { return mode_; }
  bool is_applying() const { return !admission_ && !closed_; }
  bool is_over() const { return mode_ == Mode::choose_task; }
  /// Beats to stay away from the task afterwards.
  std::uint64_t cooling_beats() const { return cooling_beats_; }
  /// None once the seat is being given up.
  std::optional<SeatReport> report() const;

 private:
  void go(Trigger trigger);
  const Demand& demand() const;

  Node& node_;
  Notice notice_;
  TimePoint noticed_ = node_.now;
  Address board_;
  SeatId id_;
  Mode mode_ = Mode::choose_task;
  std::uint64_t applied_at_beat_;
  std::optional<Admission> admission_;
  TimePoint admitted_;
  std::unique_ptr<Seat> seat_;
  bool closed_ = false;
  std::uint64_t cooling_beats_ = 0;
};

}  // namespace artel
