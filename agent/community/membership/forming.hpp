#pragma once

#include "agent/community/peers.hpp"
#include "agent/node/pool_news.hpp"

namespace artel {

/// What a seat expects of its community until the first plan.
class Forming {
 public:
  Forming(const Replica& replica, const Peers& peers, const PoolNews& pool, const Resources& own);

  /// Call it when the journal of another seat has been read for the first time.
  void on_newcomer();

  /// How many members there are, or soon will be if the pool's agents are free and like this one.
  std::size_t members_expected() const;
  const Protocol& protocol_expected() const { return protocol_for(members_expected()); }
  /// A crowd is still coming together. Its members then speak only to the board: each knows of just a few others, and
  /// would dial the wrong ones, the founder above all. The first plan ends it, and so does a lull in the joining.
  bool is_gathering() const;

 private:
  const Replica& replica_;
  const Peers& peers_;
  const PoolNews& pool_;
  const Resources& own_;
  std::uint64_t gathers_until_beat_;
};

}  // namespace artel
