#include "agent/engagement.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel {
namespace {

/// Long enough for the board to learn that we left, and why.
constexpr std::uint64_t beats_after_leaving = 2;
constexpr std::uint64_t beats_after_failed_load = 8;

}  // namespace

Engagement::Engagement(Node& node, const Notice& notice, Address board)
    : node_(node),
      notice_(notice),
      board_(std::move(board)),
      id_(SeatId{node.random.next() | 1U}),
      applied_at_beat_(node.beat) {
  node.cores.seat(id_, node.cores_for(notice.vacancy.grain));
  go(Trigger::applied);
}

void Engagement::on_admission(const Admission& admission) {
  if (admission.dismissed && admission.seat == id_) return leave("the task was sold to another cluster");
  if (!is_applying() || admission.seat != id_) return;
  if (!admission.admitted) return close();
  admission_ = admission;
  admitted_ = node_.now;
  cooling_beats_ = beats_after_leaving;
  node_.cores.seat(id_, std::min(admission.cores, node_.cores.of(id_)));
  node_.emit(LoadGraph{id_, admission.posting.graph, board_, notice_.task, admission.posting.seal});
}

void Engagement::on_graph_loaded(const GraphLoaded& loaded) {
  if (loaded.seat != id_ || closed_) return;
  if (loaded.graph) {
    node_.stored.insert(admission_->posting.graph);
    seat_ = std::make_unique<Seat>(node_, board_, *admission_, admitted_, as_commissioned(loaded.graph, *admission_));
    return;
  }
  node_.log(LogLevel::warning, fmt::format("task {}: cannot load it: {}", to_string(notice_.task), loaded.problem));
  cooling_beats_ = beats_after_failed_load;
  close();
}

void Engagement::on_beat() {
  const bool can_apply_elsewhere = !node_.boards.is_answering(board_) && node_.boards.after(board_) != board_;
  if (is_applying() && (can_apply_elsewhere || node_.beat - applied_at_beat_ > node_.config.timing.patience)) close();
  if (seat() != nullptr) seat_->on_beat();
}

void Engagement::leave(const std::string& reason) { seat() != nullptr ? seat_->leave(reason) : close(); }

void Engagement::close() {
  if (seat() != nullptr) seat_->close();
  node_.cores.seat(id_, 0);
  closed_ = true;
}

Appeal Engagement::appeal() const {
  return appeal_of({.vacancy = {.hopeless = demand().hopeless},
                    .age = notice_.age + (node_.now - noticed_),
                    .deadline = notice_.deadline,
                    .reward_per_work = notice_.reward_per_work,
                    .turn = notice_.turn});
}

void Engagement::line_up(std::size_t place) {
  if (seat() == nullptr) return;
  // The terms on which a task was sold count on its cores, so it lends none.
  node_.cores.line_up(id_, {place, notice_.turn ? std::nullopt : demand().grain, seat_->work_lined_up()});
}

const Demand& Engagement::demand() const {
  return seat() != nullptr && seat_->wanted() != nullptr ? seat_->wanted()->demand : notice_.vacancy;
}

void Engagement::advance() {
  if (seat_) {
    seat_->advance();
    closed_ = seat_->phase() == Seat::Phase::closed;
    if (mode_ == Mode::join_community && seat_->phase() == Seat::Phase::member) go(Trigger::joined);
    if (mode_ == Mode::choose_subtask && seat_->is_running()) go(Trigger::work_started);
    if (mode_ == Mode::execute && !seat_->is_running()) go(Trigger::work_ended);
  }
  if (closed_) go(Trigger::left);
}

std::optional<SeatReport> Engagement::report() const {
  if (closed_ || (seat_ && seat_->phase() == Seat::Phase::leaving)) return std::nullopt;
  return SeatReport{notice_.task, id_, node_.cores.of(id_), is_applying()};
}

void Engagement::go(Trigger trigger) {
  mode_ = next_mode(mode_, trigger);
  if (trigger != Trigger::left || !seat_) return;
  node_.log(LogLevel::info, fmt::format("task {}: left its community", to_string(notice_.task)));
}

}  // namespace artel
