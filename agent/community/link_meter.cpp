#include "agent/community/link_meter.hpp"

#include <algorithm>
#include <utility>

#include "lib/plan/offer.hpp"

namespace artel {
namespace {

constexpr std::size_t transfers_weighed = 6;
constexpr std::size_t reports_weighed = 64;
constexpr double rate_factor = 3;
/// For a link that was found to be slow.
constexpr double recovery_factor = 1.5;
/// A fast transfer speaks for the link for this long, once others have turned slow.
constexpr Duration good_name_lasts = 5s;
/// A node that is slow to send is seldom asked to, so the verdict lapses.
constexpr Duration reports_last = 10min;

}  // namespace

void LinkMeter::begin_transfer(TransferId transfer, TimePoint now) {
  share_link_until(now);
  link_time_[transfer] = 0s;
}

Duration LinkMeter::time_of(TransferId transfer, TimePoint now) {
  share_link_until(now);
  const auto found = link_time_.find(transfer);
  return found == link_time_.end() ? 0s : found->second;
}

void LinkMeter::end_transfer(TransferId transfer, TimePoint now) {
  share_link_until(now);
  link_time_.erase(transfer);
}

void LinkMeter::share_link_until(TimePoint now) {
  const Duration passed = now - std::exchange(shared_until_, now);
  for (auto& [transfer, time] : link_time_) time += passed / std::ssize(link_time_);
}

/// A transfer goes at the pace of the slower link, so ours is as fast as the best of them, and slow ones with a single
/// peer say little about which side is to blame.
void LinkMeter::measured(TransferId transfer, const Sample& sample, double peer_rate, TimePoint now) {
  const bool peer_set_the_pace = sample.bytes_per_second < own_rate_ && peer_rate < 2 * sample.bytes_per_second;
  if (peer_set_the_pace) return;
  std::erase_if(own_, [&](const Kept& kept) {
    const bool is_outdated = sample.is_costly && !kept.sample.is_costly && now - kept.at > good_name_lasts;
    return kept.transfer == transfer || is_outdated;
  });
  own_.push_back({sample, now, transfer});
  if (own_.size() > transfers_weighed) own_.pop_front();

  const bool has_one_peer =
      std::ranges::all_of(own_, [&sample](const Kept& kept) { return kept.sample.peer == sample.peer; });
  if (own_.size() < (sample.is_costly ? 2U : 3U) + (has_one_peer ? 2 : 0)) return;
  double best = 0;
  for (const Kept& kept : own_) best = std::max(best, kept.sample.bytes_per_second);
  // Busy peers can make a link look slower than it is, but nothing makes it look faster.
  const double rise = own_rate_ < Offer{}.bytes_per_second ? recovery_factor : rate_factor;
  if (best < own_rate_ / rate_factor || best > own_rate_ * rise) own_rate_ = best;
}

void LinkMeter::was_told(const Sample& sample, TimePoint now) {
  while (!reports_.empty() && (reports_.size() == reports_weighed || now - reports_.front().at > good_name_lasts))
    reports_.pop_front();
  reports_.push_back({sample, now});
}

void LinkMeter::acquit(SeatId peer, double peer_rate) {
  const auto is_explained = [&](const Kept& kept) {
    return kept.sample.peer == peer && peer_rate < 2 * kept.sample.bytes_per_second;
  };
  if (std::erase_if(reports_, is_explained) > 0) weigh_reports();
}

void LinkMeter::on_beat(TimePoint now) {
  if (!reports_.empty() && now - reports_.back().at > reports_last) reports_.clear();
  weigh_reports();
}

/// Peers that fetch at the same time share the link, so their rates add up.
void LinkMeter::weigh_reports() {
  std::map<SeatId, double> by_peer;
  bool is_costly = false;
  for (const Kept& kept : reports_) {
    by_peer[kept.sample.peer] = std::max(by_peer[kept.sample.peer], kept.sample.bytes_per_second);
    is_costly |= kept.sample.is_costly;
  }
  double total = 0;
  for (const auto& [peer, rate] : by_peer) total += rate;
  // Until a peer has tried, a link that was said or found to be slow is taken to be so both ways.
  if (reports_.empty()) return void(send_rate_ = own_rate_ < slow_link_rate ? std::optional(own_rate_) : std::nullopt);
  if (total > Offer{}.bytes_per_second / rate_factor) return send_rate_.reset();
  if (send_rate_ ? total < *send_rate_ / rate_factor || total > *send_rate_ * rate_factor : is_costly)
    send_rate_ = total;
}

}  // namespace artel
