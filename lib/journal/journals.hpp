#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "lib/journal/kept_entry.hpp"

namespace artel {

using Cursors = std::map<SeatId, std::uint32_t>;

Cursors to_cursors(std::span<const Cursor> cursors);
void raise_to(Cursors& cursors, std::span<const Cursor> to);

/// One node's copy of a task's journals: for each seat, its entries from the first on, with no gap.
class Journals {
 public:
  /// Entries never move, so the reference lasts as long as this object.
  const KeptEntry& append(SeatId seat, Entry entry);

  /// Appends what is new in the span and calls `added(seat, entry)` on each. False if entries before it are missing.
  template <class Added>
  bool merge(const Span& span, Added added) {
    if (span.first > count(span.seat)) return false;
    for (std::size_t index = count(span.seat) - span.first; index < span.entries.size(); ++index) {
      added(span.seat, append(span.seat, span.entries[index]));
    }
    return true;
  }

  std::uint32_t count(SeatId seat) const;
  const KeptEntry& at(SeatId seat, std::uint32_t index) const { return journals_.at(seat).at(index); }
  /// Entries, in all.
  std::size_t size() const { return size_; }
  bool empty() const { return journals_.empty(); }
  std::vector<Cursor> cursors() const;
  bool covers(std::span<const Cursor> cursors) const;
  bool has_news_for(const Cursors& reader) const;

  /// What the reader lacks, as much as fits one message, oldest first. Advances `reader` past it.
  std::vector<Span> take_news(Cursors& reader) const;
  /// The same, of one journal.
  Span take_news(SeatId seat, std::uint32_t& next) const;

 private:
  std::map<SeatId, std::deque<KeptEntry>> journals_;
  std::size_t size_ = 0;
};

}  // namespace artel
