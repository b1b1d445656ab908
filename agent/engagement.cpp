#include "agent/engagement.hpp"

#include <algorithm>

#include "agent/node/tuning.hpp"

namespace artel {

Engagement::Engagement(Node& node, const Notice& notice, Address board)
    : node_(node), notice_(notice), board_(std::move(board)), id_(SeatId{node.random.next() | 1U}) {
  node.pool.entitlements[notice.task] = notice.entitlement;
  go(Trigger::chosen);
}

void Engagement::go(Trigger trigger, std::string reason) {
  const std::optional<Transition> transition = transition_from(state_, trigger);
  if (!transition) return;
  state_ = transition->to;
  switch (transition->action) {
    case TransitionAction::none:
      return;
    case TransitionAction::reserve_cores:
      return node_.cores.seat(id_, node_.cores_for(notice_.task, notice_.vacancy.grain));
    case TransitionAction::load_graph:
      cooling_beats_ = beats_after_leaving;
      node_.cores.seat(id_, std::min(admission_.cores, node_.cores.of(id_)));
      return node_.effects.emit(
          LoadGraph{id_, admission_.posting.graph, board_, notice_.task, admission_.posting.seal});
    case TransitionAction::read_journals:
      return seat_->read_journals();
    case TransitionAction::found:
      return seat_->join(true);
    case TransitionAction::join:
      return seat_->join(false);
    case TransitionAction::say_goodbye:
      board_silent_beats_ = 0;
      return seat_->say_goodbye(std::move(reason));
    case TransitionAction::close_seat:
      return seat_ ? seat_->close() : node_.cores.seat(id_, 0);
  }
}

void Engagement::on_admission(const Admission& admission) {
  if (admission.seat != id_) return;
  if (admission.dismissed) return leave("the task was sold to another cluster");
  if (!is_applying()) return;
  admission_ = admission;
  admitted_ = node_.clock.now;
  go(admission.admitted ? Trigger::admitted : Trigger::ended);
}

void Engagement::on_graph_loaded(const GraphLoaded& loaded) {
  if (loaded.seat != id_ || state_ != AgentState::loading) return;
  if (!loaded.graph) {
    node_.effects.log(LogLevel::warning, notice_.task, "cannot load it: " + loaded.problem);
    cooling_beats_ = beats_after_failed_load;
    return go(Trigger::ended);
  }
  node_.stored.insert(admission_.posting.graph);
  seat_ = std::make_unique<Seat>(node_, board_, admission_, admitted_, loaded.graph);
  go(admission_.founder ? Trigger::loaded_as_founder : Trigger::loaded);
}

void Engagement::on_sync(Sync sync, const Address& from) {
  const bool is_the_boards = sync.from == board_seat;
  if (seat() == nullptr || (is_the_boards && from != seat_->board())) return;
  if (!is_member() && sync.is_unasked) return;
  if (!is_member()) sync.inline_files.clear();
  seat_->on_sync(std::move(sync), from);
  if (!is_the_boards) return;

  if (state_ != AgentState::leaving) board_silent_beats_ = 0;
  if (state_ == AgentState::leaving && seat_->board_has_all()) go(Trigger::board_has_all);
  // With no founder, the board has lost the journals in a crash since it admitted us.
  if (state_ == AgentState::catching_up && seat_->has_read_the_board())
    go(seat_->is_founded() ? Trigger::caught_up : Trigger::ended);
}

void Engagement::on_closed(const Address& address) {
  if (seat() != nullptr && address == seat_->board()) seat_->on_board_closed();
  if (is_member()) seat_->on_peer_closed(address);
}

void Engagement::on_cores_freed() {
  if (!is_member()) return;
  seat_->take_spare_cores();
  advance();
}

void Engagement::on_beat() {
  if (is_applying()) {
    const bool can_apply_elsewhere = !node_.boards.is_answering(board_) && node_.boards.after(board_) != board_;
    if (can_apply_elsewhere || node_.clock.beat - applied_at_beat_ > node_.clock.timing.patience) go(Trigger::ended);
  }
  if (seat() == nullptr) return;
  if (!is_member() || seat_->is_check_in_due()) call_the_board();
  if (is_member() && !seat_->on_beat()) leave("nothing is left for it");
}

void Engagement::call_the_board() {
  const Timing& timing = node_.clock.timing;
  ++board_silent_beats_;
  const bool is_out_of_patience = is_member()
                                      ? timing.heartbeat * board_silent_beats_ > result_kept_for && seat_->is_complete()
                                      : board_silent_beats_ > timing.patience;
  is_out_of_patience ? go(Trigger::ended) : seat_->call_the_board(is_member());
}

void Engagement::advance() {
  if (is_member()) {
    const bool stays = seat_->advance(board_silent_beats_ <= node_.clock.timing.patience);
    go(seat_->is_running() ? Trigger::work_started : Trigger::work_ended);
    if (!stays) leave("its agent " + *node_.withdrawing);
  }
  if (is_over() && seat_) node_.effects.log(LogLevel::info, notice_.task, "left its community");
}

void Engagement::line_up(std::size_t place) {
  if (seat() == nullptr) return;
  // The terms on which a task was sold count on its cores, so it lends none.
  node_.cores.line_up(id_, {place, notice_.entitlement.turn ? std::nullopt : demand().grain, seat_->work_lined_up(),
                            seat_->has_work_lined_up(), notice_.entitlement.usage.user, seat_->is_through()});
}

const Demand& Engagement::demand() const {
  return seat() != nullptr && seat_->wanted() != nullptr ? seat_->wanted()->demand : notice_.vacancy;
}

std::optional<SeatReport> Engagement::report() const {
  if (is_over() || state_ == AgentState::leaving) return std::nullopt;
  return SeatReport{notice_.task, id_, node_.cores.of(id_), is_applying()};
}

SeatActivity Engagement::activity() const {
  SeatActivity activity = node_.cores.activity_of(id_, node_.clock.now);
  if (seat_) activity.work = seat_->work_done();
  return activity;
}

}  // namespace artel
