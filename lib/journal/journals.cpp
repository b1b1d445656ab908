#include "lib/journal/journals.hpp"

#include <algorithm>
#include <queue>

#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

/// A longer message would hold up the heartbeats behind it.
constexpr std::size_t news_bytes_max = std::size_t{1} << 20U;

std::size_t rough_size(const KeptEntry& entry) {
  constexpr std::size_t fixed = 128;
  return fixed + entry.visit(Overloaded{
                     [](const Claimed& claimed) { return 20 * claimed.grants.size(); },
                     [](const Holds& holds) { return 34 * holds.digests.size(); },
                     [](const Answered& answered) { return 16 * answered.cursors.size(); },
                     [](const Receipt& receipt) {
                       if (receipt.failure) return receipt.failure->stderr_tail.size();
                       std::size_t size = 44 * receipt.wrote.size();
                       for (const Piece& piece : receipt.pieces) size += 48 + piece.path.size();
                       if (!receipt.cache_key || !receipt.cache_key->context.written) return size;
                       for (const WrittenFile& file : *receipt.cache_key->context.written)
                         size += 32 + file.name.size();
                       return size;
                     },
                     [](const Confirmed& confirmed) { return 20 * confirmed.contexts.size(); },
                     [](const Abandoned& run) { return run.inability ? run.inability->stderr_tail.size() : 0; },
                     [](const Wanted& wanted) {
                       std::size_t size = 34 * wanted.demand.sought.size();
                       for (const Want& want : wanted.demand.wants) size += artel::rough_size(want);
                       return size;
                     },
                     [](const Planned& planned) {
                       std::size_t size = 0;
                       for (const Lane& lane : planned.lanes) size += fixed + (5 * lane.subtasks.size());
                       return size;
                     },
                     [](const auto&) { return std::size_t{0}; },
                 });
}

/// A stretch of one journal.
struct Unread {
  SeatId seat;
  const std::deque<KeptEntry>* journal;
  std::uint32_t first;
  std::uint32_t end;

  Span copy() const {
    Span span{.seat = seat, .first = first};
    span.entries.reserve(end - first);
    for (std::uint32_t index = first; index < end; ++index) span.entries.push_back((*journal)[index].copy());
    return span;
  }
};

bool fits_one_message(const std::vector<Unread>& news) {
  std::size_t bytes = 0;
  for (const Unread& unread : news) {
    for (std::uint32_t index = unread.first; index < unread.end; ++index) {
      if ((bytes += rough_size((*unread.journal)[index])) > news_bytes_max) return false;
    }
  }
  return true;
}

/// An entry is dated after all that its author had read, so cutting by date never parts an effect from its cause.
void cut_to_one_message(std::vector<Unread>& news) {
  if (fits_one_message(news)) return;
  const auto is_later = [](const Unread* one, const Unread* other) {
    return std::pair((*one->journal)[one->end].at, one->seat) >
           std::pair((*other->journal)[other->end].at, other->seat);
  };
  std::priority_queue<Unread*, std::vector<Unread*>, decltype(is_later)> oldest;
  for (Unread& unread : news) {
    unread.end = unread.first;
    oldest.push(&unread);
  }
  for (std::size_t bytes = 0; bytes < news_bytes_max;) {
    Unread* unread = oldest.top();
    oldest.pop();
    bytes += rough_size((*unread->journal)[unread->end]);
    if (++unread->end < unread->journal->size()) oldest.push(unread);
  }
  std::erase_if(news, [](const Unread& unread) { return unread.end == unread.first; });
}

}  // namespace

const KeptEntry& Journals::append(SeatId seat, Entry&& entry) {
  const std::size_t place = counts_.place_of(seat);
  if (++counts_[seat] == 1) {
    journals_.insert(journals_.begin() + static_cast<std::ptrdiff_t>(place), std::make_unique<std::deque<KeptEntry>>());
  }
  ++size_;
  return journals_[place]->emplace_back(std::move(entry));
}

std::vector<Span> Journals::take_news(Cursors& reader) const {
  std::vector<Unread> news;
  for (std::size_t place = 0; const auto& [seat, count] : cursors()) {
    if (const std::uint32_t read = reader.of(seat); read < count)
      news.push_back({seat, journals_[place].get(), read, count});
    ++place;
  }
  cut_to_one_message(news);
  std::vector<Span> spans;
  spans.reserve(news.size());
  for (const Unread& unread : news) {
    spans.push_back(unread.copy());
    reader[unread.seat] = unread.end;
  }
  return spans;
}

Span Journals::take_news(SeatId seat, std::uint32_t& next) const {
  if (next >= count(seat)) return {.seat = seat, .first = next};
  std::vector<Unread> news{{seat, journals_[counts_.place_of(seat)].get(), next, count(seat)}};
  cut_to_one_message(news);
  next = news.front().end;
  return news.front().copy();
}

}  // namespace artel
