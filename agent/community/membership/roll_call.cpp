#include "agent/community/membership/roll_call.hpp"

#include <algorithm>

#include "lib/base/hash.hpp"

namespace artel {
namespace {

const Answered* answer_to_latest_call(SeatId member, const Member& caller) {
  const auto answer = caller.answers.find(member);
  return answer != caller.answers.end() && answer->second->call == caller.latest_call.call ? answer->second : nullptr;
}

std::vector<Cursor> cursors_off_the_roll(const Replica& replica, std::span<const SeatId> roll) {
  std::vector<Cursor> read = replica.journals.cursors();
  std::erase_if(read, [&](const Cursor& cursor) {
    return cursor.seat == replica.me || std::ranges::binary_search(roll, cursor.seat);
  });
  return read;
}

std::uint64_t hash_of(std::span<const Cursor> cursors) {
  std::uint64_t hash = 0;
  for (const Cursor& cursor : cursors) hash += scramble(scramble(index_of(cursor.seat)) + cursor.count);
  return hash;
}

}  // namespace

void RollCall::answer_others() {
  const Roster& roster = replica_.view.roster();
  const std::pair news(roster.calls(), roster.revision());
  if (std::exchange(answered_up_to_, news) == news) return;
  for (const Member* caller : roster.live()) {
    const RollCalled& called = caller->latest_call;
    if (caller->seat == replica_.me || called.roll.empty() || answer_to_latest_call(replica_.me, *caller) != nullptr)
      continue;
    Answered answer{caller->seat, called.call};
    if (std::vector<Cursor> read = cursors_off_the_roll(replica_, called.roll); hash_of(read) != called.read)
      answer.cursors = std::move(read);
    replica_.write(std::move(answer));
    replica_.push_to(caller->seat);
  }
}

std::vector<SubtaskId> RollCall::advance() {
  const View& view = replica_.view;
  if (!replica_.is_steward() || view.orphans().empty()) {
    in_question_.clear();
    if (const RollCalled& last = replica_.self().latest_call; !last.roll.empty())
      replica_.write(RollCalled{last.call + 1});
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
    const Answered* answer = answer_to_latest_call(member->seat, replica_.self());
    if (answer == nullptr || !replica_.journals.covers(answer->cursors)) seats.push_back(member->seat);
  }
  return seats;
}

void RollCall::call() {
  for (const SubtaskId orphan : replica_.view.orphans())
    in_question_.emplace_back(orphan, replica_.view.claims()[orphan].claim);
  RollCalled called{.call = replica_.self().latest_call.call + 1};
  for (const Member* member : replica_.view.roster().live()) called.roll.push_back(member->seat);
  std::ranges::sort(called.roll);
  called.read = hash_of(cursors_off_the_roll(replica_, called.roll));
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
