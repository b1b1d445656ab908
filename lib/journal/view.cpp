#include "lib/journal/view.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

View::View(std::shared_ptr<const Graph> posted, std::size_t names_kept)
    : holdings_(posted->task(), roster_), states_(std::move(posted), roster_, holdings_), names_kept_(names_kept) {}

void View::add(SeatId author, const KeptEntry& entry) {
  latest_time_ = std::max(latest_time_, entry.at);
  if (is_before(entry.round, loops().settled().round)) return;
  if (entry.is_one_of<Added>() && author != user_seat) return;
  entry.visit(Overloaded{
      [&](const Joined& joined) {
        roster_.apply(author, joined, entry.at);
        came_or_went_.insert(author);
      },
      [&](const Offered& offered) { roster_.apply(author, offered); },
      [&](const Declared& declared) {
        for (const SeatId seat : roster_.apply(author, declared, entry.at)) came_or_went_.insert(seat);
      },
      [&](const RollCalled& called) { roster_.apply(author, called); },
      [&](const Answered& answered) { roster_.apply(author, answered); },
      [&](const Planned& planned) {
        if (Edition{planned.epoch, author} < plan_edition_) return;
        plan_edition_ = {planned.epoch, author};
        plan_ = &planned;
        states_.adopt(planned);
      },
      [&](const Wanted& wanted) {
        if (Edition{wanted.epoch, author} < wanted_edition_) return;
        wanted_edition_ = {wanted.epoch, author};
        wanted_ = &wanted;
      },
      [&](const Receipt& receipt) {
        busy_until_ = std::max(busy_until_, entry.at);
        take_in(author, receipt, entry.round);
      },
      [&](const Added& added) {
        busy_until_ = std::max(busy_until_, entry.at);
        holdings_.add_parked(added.batch->files, added.batch->precedents);
      },
      [&](const Settled& settled) { take_in(author, settled); },
      [&](const Holds& holds) {
        for (const Digest& digest : holds.digests) holdings_.set(author, digest, holds.held, entry.round);
      },
      [&](const Confirmed& confirmed) {
        std::uint32_t& commands = commands_checked_[tag_of(roster_[author].agent)];
        commands = std::max(commands, confirmed.commands);
      },
      [&](const RelayPlace& relay_place) { holdings_.apply(author, relay_place); },
      [&](const Parked& parked) { holdings_.apply(parked, entry.round); },
      [](const auto&) {},
  });
  states_.apply(author, entry);
}

std::vector<OpenRun> View::runs_on(Liveness liveness, SubtaskId subtask) const {
  std::vector<OpenRun> runs = claims().open_runs(subtask);
  std::erase_if(runs, [&](const OpenRun& run) { return roster_[run.seat].standing.liveness != liveness; });
  return runs;
}

bool View::has_checked_cached_runs(AgentTag agent) const {
  const auto found = commands_checked_.find(agent);
  return found != commands_checked_.end() && found->second >= commands_so_far();
}

bool View::is_lacked_by_all(SubtaskId subtask) const {
  if (lacked_paths().empty()) return false;
  bool is_lacked = false;
  for (const Member* member : roster_.live()) {
    if (lacked_paths().lacked_by(member->seat, graph()[subtask]) != nullptr) {
      is_lacked = true;
    } else if (satisfies(member->offer.resources, needs(subtask))) {
      return false;
    }
  }
  return is_lacked;
}

Grant View::hand_over(SubtaskId subtask) const {
  Claim claim = claims()[subtask].claim;
  ++claim.hops;
  return {graph().key(subtask), claim};
}

Grant View::seize(SubtaskId subtask, SeatId author) const {
  Grant grant = permit(subtask, author);
  if (grant.claim.is_permit() && task().rule_of(subtask).at_most) ++grant.claim.epoch;
  return grant;
}

Grant View::permit(SubtaskId subtask, SeatId author) const {
  return {graph().key(subtask), {.author = author, .epoch = claims()[subtask].claim.epoch + 1}};
}

void View::take_in(SeatId author, const Receipt& receipt, Round round) {
  if (receipt.reissued || receipt.failure) return;
  for (const Blob& output : receipt.wrote) {
    if (!output.is_absent()) holdings_.set(author, output.digest, true, round);
  }
  for (const Piece& piece : receipt.pieces) holdings_.set(author, piece.blob.digest, true, round);
}

void View::take_in(SeatId author, const Settled& settled) {
  const bool fits =
      settled.last_rounds.size() == loop_of(settled.round) && loop_of(settled.round) < task().loops.size();
  if (!fits || std::pair(settled.round, author) <= std::pair(loops().settled().round, settled_by_)) return;
  settled_by_ = author;
  holdings_.apply(settled);
  states_.adopt(settled, names_kept_);
}

}  // namespace artel
