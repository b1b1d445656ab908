#include "agent/community/membership/failure_detector.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/tuning.hpp"
#include "lib/base/text.hpp"

namespace artel {

void FailureDetector::on_beat(std::span<const SeatId> awaited) {
  const Roster& roster = replica_.view.roster();
  const std::uint32_t patience = replica_.clock.timing.patience;
  std::erase_if(silences_, [&roster](const auto& silence) { return !roster.is_live(silence.first); });

  note_returns();
  if (!replica_.protocol().keeps_to_the_tree) probe_interval_ = {};
  if (forming_.is_gathering() || !probe_interval_.on_beat(replica_.beats_per_round())) return;
  for (const SeatId seat : seats_to_watch()) silences_[seat];
  for (const SeatId seat : awaited) silences_[seat];

  ++rounds_;
  for (auto& [seat, silence] : silences_) {
    std::ranges::find(awaited, seat) != awaited.end() ? gossip_.ping(seat) : gossip_.probe(seat);
    if (silence.pings == 0) silence.since = replica_.clock.beat;
    if (++silence.pings + hearing_rounds >= patience) ask_witnesses(seat);
    judge(seat, silence);
  }
  // Many take turns, or one that is only slow would get a handshake from everybody.
  const std::uint64_t turns = std::max<std::size_t>(roster.live().size() / few_members_max, 1);
  if ((rounds_ + roster.rank_of(replica_.me)) % (rounds_between_lost_dials * turns) == 0) dial_a_lost_seat();
}

void FailureDetector::on_heard(SeatId seat) {
  const auto silence = silences_.extract(seat);
  const bool is_late =
      silence && silence.mapped().pings > 0 &&
      (silence.mapped().pings > 1 || 2 * (replica_.clock.beat - silence.mapped().since) > probe_interval_.beats() + 1);
  if (is_late && replica_.protocol().keeps_to_the_tree) probe_interval_.on_lateness();
  heard_at_[seat] = replica_.clock.beat;
}

void FailureDetector::on_closed(const Address& address) {
  for (const auto& [seat, member] : replica_.view.roster().all()) {
    // If it came back after the last time, then it is our way to it that is broken: leave that to the witnesses.
    if (seat != replica_.me && member.is_live() && member.address == address && closed_once_.insert(seat).second) {
      declare_lost(seat, std::string(connection_closed), peers_.board_answers() ? Witness::board : Witness::member);
    }
  }
}

void FailureDetector::on_suspect(const Suspect& question, const Address& from) {
  const bool heard = has_heard(question.suspect, hearing_rounds);
  peers_.reply(from, SuspectAnswer{replica_.task, replica_.me, question.from, question.suspect, heard});
  if (replica_.view.roster().is_live(question.suspect)) gossip_.probe(question.suspect);
}

void FailureDetector::on_suspect_answer(const SuspectAnswer& suspect_answer) {
  const auto silence = silences_.find(suspect_answer.suspect);
  if (silence == silences_.end()) return;
  Witness& witness = silence->second.witness;
  witness = suspect_answer.heard
                ? Witness::none
                : std::max(witness, suspect_answer.from == board_seat ? Witness::board : Witness::member);
  if (suspect_answer.heard) silence->second.vouched_at = replica_.clock.beat;
}

void FailureDetector::refute_if_declared_lost() {
  const Member& self = replica_.self();
  // Even a verdict that does not count must be answered, or it would go on voiding ours.
  const bool is_accused = std::ranges::any_of(self.declarations, [&self](const Declaration& declaration) {
    return declaration.declared->liveness == Liveness::lost && declaration.declared->incarnation == self.incarnation;
  });
  if (!is_accused) return;
  replica_.write(Declared{replica_.me, self.incarnation + 1, Liveness::alive, "it was taken for lost"});
  replica_.push_to_all();
}

std::vector<SeatId> FailureDetector::seats_to_watch() const {
  const Roster& roster = replica_.view.roster();
  std::vector<SeatId> seats;
  if (replica_.protocol().keeps_to_the_tree) {
    seats = replica_.tree.neighbours_of(replica_.me);
    std::erase_if(seats, [this](SeatId seat) { return seat == board_seat || has_heard(seat, 1); });
  }
  if (probe_interval_.beats() > 1) return seats;
  // Machines often fail together, so each long silence is a reason to look further.
  const auto silent = static_cast<std::size_t>(
      std::ranges::count_if(silences_, [](const auto& silence) { return silence.second.pings >= 2; }));
  const std::size_t in_ring =
      std::min(replica_.protocol().ring_watchers + (further_per_silence * silent), ring_watchers_max);
  for (std::size_t step = 1; step < roster.live().size() && step <= in_ring; ++step)
    seats.push_back(next_in_ring(step));
  return seats;
}

SeatId FailureDetector::next_in_ring(std::size_t step) const {
  const Roster& roster = replica_.view.roster();
  return roster.live()[(roster.rank_of(replica_.me) + step) % roster.live().size()]->seat;
}

bool FailureDetector::has_heard(SeatId seat, std::uint64_t rounds_ago) const {
  const auto heard_at = heard_at_.find(seat);
  return heard_at != heard_at_.end() && is_within(heard_at->second, rounds_ago);
}

bool FailureDetector::is_within(std::uint64_t beat, std::uint64_t rounds) const {
  return replica_.clock.beat - beat <= rounds * probe_interval_.beats();
}

void FailureDetector::note_returns() {
  std::uint64_t returns = 0;
  for (const Member* member : replica_.view.roster().live()) returns += member->standing.incarnation;
  if (std::exchange(returns_, returns).value_or(returns) < returns) probe_interval_.on_lateness();
}

void FailureDetector::judge(SeatId seat, Silence& silence) {
  const Timing& timing = replica_.clock.timing;
  const bool is_confirmed = silence.witness != Witness::none;
  const std::uint32_t limit = timing.patience * (is_confirmed ? 1 : unconfirmed_factor);
  const std::uint32_t vouch_lasts = is_confirmed ? 1 : limit;
  if (silence.pings < limit || (silence.vouched_at && is_within(*silence.vouched_at, vouch_lasts))) return;
  declare_lost(seat,
               fmt::format("silent for {}", format_duration(timing.heartbeat * (replica_.clock.beat - silence.since))),
               silence.witness);
  silence = {};  // If the verdict turns out not to count, the next needs a silence of its own.
}

void FailureDetector::ask_witnesses(SeatId suspect) {
  std::vector<SeatId> witnesses;
  const std::size_t members = replica_.view.roster().live().size();
  for (std::size_t step = 1; step < members && witnesses.size() < witnesses_asked; ++step) {
    const SeatId seat = next_in_ring(step);
    const auto silence = silences_.find(seat);
    if (silence == silences_.end() || silence->second.pings <= 1) witnesses.push_back(seat);
  }
  witnesses.push_back(board_seat);
  for (const SeatId witness : witnesses) peers_.send(witness, Suspect{replica_.task, replica_.me, witness, suspect});
}

void FailureDetector::declare_lost(SeatId seat, std::string reason, Witness witness) {
  const Member& member = replica_.view.roster()[seat];
  effects_.log(LogLevel::warning, replica_.task, fmt::format("{} is lost: {}", member.agent, reason));
  const Duration read_until = replica_.journals.of(seat).back().at;
  replica_.write(Declared{seat, member.incarnation, Liveness::lost, std::move(reason), witness, read_until});
  replica_.push_to(replica_.view.roster().steward());
}

void FailureDetector::dial_a_lost_seat() {
  std::vector<const Member*> lost;
  for (const auto& [seat, member] : replica_.view.roster().all()) {
    if (member.joined && member.standing.liveness == Liveness::lost) lost.push_back(&member);
  }
  if (lost.empty()) return;
  const auto next = std::ranges::upper_bound(lost, last_lost_dialled_, {}, &Member::seat);
  const Member& member = next == lost.end() ? *lost.front() : **next;
  last_lost_dialled_ = member.seat;
  // After a long partition, TCP would take minutes to try the old connection again.
  effects_.emit(HangUp{member.address});
  gossip_.ping(member.seat);
}

}  // namespace artel
