#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "lib/journal/cursors.hpp"
#include "lib/journal/kept_entry.hpp"

namespace artel {

/// One node's copy of a task's journals: for each seat, its entries from the first on. Only superseded ones may be
/// missing.
class Journals {
 public:
  using Journal = std::deque<KeptEntry>;
  /// Whether a reader gets the superseded entries that are still here.
  enum class Detail : std::uint8_t { history, snapshot };

  /// The reference lasts until entries are dropped, and its fact until this entry is.
  const KeptEntry& append(SeatId seat, Entry&& entry);

  /// Appends what is new in the span and calls `added(seat, entry)` on each. False if entries before it are missing.
  template <class Added>
  bool merge(Span span, Added added) {
    const std::uint32_t known = count(span.seat);
    if (span.first > known) return false;
    for (std::uint32_t end = span.first; Entry & entry : span.entries) {
      end += entry.length();
      if (end <= known) continue;
      std::holds_alternative<Omitted>(entry.fact) ? void(extend(span.seat, end))
                                                  : void(added(span.seat, append(span.seat, std::move(entry))));
    }
    return true;
  }

  std::uint32_t count(SeatId seat) const { return counts_.of(seat); }
  /// The seat's count must not be zero.
  const Journal& of(SeatId seat) const { return *journals_.at(counts_.place_of(seat)); }
  /// The sum of the counts.
  std::size_t size() const { return size_; }
  bool empty() const { return journals_.empty(); }
  const Cursors& counts() const { return counts_; }
  /// The same, as messages carry them.
  const std::vector<Cursor>& cursors() const { return counts_.all(); }
  bool covers(std::span<const Cursor> cursors) const { return counts_.covers(cursors); }
  bool has_news_for(const Cursors& reader) const { return !reader.covers(cursors()); }

  /// What the reader lacks, or the oldest of it that fits one message. Advances `reader` past it.
  std::vector<Span> take_news(Cursors& reader, Detail detail = Detail::history) const;
  /// The same, of one journal.
  Span take_news(SeatId seat, std::uint32_t& next) const;
  /// All of one journal from there on.
  Span copy(SeatId seat, std::uint32_t first) const;

  /// Does nothing, and returns false, until enough has been written to pay for the walk.
  bool mark_superseded();
  /// Drops the marked entries that lie before these cursors.
  void drop_superseded(const Cursors& settled);
  std::size_t superseded_bytes() const { return superseded_bytes_; }

 private:
  Journal& extend(SeatId seat, std::uint32_t count);

  Cursors counts_;
  std::vector<std::unique_ptr<Journal>> journals_;  // In the same order.
  std::size_t size_ = 0;

  // Rough sizes.
  std::size_t passing_bytes_ = 0;  // Of the entries since the last marking that later ones may supersede.
  std::size_t lasting_bytes_ = 0;  // Of the other unmarked ones.
  std::size_t superseded_bytes_ = 0;
};

}  // namespace artel
