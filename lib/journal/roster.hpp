#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "lib/journal/entry.hpp"

namespace artel {

/// Stands for one start of an agent, whichever seats it takes.
enum class NodeKey : std::uint64_t {};

/// A declaration, with where it stands in its author's journal.
struct Declaration {
  const Declared* declared = nullptr;
  SeatId author{};
  std::uint32_t incarnation = 0;  // The author's.
  Duration at{};
};

struct Member {
  SeatId seat{};
  bool joined = false;  // Others' entries can name a seat before its own first entry arrives.
  std::string agent;
  Address address;
  NodeKey node{};
  Offer offer;
  std::string offer_reason;

  Duration joined_at{};
  bool has_stepped_back = false;  // Behind all who have not, so that another is the steward.

  Declared standing;
  Duration standing_since{};
  std::uint32_t incarnation = 0;          // By its own word.
  std::vector<Declaration> declarations;  // All about it, whether they count or not.
  std::size_t rank = 0;                   // Among the live, if it is one of them.
  std::set<SeatId> judged;                // Those about whom it has declared anything.
  RollCalled latest_call;
  std::map<SeatId, const Answered*> answers;  // To that call, or to one that has yet to arrive.

  bool is_live() const { return joined && standing.liveness == Liveness::alive; }
};

/// Who holds a seat, or once did.
class Roster {
 public:
  void apply(SeatId author, const Joined& joined, Duration at);
  void apply(SeatId author, const Offered& offered);
  /// Returns the seats whose liveness changed. The declaration must outlive this object.
  std::vector<SeatId> apply(SeatId author, const Declared& declared, Duration at);
  void apply(SeatId author, const RollCalled& called);
  void apply(SeatId author, const Answered& answered);

  /// Its subject, and those whose standing may rest on its subject's word.
  std::set<SeatId> affected_by(const Declared& declared) const;

  /// An unknown seat reads as one that has not joined.
  const Member& operator[](SeatId seat) const;
  const std::map<SeatId, Member>& all() const { return members_; }
  bool is_live(SeatId seat) const { return (*this)[seat].is_live(); }

  /// By seniority. Were it by power, each of many who join at once would take itself for the first.
  std::span<const Member* const> live() const { return live_; }
  /// The position of a live seat in `live()`, or else that list's size.
  std::size_t rank_of(SeatId seat) const;
  /// The senior live member, which leads the community. Nobody elects it, and two at once do no harm.
  SeatId steward() const { return live_.empty() ? SeatId{} : live_.front()->seat; }

  /// Rises whenever somebody's liveness or offer changes.
  std::uint64_t revision() const { return revision_; }
  /// Rises whenever `live()` changes.
  std::uint64_t order_revision() const { return order_revision_; }
  /// How many roll calls there have been.
  std::uint64_t calls() const { return calls_; }

 private:
  Member& member(SeatId seat);
  bool counts(const Declaration& declaration) const;
  /// True if its liveness changed.
  bool review(Member& member);
  /// Call it when the member has joined, or its liveness may have changed.
  void rank(Member& member);

  std::map<SeatId, Member> members_;
  std::vector<std::pair<SeatId, const Member*>>
      index_;  // The same in one piece of memory, for nearly every entry asks.
  std::vector<Member*> live_;
  std::uint64_t revision_ = 0;
  std::uint64_t order_revision_ = 0;
  std::uint64_t calls_ = 0;
};

}  // namespace artel
