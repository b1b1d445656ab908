#include "agent/community/membership/roll_call.hpp"

#include <algorithm>

namespace artel {
namespace {

const Answered* answer_to_latest_call(const Member& member, const Member& caller) {
  const auto answer = member.answers.find(caller.seat);
  return answer != member.answers.end() && answer->second->call == caller.latest_call ? answer->second : nullptr;
}

}  // namespace

void RollCall::answer_others() {
  const Roster& roster = replica_.view.roster();
  const std::pair news(roster.calls(), roster.revision());
  if (std::exchange(answered_up_to_, news) == news) return;
  for (const Member* caller : roster.live()) {
    if (caller->seat == replica_.me || caller->latest_call == 0) continue;
    if (answer_to_latest_call(replica_.self(), *caller) != nullptr) continue;
    std::vector<Cursor> read = replica_.journals.cursors();
    std::erase_if(
        read, [caller](const Cursor& cursor) { return std::ranges::binary_search(caller->latest_roll, cursor.seat); });
    replica_.write(Answered{caller->seat, caller->latest_call, std::move(read)});
    replica_.push_to(caller->seat);
  }
}

std::vector<SubtaskId> RollCall::advance() {
  const View& view = replica_.view;
  if (!replica_.is_steward() || view.orphans().empty()) {
    in_question_.clear();
    return {};
  }
  if (!is_open()) call();
  if (!all_have_answered()) return {};

  std::vector<SubtaskId> orphans;
  for (const auto& [subtask, claim] : std::exchange(in_question_, {})) {
    if (view.orphans().contains(subtask) && view.claims()[subtask].claim == claim) orphans.push_back(subtask);
  }
  return orphans.empty() ? advance() : orphans;
}

std::vector<SeatId> RollCall::awaited() const {
  std::vector<SeatId> seats;
  if (!is_open()) return seats;
  for (const Member* member : replica_.view.roster().live()) {
    if (member->seat == replica_.me) continue;
    const Answered* answer = answer_to_latest_call(*member, replica_.self());
    if (answer == nullptr || !replica_.journals.covers(answer->cursors)) seats.push_back(member->seat);
  }
  return seats;
}

void RollCall::call() {
  for (const SubtaskId orphan : replica_.view.orphans())
    in_question_.emplace_back(orphan, replica_.view.claims()[orphan].claim);
  RollCalled called{.call = replica_.self().latest_call + 1};
  for (const auto& [seat, member] : replica_.view.roster().all()) {
    if (member.is_live()) called.roll.push_back(seat);
  }
  replica_.write(std::move(called));
  entries_at_call_ = replica_.journals.count(replica_.me);
  beat_of_call_ = replica_.clock.beat;
  replica_.push_to_all();
  gossip_.ping(board_seat);
}

bool RollCall::all_have_answered() const {
  // The board may know of a member that we do not. Still, work never waits for a board that is down.
  const bool board_is_down = !peers_.board_answers() || replica_.clock.beat > beat_of_call_ + 1;
  return awaited().empty() && (board_is_down || gossip_.board_has(entries_at_call_));
}

}  // namespace artel
