#include "agent/community/membership/core_lease.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/steward/stragglers.hpp"
#include "agent/community/tuning.hpp"
#include "lib/base/text.hpp"

namespace artel {

void CoreLease::report_condition() {
  const Offer& offered = replica_.self().offer;
  const std::uint32_t cores = offered.resources.cores;
  if (node_.withdrawing && cores > 0) {
    offer(0, *node_.withdrawing);
    replica_.push_to_all();
  } else if (node_.disk_full && cores > 0) {
    offer(0, "ran out of disk space, or cannot write there");
  } else if (cores > 0 && offered.resources != node_.offer(cores).resources) {
    offer(cores, offered.resources.volunteers ? "has other volunteers" : "has more GPUs");
  } else if (const double speed = node_.speed_meter.speed(); speed != offered.speed) {
    offer(cores, fmt::format("{} to speed {:.2f}", speed < offered.speed ? "slowed" : "sped up", speed));
  } else if (const double rate = node_.link.bytes_per_second(); rate != offered.bytes_per_second) {
    offer(cores, fmt::format("measured its link at {}/s", format_size(static_cast<std::uint64_t>(rate))));
  } else if (is_too_slow_a_steward()) {
    replica_.write(Offered{offered, "is too slow to be the steward", true});
    replica_.push_to_all();
  }
}

void CoreLease::decline_what_outlasts_us() {
  const Offer& offered = replica_.self().offer;
  if (offered.declined != rules_too_long())
    offer(offered.resources.cores, "is too near its time limit for some subtasks");
}

Offer CoreLease::offer_of(std::uint32_t cores) const {
  Offer offer = node_.offer(cores);
  offer.declined = rules_too_long();
  return offer;
}

std::vector<RuleId> CoreLease::rules_too_long() const {
  std::vector<RuleId> rules;
  if (!node_.runs_end) return rules;
  for (const RuleId rule : replica_.view.task().rules.ids()) {
    if (!replica_.view.task().rules[rule].has_checkpoint && node_.is_outlasted_by(replica_.view.estimates().work(rule)))
      rules.push_back(rule);
  }
  return rules;
}

/// All news passes through the steward, and all recovery waits for it.
bool CoreLease::is_too_slow_a_steward() const {
  const std::span<const Member* const> live = replica_.view.roster().live();
  if (!replica_.is_steward() || live.size() < 2 || live[1]->has_stepped_back) return false;
  // Where all are overloaded, each change of steward would only add to that.
  if (live.size() > steps_back_max && live[live.size() - steps_back_max]->has_stepped_back) return false;
  const Offer enough{.speed = live[1]->offer.speed,
                     .bytes_per_second = std::min(live[1]->offer.bytes_per_second, link_enough_for_a_steward)};
  // The steward of a large crowd is late because of the crowd, and so would the next be.
  const bool is_late = node_.late_beats.count() >= late_beats_to_step_back && replica_.beats_per_round() == 1;
  return is_late || is_far_slower(replica_.self().offer, enough);
}

void CoreLease::grow() {
  const std::uint32_t cores = node_.cores.of(replica_.me);
  if (replica_.view.wanted() == nullptr || replica_.clock.beat < grows_from_beat_) return;
  const std::uint32_t spare = std::min(node_.cores_for(replica_.task, replica_.view.wanted()->demand.grain),
                                       node_.config.resources.cores - cores);
  if (spare == 0 || is_settling()) return;
  std::vector<Resources> others;
  for (const Member* member : replica_.view.roster().live()) {
    if (member->seat != replica_.me) others.push_back(member->offer.resources);
  }
  const std::uint32_t useful = useful_beside(std::move(others), cores + spare);
  if (useful <= cores) return;
  // The cores that are wanted for a backup must be another node's.
  if (replica_.view.workload(replica_.me).backlog == 0 && has_a_late_run(replica_.view, replica_.me, replica_.time()))
    return;
  if (grows_from_beat_ > 0) is_called_back_ = true;  // It then stays for as long as it is wanted.
  go_to(useful);
}

void CoreLease::shrink() {
  // In a large crowd each change costs every member something, and is made on old news.
  const bool is_in_a_large_crowd = replica_.beats_per_round() > 1;
  if (!is_in_a_large_crowd || replica_.clock.beat > owned_at_beat_ + beats_to_settle()) give_back(true);
}

std::uint64_t CoreLease::beats_to_settle() const { return rounds_to_settle * (replica_.beats_per_round() - 1); }

bool CoreLease::is_settling() const {
  return shrunk_at_beat_ && replica_.clock.beat < *shrunk_at_beat_ + beats_to_settle();
}

void CoreLease::give_way() {
  if (replica_.view.wanted() != nullptr && replica_.view.wanted()->demand.unhurried) give_back(false);
}

void CoreLease::cede(std::uint32_t cores) {
  const std::uint32_t left = node_.cores.of(replica_.me) - cores;
  offer(left, fmt::format("gave {} core{} to another task", cores, cores == 1 ? "" : "s"));
}

void CoreLease::give_up_if_shut_out() {
  const std::uint32_t beats = node_.cores.beats_shut_out(replica_.me);
  if (beats <= node_.clock.timing.patience || replica_.view.wanted() == nullptr) return;
  const Duration grain = replica_.view.wanted()->demand.grain.value_or(0s);
  if (node_.clock.timing.heartbeat * beats > grains_shut_out_max * grain) offer(0, "is busy with another task");
}

void CoreLease::release_idle_cores() {
  const View& view = replica_.view;
  if (view.workload(replica_.me).owned > 0) owned_at_beat_ = replica_.clock.beat;
  if (is_called_back_ || view.lineage().needed_count() == 0 || view.track_records().has_open_failures()) return;
  const Workload workload = view.workload(replica_.me);
  if (workload.busy_cores >= node_.cores.of(replica_.me) || workload.backlog > 0) return;
  if (!are_cores_better_spent()) return;
  grows_from_beat_ = replica_.clock.beat + beats_to_a_fresh_notice;
  go_to(workload.busy_cores);
}

/// In a sold task, the next one is quoted to have them now. Otherwise a seat that is far slower than another, and has
/// been left little to do, fills a place for which the pool may have somebody better.
bool CoreLease::are_cores_better_spent() const {
  const View& view = replica_.view;
  if (reservations_.is_sold()) return reservations_.is_our_part_begun();
  const std::span<const Member* const> live = view.roster().live();
  const Offer& own = replica_.self().offer;
  return view.plan() != nullptr &&
         little_share * view.workload(replica_.me).owned * live.size() <= view.lineage().needed_count() &&
         std::ranges::any_of(live, [&own](const Member* member) { return is_far_slower(own, member->offer); });
}

void CoreLease::give_back(bool idle) {
  const View& view = replica_.view;
  const std::uint32_t cores = node_.cores.of(replica_.me);
  const Workload workload = view.workload(replica_.me);
  if (view.wanted() == nullptr || workload.busy_cores >= cores) return;

  // A lesser member's idle cores are not counted, or each of two would give way to the other.
  std::vector<Resources> others;
  bool senior = true;
  const double speed = replica_.self().offer.speed;
  for (const Member* member : view.roster().live()) {
    senior = senior && member->seat != replica_.me;
    if (member->seat == replica_.me) continue;
    Resources& other = others.emplace_back(member->offer.resources);
    const bool goes_first = member->offer.speed == speed ? senior : member->offer.speed > speed;
    if (!goes_first) other.cores = idle ? std::min(other.cores, view.workload(member->seat).busy_cores) : 0;
  }
  const std::uint32_t keep = std::max(useful_beside(std::move(others), cores), workload.busy_cores);
  if (keep >= cores) return;
  shrunk_at_beat_ = replica_.clock.beat;
  go_to(keep);
}

bool CoreLease::may_leave() {
  const View& view = replica_.view;
  if (node_.cores.of(replica_.me) > 0 || view.wanted() == nullptr) return false;
  if (view.is_open() && view.holdings().has_ever_held(replica_.me)) return false;         // Any file may yet be read.
  if (!reservations_.is_sold() && replica_.clock.beat <= grows_from_beat_) return false;  // It may yet be called back.
  if (replica_.clock.beat < offered_at_beat_ + replica_.protocol().beats_lingered) return false;
  const Workload workload = view.workload(replica_.me);
  if (workload.owned > 0 || workload.busy_cores > 0) return false;
  // Of members who would all leave at once, the senior stay.
  const std::size_t rank = view.roster().rank_of(replica_.me);
  const auto junior_workers = std::ranges::count_if(view.roster().live().subspan(rank), [&view](const Member* member) {
    return view.workload(member->seat).busy_cores > 0;
  });
  if (rank + static_cast<std::size_t>(junior_workers) < (view.wanted()->demand.spare ? 2 : 1)) return false;

  const std::size_t files = view.task().files.size();
  if (awaited_file_ >= files) awaited_file_ = 0;
  for (std::size_t seen = 0; seen < files; ++seen, awaited_file_ = (awaited_file_ + 1) % files) {
    if (is_awaited(static_cast<FileId>(awaited_file_))) return false;
  }
  return true;
}

void CoreLease::go_to(std::uint32_t cores) {
  const bool is_more = cores > node_.cores.of(replica_.me);
  offer(cores, fmt::format("went {} to {} core{}", is_more ? "up" : "down", cores, cores == 1 ? "" : "s"));
}

void CoreLease::offer(std::uint32_t cores, std::string reason) {
  offered_at_beat_ = replica_.clock.beat;
  node_.cores.seat(replica_.me, cores);
  replica_.write(Offered{offer_of(cores), std::move(reason)});
}

std::uint32_t CoreLease::useful_beside(std::vector<Resources> others, std::uint32_t cores) const {
  return useful_cores(vacancy_in(replica_.view.wanted()->demand, std::move(others)), node_.offer(cores).resources);
}

/// It is not enough that another member holds the file too: that one may be leaving on the same grounds.
bool CoreLease::is_awaited(FileId file) const {
  const View& view = replica_.view;
  const Blob* content = view.lineage().content(file);
  if (content == nullptr || !view.lineage().is_wanted(file)) return false;
  if (!view.holdings().holds(replica_.me, content->digest) || view.holdings().is_parked(content->digest)) return false;
  return view.graph().is_result(file) || view.graph().is_kept(file) ||
         std::ranges::any_of(view.graph().readers(file), [&](SubtaskId reader) {
           if (!view.graph().is_command(reader)) return true;
           const Ownership& ownership = view.claims()[reader];
           return view.lineage().is_needed(reader) &&
                  (ownership.use != ClaimUse::running || !view.roster().is_live(ownership.owner));
         });
}

}  // namespace artel
