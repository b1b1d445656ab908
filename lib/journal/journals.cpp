#include "lib/journal/journals.hpp"

#include <algorithm>
#include <queue>

#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

/// A longer message would hold up the heartbeats behind it.
constexpr std::size_t news_bytes_max = std::size_t{1} << 20U;

std::size_t rough_size(const Entry& entry) {
  constexpr std::size_t fixed = 128;
  return fixed + std::visit(Overloaded{
                                [](const Claimed& claimed) { return 20 * claimed.grants.size(); },
                                [](const Holds& holds) { return 34 * holds.digests.size(); },
                                [](const Answered& answered) { return 16 * answered.cursors.size(); },
                                [](const Receipt& receipt) {
                                  if (receipt.failure) return receipt.failure->stderr_tail.size();
                                  return (44 * receipt.wrote.size()) + (100 * receipt.pieces.size());
                                },
                                [](const Planned& planned) {
                                  std::size_t size = 0;
                                  for (const Lane& lane : planned.lanes) size += fixed + (5 * lane.subtasks.size());
                                  return size;
                                },
                                [](const auto&) { return std::size_t{0}; },
                            },
                            entry.fact);
}

}  // namespace

Cursors to_cursors(std::span<const Cursor> cursors) {
  Cursors result;
  raise_to(result, cursors);
  return result;
}

void raise_to(Cursors& cursors, std::span<const Cursor> to) {
  auto place = cursors.begin();
  for (const Cursor& cursor : to) {
    place = cursors.try_emplace(place, cursor.seat);
    place->second = std::max(place->second, cursor.count);
    ++place;
  }
}

const KeptEntry& Journals::append(SeatId seat, Entry entry) {
  ++size_;
  return journals_[seat].emplace_back(std::move(entry));
}

std::uint32_t Journals::count(SeatId seat) const {
  const auto journal = journals_.find(seat);
  return journal == journals_.end() ? 0 : static_cast<std::uint32_t>(journal->second.size());
}

std::vector<Cursor> Journals::cursors() const {
  std::vector<Cursor> cursors;
  cursors.reserve(journals_.size());
  for (const auto& [seat, entries] : journals_) cursors.push_back({seat, static_cast<std::uint32_t>(entries.size())});
  return cursors;
}

bool Journals::covers(std::span<const Cursor> cursors) const {
  return std::ranges::all_of(cursors, [this](const Cursor& cursor) { return count(cursor.seat) >= cursor.count; });
}

// Both maps are in the order of seats, so these walk them side by side.

bool Journals::has_news_for(const Cursors& reader) const {
  auto cursor = reader.begin();
  return std::ranges::any_of(journals_, [&](const auto& journal) {
    while (cursor != reader.end() && cursor->first < journal.first) ++cursor;
    return cursor == reader.end() || cursor->first != journal.first || cursor->second < journal.second.size();
  });
}

std::vector<Span> Journals::take_news(Cursors& reader) const {
  struct Unread {
    SeatId seat;
    const std::deque<KeptEntry>* entries;
    std::uint32_t* next;
    std::optional<std::size_t> span;

    // An entry is dated after all that its author had read, so cutting by date never parts an effect from its cause.
    bool operator<(const Unread& other) const {
      return std::pair((*entries)[*next].at, seat) > std::pair((*other.entries)[*other.next].at, other.seat);
    }
  };
  std::priority_queue<Unread> oldest;
  auto cursor = reader.begin();
  for (const auto& [seat, entries] : journals_) {
    cursor = reader.try_emplace(cursor, seat);
    if (cursor->second < entries.size()) oldest.push({seat, &entries, &cursor->second});
    ++cursor;
  }

  std::vector<Span> spans;
  for (std::size_t bytes = 0; bytes < news_bytes_max && !oldest.empty();) {
    Unread unread = oldest.top();
    oldest.pop();
    if (!unread.span) {
      unread.span = spans.size();
      spans.push_back({.seat = unread.seat, .first = *unread.next});
    }
    bytes += rough_size(spans[*unread.span].entries.emplace_back((*unread.entries)[*unread.next].copy()));
    if (++*unread.next < unread.entries->size()) oldest.push(unread);
  }
  return spans;
}

Span Journals::take_news(SeatId seat, std::uint32_t& next) const {
  Span span{.seat = seat, .first = next};
  for (std::size_t bytes = 0; bytes < news_bytes_max && next < count(seat); ++next) {
    bytes += rough_size(span.entries.emplace_back(journals_.at(seat)[next].copy()));
  }
  return span;
}

}  // namespace artel
