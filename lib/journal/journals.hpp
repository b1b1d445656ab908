#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "lib/journal/cursors.hpp"
#include "lib/journal/kept_entry.hpp"

namespace artel {

/// One node's copy of a task's journals: for each seat, its entries from the first on, with no gap.
class Journals {
 public:
  /// Entries never move, so the reference lasts as long as this object.
  const KeptEntry& append(SeatId seat, Entry&& entry);

  /// Appends what is new in the span and calls `added(seat, entry)` on each. False if entries before it are missing.
  template <class Added>
  bool merge(Span span, Added added) {
    const std::uint32_t known = count(span.seat);
    if (span.first > known) return false;
    for (std::size_t index = known - span.first; index < span.entries.size(); ++index) {
      added(span.seat, append(span.seat, std::move(span.entries[index])));
    }
    return true;
  }

  std::uint32_t count(SeatId seat) const { return counts_.of(seat); }
  /// The index must be below the seat's count.
  const KeptEntry& at(SeatId seat, std::uint32_t index) const { return journals_[counts_.place_of(seat)]->at(index); }
  /// Entries, in all.
  std::size_t size() const { return size_; }
  bool empty() const { return journals_.empty(); }
  const Cursors& counts() const { return counts_; }
  /// The same, as messages carry them.
  const std::vector<Cursor>& cursors() const { return counts_.all(); }
  bool covers(std::span<const Cursor> cursors) const { return counts_.covers(cursors); }
  bool has_news_for(const Cursors& reader) const { return !reader.covers(cursors()); }

  /// What the reader lacks, or the oldest of it that fits one message. Advances `reader` past it.
  std::vector<Span> take_news(Cursors& reader) const;
  /// The same, of one journal.
  Span take_news(SeatId seat, std::uint32_t& next) const;

 private:
  Cursors counts_;
  std::vector<std::unique_ptr<std::deque<KeptEntry>>> journals_;  // In the same order.
  std::size_t size_ = 0;
};

}  // namespace artel
