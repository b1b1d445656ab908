#include "lib/journal/cursors.hpp"

#include <algorithm>

namespace artel {

std::uint32_t Cursors::of(SeatId seat) const {
  const std::size_t place = place_of(seat);
  return place < list_.size() && list_[place].seat == seat ? list_[place].count : 0;
}

std::uint32_t& Cursors::operator[](SeatId seat) {
  auto cursor = std::ranges::lower_bound(list_, seat, {}, &Cursor::seat);
  if (cursor == list_.end() || cursor->seat != seat) cursor = list_.insert(cursor, {seat});
  return cursor->count;
}

std::size_t Cursors::place_of(SeatId seat) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(list_, seat, {}, &Cursor::seat) - list_.begin());
}

bool Cursors::covers(std::span<const Cursor> others) const {
  return std::ranges::all_of(others, [this](const Cursor& other) { return of(other.seat) >= other.count; });
}

void Cursors::raise_to(std::span<const Cursor> others) {
  std::vector<Cursor> unlisted;
  for (std::size_t index = 0; index < others.size(); ++index) {
    const Cursor& other = others[index];
    // Most often both name the same seats.
    const std::size_t place = index < list_.size() && list_[index].seat == other.seat ? index : place_of(other.seat);
    if (place < list_.size() && list_[place].seat == other.seat) {
      list_[place].count = std::max(list_[place].count, other.count);
    } else {
      unlisted.push_back(other);
    }
  }
  if (unlisted.empty()) return;
  list_.insert(list_.end(), unlisted.begin(), unlisted.end());
  std::ranges::sort(list_, {}, [](const Cursor& cursor) { return std::pair(cursor.seat, ~cursor.count); });
  list_.erase(std::ranges::unique(list_, {}, &Cursor::seat).begin(), list_.end());
}

void Cursors::raise_past(const Span& span) {
  std::uint32_t end = span.first;
  for (const Entry& entry : span.entries) end += entry.length();
  std::uint32_t& count = (*this)[span.seat];
  count = std::max(count, end);
}

void Cursors::keep_ahead_of(const Cursors& others) {
  std::erase_if(list_, [&others](const Cursor& cursor) { return cursor.count <= others.of(cursor.seat); });
}

}  // namespace artel
