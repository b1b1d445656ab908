#include "agent/community/gossip/gossip.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {

void Gossip::receive(Sync sync, const Address& from) {
  if (sync.direct) return direct_sync_.receive(std::move(sync), from);

  if (sync.urgent && sync.urgent->count > flooded_.of(sync.urgent->seat)) passing_on_ = {*sync.urgent, sync.from};
  if (sync.from == board_seat && !sync.is_unasked) board_reported_ = Cursors(sync.cursors);
  Peer& sender = known_[sync.from];
  if (sync.rewind) sender = {.behind = true};
  sender.has.raise_to(sync.cursors);
  bool has_gap = false;
  for (const Span& span : sync.spans) {
    sender.has.raise_past(span);
    has_gap |= span.first > replica_.journals.count(span.seat);
  }
  if (sync.is_unasked && !has_gap && !is_crowded()) {
    for (const Member* member : replica_.view.roster().live()) {
      for (const Span& span : sync.spans) peer(member->seat).has.raise_past(span);
    }
  }
  const bool learned = replica_.merge(std::move(sync.spans));
  if (sync.from == parent()) awaits_parent_ = false;
  // The history is the board's to keep, so nothing is dropped that may still have to go up the tree.
  const bool is_from_above = sync.from == board_seat || (is_crowded() && sync.from == parent());
  if (is_from_above && !sync.cursors.empty() && replica_.journals.mark_superseded())
    replica_.journals.drop_superseded(Cursors(sync.cursors));

  const bool rewind = has_gap || (!sync.more && !replica_.journals.covers(sync.cursors));
  // Only a part that brought something asks for the next, or repeats would keep each other going.
  const bool next_part = sync.more && learned;
  if (!(sync.ping || rewind || next_part || (sender.behind && replica_.journals.has_news_for(sender.has)))) return;
  Sync answer = compose(sync.from);
  answer.rewind = rewind;
  answer.ping = next_part;
  peers_.reply(from, std::move(answer));
}

void Gossip::ping(SeatId seat) {
  Sync sync = compose(seat);
  sync.ping = true;
  peers_.send(seat, std::move(sync));
}

void Gossip::probe(SeatId seat) {
  if (!is_crowded()) return ping(seat);
  Sync sync = direct_sync_.blank_for(seat);
  sync.ping = true;
  peers_.send(seat, std::move(sync));
}

void Gossip::check_in() {
  if (!is_crowded() || parent() == board_seat) return ping(board_seat);
  ping(parent());
  // A broken link in the tree is bridged through the board.
  std::exchange(awaits_parent_, true) ? ping(board_seat) : probe(board_seat);
}

bool Gossip::is_check_in_due() const {
  return parent() == board_seat ||
         replica_.clock.beat % (std::uint64_t{replica_.beats_per_round()} * replica_.protocol().beats_per_check_in) ==
             0;
}

void Gossip::limit_history() {
  Journals& journals = replica_.journals;
  if (peers_.board_answers() || !journals.mark_superseded()) return;
  if (journals.superseded_bytes() > history_bytes_without_a_board) journals.drop_superseded(journals.counts());
}

void Gossip::on_board_changed() {
  known_.erase(board_seat);
  board_reported_ = {};
}

void Gossip::flush() {
  send_pushes();
  if (const std::optional<Flood> flood = std::exchange(passing_on_, std::nullopt)) pass_on(*flood);
  if (forming_.is_gathering()) return gather();
  is_crowded() ? batch_in_a_crowd() : batch_among_few();
}

void Gossip::say_goodbye(Declared left) {
  std::vector<SeatId> told = replica_.tree.neighbours_of(replica_.me);
  std::erase(told, board_seat);
  if (!is_crowded()) replica_.push_to_all();
  replica_.write(std::move(left));
  send_pushes();
  for (const SeatId seat : told) {
    if (replica_.journals.has_news_for(peer(seat).has)) ping(seat);
  }
  ping(board_seat);
}

bool Gossip::board_has(std::uint32_t entries) const {
  return board_reported_.of(replica_.me) >= entries && replica_.journals.covers(board_reported_.all());
}

SeatId Gossip::parent() const { return forming_.is_gathering() ? board_seat : replica_.tree.parent_of(replica_.me); }

Gossip::Peer& Gossip::peer(SeatId seat) {
  Peer& known = known_[seat];
  if (known.behind) return known;
  // Without these guesses, two members who seldom speak would tell each other all that both have heard in between.
  if (known.has.all().empty() && seat != board_seat) known.has = read_at_joining_;
  known.has.raise_to(common_knowledge().all());
  return known;
}

