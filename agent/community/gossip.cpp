#include "agent/community/gossip.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t tree_width = 8;
/// A batch is taken to have reached everybody after this many more.
constexpr int batches_to_spread = 5;
/// A broken link in the tree is bridged through the board, this often.
constexpr std::uint64_t beats_between_board_exchanges = 8;

std::uint32_t count_in(std::span<const Cursor> cursors, SeatId seat) {
  const auto cursor = std::ranges::find(cursors, seat, &Cursor::seat);
  return cursor == cursors.end() ? 0 : cursor->count;
}

}  // namespace

void Gossip::receive(const Sync& sync, const Address& from) {
  bool gap = false;
  bool learned = false;
  for (const Span& span : sync.spans) {
    gap |= span.first > replica_.journals.count(span.seat);
    learned |= replica_.merge(span);
  }

  if (sync.brief) return receive_brief(sync, from, gap);

  passing_on_ |= sync.urgent && learned;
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

void Gossip::receive_brief(const Sync& sync, const Address& from, bool gap) {
  if (!sync.ping && !sync.rewind && !gap) return;
  Sync answer =
      compose_brief(sync.from, sync.rewind ? std::optional(count_in(sync.cursors, replica_.me)) : std::nullopt);
  answer.rewind = gap;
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

void Gossip::probe(SeatId seat) {
  if (!is_large()) return ping(seat);
  replica_.send(seat, Sync{.task = replica_.task, .from = replica_.me, .to = seat, .ping = true, .brief = true});
}

void Gossip::on_beat() {
  const std::size_t rank = replica_.view.roster().rank_of(replica_.me);
  const std::vector<SeatId> neighbours = tree_neighbours();
  if (!is_large() || rank == 0 || neighbours.empty()) return ping(board_seat);
  ping(neighbours.front());
  (replica_.node.beat + rank) % beats_between_board_exchanges == 0 ? ping(board_seat) : probe(board_seat);
}

void Gossip::on_board_changed() {
  peers_.erase(board_seat);
  board_reported_.clear();
}

void Gossip::flush() {
  for (auto& [seat, parcels] : replica_.take_rush()) {
    if (seat == replica_.me || (seat != board_seat && !replica_.view.roster().is_live(seat))) continue;
    Sync sync = is_large() && seat != board_seat ? compose_brief(seat) : compose(seat);
    sync.parcels = std::move(parcels);
    if (!sync.spans.empty() || !sync.parcels.empty()) replica_.send(seat, std::move(sync));
  }

  if (replica_.take_flood() || std::exchange(passing_on_, false)) return send_batch(true);
  const bool tree_changed = batched_roster_ != replica_.view.roster().revision();
  if (!tree_changed && !replica_.journals.has_news_for(batched_)) return;
  // A seat with nothing left to do has no more news to wait for, and the task may be waiting for this to end.
  const bool is_urgent = !is_large() && (tree_changed || replica_.view.workload(replica_.me).owned == 0);
  batch_due_ = batches_.empty() || is_urgent ? replica_.node.now : batches_.back().time + batch_interval();
  if (*batch_due_ <= replica_.node.now) send_batch(false);
}

void Gossip::say_goodbye(Declared left) {
  std::vector<SeatId> told = tree_neighbours();
  std::erase(told, board_seat);
  told.push_back(board_seat);
  if (!is_large()) replica_.rush_to_all();
  replica_.write(std::move(left));
  flush();
  for (const SeatId seat : told) {
    if (seat == board_seat || replica_.journals.has_news_for(peer(seat).has)) ping(seat);
  }
}

/// Longer saves messages; a member that dies takes up to this much of its news with it.
Duration Gossip::batch_interval() const {
  return 20ms + (is_large() ? 500us * std::ssize(replica_.view.roster().live()) : 0us);
}

const Gossip::Snapshot* Gossip::common_knowledge() {
  const TimePoint spread_by_now = replica_.node.now - (batches_to_spread * batch_interval());
  while (batches_.size() > 1 && batches_[1].time <= spread_by_now) batches_.pop_front();
  return !batches_.empty() && batches_.front().time <= spread_by_now ? &batches_.front() : nullptr;
}

Gossip::Peer& Gossip::peer(SeatId seat) {
  Peer& known = peers_[seat];
  // Without this guess, two members who seldom speak would tell each other all that both have heard in between.
  if (const Snapshot* common = common_knowledge(); common != nullptr && !known.behind)
    raise_to(known.has, common->cursors);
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

Sync Gossip::compose_brief(SeatId to, std::optional<std::uint32_t> first) {
  std::uint32_t& next = briefed_[to];
  if (const Snapshot* common = common_knowledge()) next = std::max(next, count_in(common->cursors, replica_.me));
  next = first.value_or(next);
  Sync sync{.task = replica_.task,
            .from = replica_.me,
            .to = to,
            .cursors = {{to, replica_.journals.count(to)}},
            .brief = true};
  if (next < replica_.journals.count(replica_.me)) sync.spans.push_back(replica_.journals.take_news(replica_.me, next));
  return sync;
}

void Gossip::send_batch(bool urgent) {
  for (const SeatId seat : tree_neighbours()) {
    if (!replica_.journals.has_news_for(peer(seat).has)) continue;
    Sync sync = compose(seat);
    sync.urgent = urgent;
    replica_.send(seat, std::move(sync));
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
