#include "agent/community/gossip.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t tree_width = 8;
constexpr std::size_t overheard_journals_max = 32;
/// A batch is taken to have reached everybody after this many more.
constexpr int batches_to_spread = 5;
/// A broken link in the tree is bridged through the board, after so many silent beats and as often from then on.
constexpr std::uint32_t beats_between_board_exchanges = 3;

std::uint32_t count_in(std::span<const Cursor> cursors, SeatId seat) {
  const auto cursor = std::ranges::find(cursors, seat, &Cursor::seat);
  return cursor == cursors.end() ? 0 : cursor->count;
}

void raise_past(Cursors& cursors, const Span& span) {
  std::uint32_t& count = cursors[span.seat];
  count = std::max(count, span.first + static_cast<std::uint32_t>(span.entries.size()));
}

}  // namespace

void Gossip::receive(const Sync& sync, const Address& from) {
  bool gap = false;
  bool learned = false;
  for (const Span& span : sync.spans) {
    // The tree fills a gap in what is passed on briefly.
    if (!sync.brief || span.seat == sync.from) gap |= span.first > replica_.journals.count(span.seat);
    learned |= replica_.merge(span);
  }

  if (sync.brief) return receive_brief(sync, from, gap);

  if (sync.urgent && sync.urgent->count > flooded_[sync.urgent->seat]) passing_on_ = {*sync.urgent, sync.from};
  if (pings_up_unanswered_ > 0 && sync.from == parent()) pings_up_unanswered_ = 0;
  Peer& sender = peers_[sync.from];
  if (sync.rewind) sender = {.behind = true};
  raise_to(sender.has, sync.cursors);
  for (const Span& span : sync.spans) raise_past(sender.has, span);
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
  for (const Span& span : sync.spans) {
    raise_past(briefed_[sync.from], span);
    if (span.seat != replica_.me) raise_past(overheard_, span);
  }
  if (!sync.ping && !sync.rewind && !gap) return;
  Sync answer = briefly_to(sync.from);
  if (sync.rewind) {
    std::uint32_t& next = briefed_[sync.from][replica_.me] = count_in(sync.cursors, replica_.me);
    answer.spans.push_back(replica_.journals.take_news(replica_.me, next));
  }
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
  if (!is_large() || parent() == board_seat) return ping(board_seat);
  ping(parent());
  ++pings_up_unanswered_ % beats_between_board_exchanges == 0 ? ping(board_seat) : probe(board_seat);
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

  if (replica_.take_flood()) passing_on_ = {{replica_.me, replica_.journals.count(replica_.me)}, replica_.me};
  if (const std::optional<Flood> flood = std::exchange(passing_on_, std::nullopt)) pass_on(*flood);
  const bool tree_changed = batched_roster_ != replica_.view.roster().revision();
  if (!tree_changed && batched_entries_ == replica_.journals.size()) return;
  // A seat with nothing left to do has no more news to wait for, and the task may be waiting for this to end.
  const bool is_through = replica_.view.workload(replica_.me).owned == 0;
  const bool is_urgent = !is_large() && (tree_changed || is_through);
  batch_due_ = batches_.empty() || is_urgent ? replica_.node.now : batches_.back().time + batch_interval();
  if (*batch_due_ <= replica_.node.now) return send_batch();
  if (is_through && std::exchange(entries_sent_up_, replica_.journals.size()) != replica_.journals.size())
    send_news(parent());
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
  return 40ms + (is_large() ? 1500us * std::ssize(replica_.view.roster().live()) : 0us);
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

Sync Gossip::compose(SeatId to, bool with_cursors) {
  Peer& receiver = peer(to);
  Sync sync{.task = replica_.task, .from = replica_.me, .to = to};
  if (with_cursors) sync.cursors = replica_.journals.cursors();
  sync.spans = replica_.journals.take_news(receiver.has);
  sync.more = receiver.behind = replica_.journals.has_news_for(receiver.has);
  return sync;
}

Sync Gossip::briefly_to(SeatId to) const {
  return {.task = replica_.task,
          .from = replica_.me,
          .to = to,
          .cursors = {{to, replica_.journals.count(to)}},
          .brief = true};
}

Sync Gossip::compose_brief(SeatId to) {
  const Snapshot* common = common_knowledge();
  const auto known_to_all = [common](SeatId seat) { return common == nullptr ? 0 : count_in(common->cursors, seat); };
  std::erase_if(overheard_, [&](const auto& heard) { return heard.second <= known_to_all(heard.first); });

  Sync sync = briefly_to(to);
  const auto tell_of = [&](SeatId seat) {
    std::uint32_t& next = briefed_[to][seat];
    next = std::max(next, known_to_all(seat));
    if (seat != to && next < replica_.journals.count(seat))
      sync.spans.push_back(replica_.journals.take_news(seat, next));
  };
  tell_of(replica_.me);
  // Whoever hears from many, as a gather's owner or the steward does, would repeat it all to each of them.
  if (overheard_.size() <= overheard_journals_max) {
    for (const auto& [seat, count] : overheard_) tell_of(seat);
  }
  return sync;
}

void Gossip::pass_on(const Flood& flood) {
  flooded_[flood.news.seat] = flood.news.count;
  for (const SeatId seat : tree_neighbours()) {
    if (seat == flood.from) continue;
    Sync sync = compose(seat, false);
    sync.urgent = flood.news;
    replica_.send(seat, std::move(sync));
  }
}

void Gossip::send_batch() {
  for (const SeatId seat : tree_neighbours()) send_news(seat);
  batches_.push_back({replica_.node.now, replica_.journals.cursors()});
  batched_entries_ = replica_.journals.size();
  batched_roster_ = replica_.view.roster().revision();
  batch_due_.reset();
}

void Gossip::send_news(SeatId neighbour) {
  Sync sync = compose(neighbour, !is_large());
  if (!sync.spans.empty()) replica_.send(neighbour, std::move(sync));
}

SeatId Gossip::parent() const {
  const std::span<const Member* const> live = replica_.view.roster().live();
  const std::size_t rank = replica_.view.roster().rank_of(replica_.me);
  return rank == 0 || rank == live.size() ? board_seat : live[(rank - 1) / tree_width]->seat;
}

std::vector<SeatId> Gossip::tree_neighbours() const {
  const std::span<const Member* const> live = replica_.view.roster().live();
  const std::size_t rank = replica_.view.roster().rank_of(replica_.me);
  if (rank == live.size()) return {};

  std::vector<SeatId> neighbours{parent()};
  const std::size_t first_child = (rank * tree_width) + 1;
  for (std::size_t child = first_child; child < std::min(first_child + tree_width, live.size()); ++child) {
    neighbours.push_back(live[child]->seat);
  }
  return neighbours;
}

}  // namespace artel