const Cursors& Gossip::common_knowledge() {
  static const Cursors nothing;
  const TimePoint spread_by_now = replica_.clock.now - (batches_to_spread * interval_down());
  while (batches_.size() > 1 && batches_[1].time <= spread_by_now) batches_.pop_front();
  return !batches_.empty() && batches_.front().time <= spread_by_now ? batches_.front().cursors : nothing;
}

Sync Gossip::compose(SeatId to, bool with_cursors) {
  Peer& receiver = peer(to);
  Sync sync{.task = replica_.task, .from = replica_.me, .to = to};
  if (with_cursors) sync.cursors = replica_.journals.cursors();
  sync.spans = replica_.journals.take_news(receiver.has);
  sync.more = receiver.behind = replica_.journals.has_news_for(receiver.has);
  return sync;
}

void Gossip::send_pushes() {
  const bool floods = replica_.take_flood();
  if (floods) passing_on_ = {{replica_.me, replica_.journals.count(replica_.me)}, replica_.me};
  for (auto& [seat, inline_files] : replica_.take_push()) {
    const bool is_member = seat != board_seat;
    if (is_member && (seat == replica_.me || !replica_.view.roster().is_live(seat) || (floods && inline_files.empty())))
      continue;
    Sync sync = is_member && is_crowded() ? direct_sync_.compose(seat, common_knowledge()) : compose(seat);
    sync.inline_files = std::move(inline_files);
    if (!sync.spans.empty() || !sync.inline_files.empty()) peers_.send(seat, std::move(sync));
  }
}

void Gossip::pass_on(const Flood& flood) {
  flooded_[flood.news.seat] = flood.news.count;
  for (const SeatId seat : replica_.tree.neighbours_of(replica_.me)) {
    if (seat == flood.from) continue;
    Sync sync = compose(seat, false);
    sync.urgent = flood.news;
    peers_.send(seat, std::move(sync));
  }
}

/// Everybody tells the board, and the steward reads there who has come.
void Gossip::gather() {
  const TimePoint now = replica_.clock.now;
  const bool is_steward = replica_.is_steward();
  if (!up_due_ && (is_steward || sent_up_ != mark())) up_due_ = now + interval_up();
  if (up_due_ && *up_due_ <= now) {
    if (is_steward) ping(board_seat);
    send_up();
    if (is_steward) up_due_ = now + interval_up();
  } else if (is_through() && sent_up_ != mark()) {
    send_news(board_seat);
  }
  batch_due_ = up_due_;
}

void Gossip::batch_among_few() {
  batch_due_.reset();
  if (sent_down_ == mark()) return;
  const bool is_urgent = batches_.empty() || sent_down_.roster != mark().roster || is_through();
  if (!is_urgent && replica_.clock.now < batches_.back().time + interval_for_few()) {
    batch_due_ = batches_.back().time + interval_for_few();
    return;
  }
  send_up();
  send_down();
}

void Gossip::batch_in_a_crowd() {
  const TimePoint now = replica_.clock.now;
  // Counted from the first news, so that the end of one run and the start of the next go together.
  if (!up_due_ && std::exchange(sent_up_, mark()) != mark() && replica_.journals.has_news_for(peer(parent()).has))
    up_due_ = now + interval_up();
  if (up_due_ && (*up_due_ <= now || is_through())) send_up();
  batch_due_ = up_due_;

  if (sent_down_ == mark()) return;
  const TimePoint down_due = batches_.empty() ? now : batches_.back().time + interval_down();
  if (down_due <= now) return send_down();
  if (!replica_.tree.children_of(replica_.me).empty()) batch_due_ = std::min(up_due_.value_or(down_due), down_due);
}

void Gossip::send_up() {
  send_news(parent());
  sent_up_ = mark();
  up_due_.reset();
}

void Gossip::send_down() {
  // What each peer has is as long as the list of seats, so to keep it for all who have gone would be quadratic.
  if (const Roster& roster = replica_.view.roster(); sent_down_.roster != roster.revision())
    std::erase_if(known_,
                  [&roster](const auto& peer) { return roster[peer.first].standing.liveness != Liveness::alive; });
  for (const SeatId child : replica_.tree.children_of(replica_.me)) send_news(child);
  sent_down_ = mark();
  batches_.push_back({replica_.clock.now, replica_.journals.counts()});
}

void Gossip::send_news(SeatId neighbour) {
  Sync sync = compose(neighbour, !is_crowded());
  if (!sync.spans.empty()) peers_.send(neighbour, std::move(sync));
}

Duration Gossip::interval_up() const {
  return std::min<Duration>(25ms + (1ms * replica_.view.roster().live().size()), interval_up_max);
}

Duration Gossip::interval_for_few() const {
  return replica_.view.task().is_open() ? interval_for_a_client : interval_among_few;
}

Duration Gossip::interval_down() const { return is_crowded() ? ups_per_down * interval_up() : interval_among_few; }

}  // namespace artel
