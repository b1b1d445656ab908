#include "agent/node/link_meter.hpp"

#include <algorithm>
#include <utility>

#include "agent/node/tuning.hpp"
#include "lib/plan/offer.hpp"

namespace artel {
namespace {

bool is_slow(const LinkSample& sample) { return sample.is_costly && sample.bytes_per_second < slow_link_rate; }

}  // namespace

/// A full link drops packets, so one of its transfers may go far below its rate.
bool LinkSample::is_explained_by(double rate) const {
  return rate < (rate < slow_link_rate ? 16 : 2) * bytes_per_second;
}

void TransferClock::begin(TransferId transfer, NodeKey peer, std::uint64_t size, TimePoint now) {
  share_link_until(now);
  transfers_[transfer] = {peer, size, now};
}

void TransferClock::note(TransferId transfer, std::uint64_t bytes_moved) {
  if (const auto found = transfers_.find(transfer); found != transfers_.end()) found->second.bytes = bytes_moved;
}

std::optional<LinkSample> TransferClock::sample(TransferId transfer, TimePoint now) {
  share_link_until(now);
  const auto found = transfers_.find(transfer);
  if (found == transfers_.end() || found->second.alone <= 0s) return std::nullopt;
  Timed& timed = found->second;
  const bool is_whole = timed.bytes >= timed.size;
  // Those with one peer take turns on its connection, so one that is under way says little by itself.
  double bytes = 0;
  Duration alone{};
  for (const auto& [id, other] : transfers_) {
    if (is_whole ? id != transfer : other.peer != timed.peer) continue;
    bytes += static_cast<double>(other.bytes);
    alone += other.alone;
  }
  const LinkSample sample{timed.peer, std::max(bytes / to_seconds(alone), 1e3),
                          now - timed.began >= LinkSample::telling_time};
  timed.was_slow |= is_slow(sample);
  return timed.was_slow || (is_whole && timed.size >= LinkSample::telling_bytes) ? std::optional(sample) : std::nullopt;
}

void TransferClock::end(TransferId transfer, TimePoint now) {
  share_link_until(now);
  transfers_.erase(transfer);
}

void TransferClock::share_link_until(TimePoint now) {
  const Duration passed = now - std::exchange(shared_until_, now);
  for (auto& [transfer, timed] : transfers_) timed.alone += passed / std::ssize(transfers_);
}

/// A transfer goes at the pace of the slower link, so ours is as fast as the best of them, and slow ones with a single
/// peer say little about which side is to blame.
void LinkMeter::measured(TransferId transfer, const LinkSample& sample, double peer_rate, TimePoint now) {
  if (disputed_ && sample.bytes_per_second > rate_factor * disputed_->sample.bytes_per_second) disputed_.reset();
  if (sample.bytes_per_second < own_rate_ && sample.is_explained_by(peer_rate)) return;
  std::erase_if(own_, [&](const Kept& kept) {
    const bool is_outdated = sample.is_costly && !kept.sample.is_costly && now - kept.at > fast_transfer_counts_for;
    return kept.transfer == transfer || is_outdated;
  });
  own_.push_back({sample, now, transfer});
  if (own_.size() > transfers_weighed) own_.pop_front();

  const bool has_one_peer =
      std::ranges::all_of(own_, [&sample](const Kept& kept) { return kept.sample.peer == sample.peer; });
  // With one member, it is for that one to take the blame or dispute it.
  if (has_one_peer && is_slow(sample) && sample.peer != NodeKey{}) return;
  if (own_.size() < (sample.is_costly ? 2U : 3U) + (has_one_peer ? 2 : 0)) return;
  double best = 0;
  for (const Kept& kept : own_) best = std::max(best, kept.sample.bytes_per_second);
  // Busy peers can make a link look slower than it is, but nothing makes it look faster.
  const double rise = own_rate_ < Offer{}.bytes_per_second ? slow_rate_factor : rate_factor;
  if (best < own_rate_ / rate_factor || best > own_rate_ * rise) own_rate_ = best;
}

void LinkMeter::was_told(const LinkSample& sample, TimePoint now) {
  while (!reports_.empty() &&
         (reports_.size() == reports_weighed || now - reports_.front().at > fast_transfer_counts_for))
    reports_.pop_front();
  reports_.push_back({sample, now});
}

bool LinkMeter::disputes(const LinkSample& sample) const {
  bool is_vouched_for = false;
  for (const Kept& kept : reports_) {
    if (kept.sample.peer == sample.peer) continue;
    is_vouched_for = is_far_slower_link(sample.bytes_per_second, kept.sample.bytes_per_second) ||
                     (is_vouched_for && !is_slow(kept.sample));
  }
  return is_slow(sample) && is_vouched_for && !send_rate_;
}

void LinkMeter::was_disputed(NodeKey peer, TimePoint now) {
  const auto latest =
      std::ranges::find(own_.rbegin(), own_.rend(), peer, [](const Kept& kept) { return kept.sample.peer; });
  if (disputed_ || latest == own_.rend() || !is_slow(latest->sample)) return;
  const bool is_vouched_for = std::ranges::any_of(own_, [&](const Kept& kept) {
    return is_far_slower_link(latest->sample.bytes_per_second, kept.sample.bytes_per_second);
  });
  if (!is_vouched_for) disputed_ = {latest->sample, now};
}

void LinkMeter::clear_blame(NodeKey peer, double peer_rate) {
  const auto is_explained = [&](const Kept& kept) {
    return kept.sample.peer == peer && kept.sample.is_explained_by(peer_rate);
  };
  if (disputed_ && is_explained(*disputed_)) disputed_.reset();
  if (std::erase_if(reports_, is_explained) > 0) weigh_reports();
}

void LinkMeter::on_beat(TimePoint now) {
  if (!reports_.empty() && now - reports_.back().at > reports_last) reports_.clear();
  if (disputed_ && now - disputed_->at > reports_last) disputed_.reset();
  weigh_reports();
}

/// Peers that fetch at the same time share the link, so their rates add up.
void LinkMeter::weigh_reports() {
  std::map<NodeKey, double> by_peer;
  bool is_costly = false;
  for (const Kept& kept : reports_) {
    by_peer[kept.sample.peer] = std::max(by_peer[kept.sample.peer], kept.sample.bytes_per_second);
    is_costly |= kept.sample.is_costly;
  }
  double total = 0;
  for (const auto& [peer, rate] : by_peer) total += rate;
  // Until a peer has tried, a link that was said or found to be slow is taken to be so both ways.
  if (reports_.empty())
    return void(send_rate_ = fetch_rate() < slow_link_rate ? std::optional(fetch_rate()) : std::nullopt);
  if (total > Offer{}.bytes_per_second / rate_factor) return send_rate_.reset();
  // The first reports run high, and what is made again depends on the true rate.
  const double fall = total < slow_link_rate ? slow_rate_factor : rate_factor;
  if (send_rate_ ? total < *send_rate_ / fall || total > *send_rate_ * rate_factor : is_costly) send_rate_ = total;
}

}  // namespace artel
