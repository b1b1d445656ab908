#pragma once

#include <span>
#include <vector>

#include "lib/journal/entry.hpp"

namespace artel {

/// How many entries of each seat's journal somebody has. They lie side by side in the order of seats, since every
/// exchange of news walks them all.
class Cursors {
 public:
  Cursors() = default;
  explicit Cursors(std::span<const Cursor> cursors) { raise_to(cursors); }

  /// Zero for a seat that is not listed.
  std::uint32_t of(SeatId seat) const;
  /// Lists the seat if need be. The reference lasts until another is listed.
  std::uint32_t& operator[](SeatId seat);
  /// Where the seat is in `all`, or would be.
  std::size_t place_of(SeatId seat) const;
  const std::vector<Cursor>& all() const { return list_; }
  bool covers(std::span<const Cursor> others) const;

  /// They may come in any order.
  void raise_to(std::span<const Cursor> others);
  void raise_past(const Span& span);
  /// Drops the seats in which these are not ahead of the others.
  void keep_ahead_of(const Cursors& others);

 private:
  std::vector<Cursor> list_;
};

}  // namespace artel
