#include "agent/community/gossip.hpp"

#include <algorithm>

namespace artel {
namespace {

/// Longer saves messages; a member that dies takes up to this much of its news with it.
constexpr Duration batch_interval = 20ms;
constexpr Duration time_to_spread = 5 * batch_interval;
constexpr std::size_t tree_width = 8;

}  // namespace

void Gossip::receive(const Sync& sync, const Address& from) {
  bool gap = false;
  bool learned = false;
  for (const Span& span : sync.spans) {
    gap |= span.first > replica_.journals.count(span.seat);
    learned |= replica_.merge(span);
  }

  Peer& sender = peers_[sync.from];
  if (sync.rewind) sender = {.behind = true};
  raise_to(sender.has, sync.cursors);
  if (sync.from == board_seat) board_reported_ = to_cursors(sync.cursors);

  const bool rewind = gap || (!sync.more && !replica_.journals.covers(sync.cursors));
  // Only a part that brought something asks for the next, or repeats would keep each other going.
  const bool next_part = sync.more && learned;
  if (!(sync.ping || rewind || next_part || (sender.behind && replica_.journals.has_news_for(sender.has)))) return;
  Sync answer = compose(sync.from);
  answer.rewind = rewind;
  answer.ping = next_part;
  replica_.node.send(from, std::move(answer));
}

bool Gossip::board_has(std::uint32_t entries) const {
  const auto ours = board_reported_.find(replica_.me);
  return ours != board_reported_.end() && ours->second >= entries &&
         std::ranges::all_of(board_reported_, [this](const auto& cursor) {
           return replica_.journals.count(cursor.first) >= cursor.second;
         });
}

void Gossip::ping(SeatId seat) {
  Sync sync = compose(seat);
  sync.ping = true;
  replica_.send(seat, std::move(sync));
}

void Gossip::on_board_changed() {
  peers_.erase(board_seat);
  board_reported_.clear();
}

void Gossip::flush() {
  for (auto& [seat, parcels] : replica_.take_rush()) {
    if (seat == replica_.me || (seat != board_seat && !replica_.view.roster().is_live(seat))) continue;
    Sync sync = compose(seat);
    sync.parcels = std::move(parcels);
    if (!sync.spans.empty() || !sync.parcels.empty()) replica_.send(seat, std::move(sync));
  }

  const bool tree_changed = batched_roster_ != replica_.view.roster().revision();
  if (!tree_changed && !replica_.journals.has_news_for(batched_)) return;
  // A seat with nothing left to do has no more news to wait for, and the task may be waiting for this to end.
  const bool idle = replica_.view.workload(replica_.me).owned == 0;
  batch_due_ = batches_.empty() || idle || tree_changed ? replica_.node.now : batches_.back().time + batch_interval;
  if (*batch_due_ <= replica_.node.now) send_batch();
}

Gossip::Peer& Gossip::peer(SeatId seat) {
  while (batches_.size() > 1 && batches_[1].time + time_to_spread <= replica_.node.now) batches_.pop_front();
  Peer& known = peers_[seat];
  // Without this guess, two members who seldom speak would tell each other all that both have heard in between.
  if (!known.behind && !batches_.empty() && batches_.front().time + time_to_spread <= replica_.node.now) {
    raise_to(known.has, batches_.front().cursors);
  }
  // Every member began by reading the board.
  if (!known.behind && known.has.empty()) known.has = board_reported_;
  return known;
}

Sync Gossip::compose(SeatId to) {
  Peer& receiver = peer(to);
  Sync sync{.task = replica_.task, .from = replica_.me, .to = to, .cursors = replica_.journals.cursors()};
  sync.spans = replica_.journals.take_news(receiver.has);
  sync.more = receiver.behind = replica_.journals.has_news_for(receiver.has);
  return sync;
}

void Gossip::send_batch() {
  for (const SeatId seat : tree_neighbours()) {
    if (replica_.journals.has_news_for(peer(seat).has)) replica_.send(seat, compose(seat));
  }
  batches_.push_back({replica_.node.now, replica_.journals.cursors()});
  raise_to(batched_, batches_.back().cursors);
  batched_roster_ = replica_.view.roster().revision();
  batch_due_.reset();
}

std::vector<SeatId> Gossip::tree_neighbours() const {
  const std::span<const Member* const> live = replica_.view.roster().live();
  const std::size_t rank = replica_.view.roster().rank_of(replica_.me);
  if (rank == live.size()) return {};

  std::vector<SeatId> neighbours{rank == 0 ? board_seat : live[(rank - 1) / tree_width]->seat};
  const std::size_t first_child = (rank * tree_width) + 1;
  for (std::size_t child = first_child; child < std::min(first_child + tree_width, live.size()); ++child) {
    neighbours.push_back(live[child]->seat);
  }
  return neighbours;
}

}  // namespace artel
