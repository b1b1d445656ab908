#include "lib/journal/journals.hpp"

#include <algorithm>
#include <queue>

#include "lib/base/overloaded.hpp"
#include "lib/journal/supersession.hpp"
#include "lib/journal/tuning.hpp"

namespace artel {
namespace {

/// A longer message would hold up the heartbeats behind it.
constexpr std::size_t news_bytes_max = std::size_t{1} << 20U;

constexpr std::size_t entry_bytes_min = 128;

std::size_t rough_size(const KeptEntry& entry) {
  return entry_bytes_min +
         entry.visit(Overloaded{
             [](const Claimed& claimed) { return 20 * claimed.grants.size(); },
             [](const Holds& holds) { return 34 * holds.digests.size(); },
             [](const Answered& answered) { return 16 * answered.cursors.size(); },
             [](const Receipt& receipt) {
               if (receipt.failure) return receipt.failure->stderr_tail.size();
               std::size_t size = 44 * receipt.wrote.size();
               if (receipt.reported) {
                 for (const InlineFile& file : *receipt.reported) size += 36 + file.bytes.size();
               }
               for (const Piece& piece : receipt.pieces) size += 48 + piece.path.size();
               if (!receipt.cache_key || !receipt.cache_key->context.written) return size;
               for (const WrittenFile& file : *receipt.cache_key->context.written) size += 32 + file.name.size();
               return size;
             },
             [](const Settled& settled) { return (256 * settled.pins.size()) + (44 * settled.parked.size()); },
             [](const Added& added) { return added.batch.bytes.size() + added.seal.size(); },
             [](const PathsLacked& lacked) { return 9 * lacked.paths.size(); },
             [](const Confirmed& confirmed) { return 20 * confirmed.contexts.size(); },
             [](const Abandoned& run) { return run.inability ? run.inability->stderr_tail.size() : 0; },
             [](const Wanted& wanted) {
               std::size_t size = 34 * wanted.demand.sought.size();
               for (const Want& want : wanted.demand.wants) size += artel::rough_size(want);
               return size;
             },
             [](const Planned& planned) {
               std::size_t size = 0;
               for (const Lane& lane : planned.lanes) size += entry_bytes_min + (5 * lane.subtasks.size());
               return size;
             },
             [](const auto&) { return std::size_t{0}; },
         });
}

/// A stretch of one journal.
class Unread {
 public:
  Unread(const Cursor& written, const Journals::Journal& journal, std::uint32_t first, Journals::Detail detail)
      : written_(written), first_(first), detail_(detail), last_(journal.end()) {
    const auto most = static_cast<std::ptrdiff_t>(std::min<std::size_t>(journal.size(), written.count - first));
    begin_ = std::ranges::lower_bound(last_ - most, last_, first, {}, &KeptEntry::index);
    end_ = last_;
  }

  Cursor end() const { return {written_.seat, is_whole() ? written_.count : end_->index}; }
  bool is_whole() const { return end_ == last_; }
  bool is_empty() const { return end().count == first_; }
  auto next_date() const { return std::pair(end_->at, written_.seat); }
  /// Stops counting past the limit.
  std::size_t bytes(std::size_t limit) const {
    std::size_t sum = 0;
    for (auto entry = begin_; entry != end_ && sum <= limit; ++entry) sum += bytes_of(*entry);
    return sum;
  }

  void clear() { end_ = begin_; }
  /// Returns the bytes that this adds.
  std::size_t take_next() { return bytes_of(*end_++); }

  Span copy() const {
    Span span{.seat = written_.seat, .first = first_};
    if (detail_ == Journals::Detail::history) span.entries.reserve(static_cast<std::size_t>(end_ - begin_));
    std::uint32_t next = first_;
    const auto omit_until = [&](std::uint32_t index) {
      if (index > next) span.entries.push_back({.fact = Omitted{index - next}});
    };
    for (auto entry = begin_; entry != end_; ++entry) {
      if (!is_sent(*entry)) continue;
      omit_until(entry->index);
      span.entries.push_back(entry->copy());
      next = entry->index + 1;
    }
    omit_until(end().count);
    return span;
  }

 private:
  bool is_sent(const KeptEntry& entry) const { return !entry.is_superseded || detail_ == Journals::Detail::history; }
  std::size_t bytes_of(const KeptEntry& entry) const { return is_sent(entry) ? rough_size(entry) : 0; }

