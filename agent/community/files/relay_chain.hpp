#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "agent/community/replica.hpp"
#include "lib/base/random.hpp"

namespace artel {

/// A shorter file is not worth the entries, nor a second write.
inline constexpr std::uint64_t large_file_bytes_min = std::uint64_t{8} << 20U;

/// Whom to ask for a large file that others want too. All who fetch it take a place in one order: the first few ask a
/// holder each, and the rest somebody ahead of them, who passes it on as it arrives. So each link carries it once.
class RelayChains {
 public:
  RelayChains(Replica& replica, Random& random) : replica_(replica), random_(random) {}

  bool forms_for(FileId file, const Blob& content) const;
  /// At the back, unless we stand in it already. Returns our place.
  std::uint64_t join(const Digest& digest);
  bool is_in(const Digest& digest) const { return memberships_.contains(digest); }
  TimePoint joined_at(const Digest& digest) const { return memberships_.at(digest).since; }
  void leave_unless(const std::function<bool(const Digest&)>& is_arriving);

  /// `holders` is not empty.
  SeatId choose(const Digest& digest, std::vector<SeatId> holders);
  /// It has failed us, and is passed over for as long as we are in this chain.
  void shun(const Digest& digest, SeatId source);
  /// Whether, since the last call or choice, somebody has turned out to be ahead of us.
  bool has_moved_back(const Digest& digest);

 private:
  struct Membership {
    std::uint64_t place = 0;
    TimePoint since;
    std::size_t ahead = 0;
    std::set<SeatId> shunned;
  };

  /// Those that we could ask, the foremost first.
  std::vector<SeatId> ahead_of_us(const Digest& digest) const;

  Replica& replica_;
  Random& random_;
  std::map<Digest, Membership> memberships_;
};

}  // namespace artel
