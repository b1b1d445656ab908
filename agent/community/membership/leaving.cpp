#include "agent/community/membership/leaving.hpp"

#include <algorithm>

namespace artel {

void Leaving::on_cursors(SeatId member, std::span<const Cursor> cursors) {
  if (!entries_at_withdrawal_) return;
  const auto ours = std::ranges::find(cursors, replica_.me, &Cursor::seat);
  const bool has_heard = ours != cursors.end() && ours->count >= *entries_at_withdrawal_;
  if (has_heard && replica_.journals.covers(cursors)) informed_.insert(member);
}

void Leaving::on_beat() {
  asked_.clear();
  at_stake_.clear();
}

bool Leaving::advance(bool is_withdrawing, bool is_running, bool board_answers) {
  if (!is_withdrawing) {
    entries_at_withdrawal_.reset();
    informed_.clear();
    return false;
  }
  if (!entries_at_withdrawal_) entries_at_withdrawal_ = replica_.journals.count(replica_.me);
  if (is_running) return false;
  if (!board_answers) return true;  // Its files stay in its folder, and count again if it is restarted there.

  while (!at_stake_.empty() && !is_at_stake(at_stake_.back())) at_stake_.pop_back();
  if (!at_stake_.empty()) {
    secure(at_stake_.back());  // Its successor may have withdrawn since.
    return false;
  }
  for (const FileId file : replica_.view.task().files.ids()) {
    if (is_at_stake(file)) secure(at_stake_.emplace_back(file));
  }
  return at_stake_.empty();
}

bool Leaving::is_at_stake(FileId file) const {
  const View& view = replica_.view;
  const Blob* content = view.lineage().content(file);
  if (content == nullptr || !view.lineage().is_wanted(file)) return false;
  if (!stored_.contains(content->digest) || view.holdings().is_parked(content->digest)) return false;
  return std::ranges::none_of(successors_of(file), [this](SeatId successor) { return informed_.contains(successor); });
}

std::vector<SeatId> Leaving::successors_of(FileId file) const {
  const View& view = replica_.view;
  std::vector<SeatId> successors = view.holdings().live_holders(view.lineage().content(file)->digest);
  std::erase_if(successors, [&view](SeatId seat) { return view.roster()[seat].offer.resources.cores == 0; });
  return successors;
}

void Leaving::secure(FileId file) {
  const std::vector<SeatId> successors = successors_of(file);
  if (successors.empty()) return result_upload_.park(file);
  if (asked_.insert(successors.front()).second) gossip_.ping(successors.front());
}

}  // namespace artel