  Cursor written_;
  std::uint32_t first_;
  Journals::Detail detail_;
  Journals::Journal::const_iterator begin_;
  Journals::Journal::const_iterator end_;
  Journals::Journal::const_iterator last_;
};

/// An entry is dated after all that its author had read, so cutting by date never parts an effect from its cause.
void cut_to_one_message(std::vector<Unread>& news) {
  std::size_t bytes = 0;
  for (const Unread& unread : news) bytes += unread.bytes(news_bytes_max - std::min(bytes, news_bytes_max));
  if (bytes <= news_bytes_max) return;

  const auto is_later = [](const Unread* one, const Unread* other) { return one->next_date() > other->next_date(); };
  std::priority_queue<Unread*, std::vector<Unread*>, decltype(is_later)> oldest;
  for (Unread& unread : news) {
    unread.clear();
    if (!unread.is_whole()) oldest.push(&unread);
  }
  for (bytes = 0; bytes < news_bytes_max;) {
    Unread* unread = oldest.top();
    oldest.pop();
    bytes += unread->take_next();
    if (!unread->is_whole()) oldest.push(unread);
  }
  std::erase_if(news, [](const Unread& unread) { return unread.is_empty(); });
}

}  // namespace

const KeptEntry& Journals::append(SeatId seat, Entry&& entry) {
  const std::uint32_t index = count(seat);
  const KeptEntry& kept = extend(seat, index + 1).emplace_back(std::move(entry), index);
  (Supersession::may_cover(kept) ? passing_bytes_ : lasting_bytes_) += rough_size(kept);
  return kept;
}

Journals::Journal& Journals::extend(SeatId seat, std::uint32_t count) {
  const std::size_t place = counts_.place_of(seat);
  const std::uint32_t before = std::exchange(counts_[seat], count);
  if (before == 0)
    journals_.insert(journals_.begin() + static_cast<std::ptrdiff_t>(place), std::make_unique<Journal>());
  size_ += count - before;
  return *journals_[place];
}

std::vector<Span> Journals::take_news(Cursors& reader, Detail detail) const {
  std::vector<Unread> news;
  auto known = reader.all().begin();  // Both lists are in the order of seats.
  for (std::size_t place = 0; const Cursor& written : cursors()) {
    while (known != reader.all().end() && known->seat < written.seat) ++known;
    const std::uint32_t read = known != reader.all().end() && known->seat == written.seat ? known->count : 0;
    if (read < written.count) news.emplace_back(written, *journals_[place], read, detail);
    ++place;
  }
  cut_to_one_message(news);
  std::vector<Span> spans;
  spans.reserve(news.size());
  for (const Unread& unread : news) {
    spans.push_back(unread.copy());
    reader[unread.end().seat] = unread.end().count;
  }
  return spans;
}

Span Journals::take_news(SeatId seat, std::uint32_t& next) const {
  if (next >= count(seat)) return {.seat = seat, .first = next};
  std::vector<Unread> news{{{seat, count(seat)}, of(seat), next, Detail::history}};
  cut_to_one_message(news);
  next = news.front().end().count;
  return news.front().copy();
}

Span Journals::copy(SeatId seat, std::uint32_t first) const {
  return Unread({seat, count(seat)}, of(seat), first, Detail::history).copy();
}

bool Journals::mark_superseded() {
  if (passing_bytes_ * lasting_bytes_per_passing_byte <= lasting_bytes_) return false;
  const auto for_each_unmarked = [this](auto visit) {
    for (std::size_t place = 0; place < journals_.size(); ++place) {
      for (KeptEntry& entry : *journals_[place]) {
        if (!entry.is_superseded) visit(cursors()[place].seat, entry);
      }
    }
  };
  Supersession supersession;
  for_each_unmarked([&](SeatId author, const KeptEntry& entry) { supersession.read(author, entry); });
  passing_bytes_ = lasting_bytes_ = 0;
  for_each_unmarked([&](SeatId author, KeptEntry& entry) {
    entry.is_superseded = supersession.covers(author, entry);
    (entry.is_superseded ? superseded_bytes_ : lasting_bytes_) += rough_size(entry);
  });
  // The next walk has to step over these too.
  lasting_bytes_ += superseded_bytes_ / entry_bytes_min;
  return true;
}

void Journals::drop_superseded(const Cursors& settled) {
  for (std::size_t place = 0; place < journals_.size(); ++place) {
    std::erase_if(*journals_[place], [this, end = settled.of(cursors()[place].seat)](const KeptEntry& entry) {
      const bool is_dropped = entry.is_superseded && entry.index < end;
      if (is_dropped) superseded_bytes_ -= rough_size(entry);
      return is_dropped;
    });
  }
}

}  // namespace artel
