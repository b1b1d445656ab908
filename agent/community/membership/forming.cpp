#include "agent/community/membership/forming.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {

Forming::Forming(const Replica& replica, const Peers& peers, const PoolNews& pool, const Resources& own)
    : replica_(replica),
      peers_(peers),
      pool_(pool),
      own_(own),
      gathers_until_beat_(replica.clock.beat + beats_to_end_a_gathering) {}

void Forming::on_newcomer() {
  const std::uint64_t beat = replica_.clock.beat;
  if (beat < gathers_until_beat_) gathers_until_beat_ = beat + beats_to_end_a_gathering;
}

std::size_t Forming::members_expected() const {
  const View& view = replica_.view;
  const std::size_t live = view.roster().live().size();
  if (view.plan() != nullptr || view.wanted() == nullptr) return live;
  const std::uint32_t useful = view.wanted()->demand.cores / std::max(own_.cores, 1U);
  return std::max<std::size_t>(live, std::min(useful, pool_.size.value_or(0)));
}

bool Forming::is_gathering() const {
  return replica_.view.plan() == nullptr && replica_.clock.beat < gathers_until_beat_ &&
         protocol_expected().keeps_to_the_tree && peers_.board_answers();
}

}  // namespace artel
