#include "agent/community/gossip/direct_sync.hpp"

#include <algorithm>

namespace artel {

void DirectSync::receive(Sync sync, const Address& from) {
  bool has_gap = false;
  for (const Span& span : sync.spans) {
    shared_with_[sync.from].raise_past(span);
    if (span.seat != replica_.me) overheard_.raise_past(span);
    // The tree fills a gap in what is only passed on.
    if (span.seat == sync.from) {
      tellers_.raise_past(span);
      has_gap |= span.first > replica_.journals.count(span.seat);
    }
  }
  replica_.merge(std::move(sync.spans));
  if (!sync.ping && !sync.rewind && !has_gap) return;

  Sync answer = blank_for(sync.from);
  if (sync.rewind) {
    std::uint32_t& next = shared_with_[sync.from][replica_.me] = Cursors(sync.cursors).of(replica_.me);
    answer.spans.push_back(replica_.journals.take_news(replica_.me, next));
  }
  answer.rewind = has_gap;
  peers_.reply(from, std::move(answer));
}

Sync DirectSync::compose(SeatId to, const Cursors& common) {
  overheard_.keep_ahead_of(common);
  tellers_.keep_ahead_of(common);
  Sync sync = blank_for(to);
  Cursors& shared = shared_with_[to];
  const auto tell_of = [&](SeatId seat) {
    std::uint32_t& next = shared[seat];
    next = std::max(next, common.of(seat));
    if (seat != to && next < replica_.journals.count(seat))
      sync.spans.push_back(replica_.journals.take_news(seat, next));
  };
  tell_of(replica_.me);
  // Whoever hears from many, as a gather's owner does, would repeat it all to each of them.
  if (tellers_.all().size() > few_members_max) return sync;
  for (const Cursor& heard : overheard_.all()) tell_of(heard.seat);
  return sync;
}

Sync DirectSync::blank_for(SeatId to) const {
  return {.task = replica_.task,
          .from = replica_.me,
          .to = to,
          .cursors = {{to, replica_.journals.count(to)}},
          .direct = true};
}

}  // namespace artel
