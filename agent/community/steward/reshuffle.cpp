#include "agent/community/steward/reshuffle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/community/steward/plan_builder.hpp"
#include "agent/community/tuning.hpp"
#include "lib/base/text.hpp"
#include "lib/journal/forecast.hpp"

namespace artel {
namespace {

constexpr std::size_t reasons_named_max = 4;
constexpr std::string_view has_grown = "the graph has grown";
constexpr std::string_view next_rounds = "the loop goes on";

/// Joins that come this close together share a plan. Plans for many members or subtasks cost more, and wait longer.
Duration gathering_time(const Replica& replica, const Forming& forming) {
  const Protocol& protocol = forming.protocol_expected();
  const Duration each = replica.view.plan() == nullptr ? protocol.first_gathering : protocol.later_gathering;
  return 3ms + (each * forming.members_expected()) + (1us * replica.view.graph().size());
}

bool is_worker(const Member& member) { return member.is_live() && member.offer.resources.cores > 0; }

/// Nobody else will join.
bool is_full(const View& view, const PoolNews& pool) {
  if (view.roster().live().size() == pool.size) return true;
  std::uint64_t cores = 0;
  for (const Member* member : view.roster().live()) cores += member->offer.resources.cores;
  return view.wanted() != nullptr && cores >= view.wanted()->demand.cores;
}

bool has_work_planned(const View& view, SeatId seat) {
  if (view.plan() == nullptr || view.workload(seat).owned > 0) return true;
  const auto lane = std::ranges::find(view.plan()->lanes, seat, &Lane::seat);
  return lane != view.plan()->lanes.end() && std::ranges::any_of(lane->subtasks, [&view](SubtaskKey key) {
           const std::optional<SubtaskId> subtask = view.graph().find(key);
           return subtask && view.lineage().is_needed(*subtask) && view.claims()[*subtask].use == ClaimUse::fresh;
         });
}

std::set<SeatId> excluded_members(const View& view) {
  std::set<SeatId> seats;
  for (const Member* member : view.roster().live()) {
    if (view.track_records().is_excluded_anywhere(member->seat)) seats.insert(member->seat);
  }
  return seats;
}

bool are_alike(const Offer& one, const Offer& other) {
  return one.resources.cores == other.resources.cores && one.speed == other.speed &&
         one.bytes_per_second == other.bytes_per_second && one.declined == other.declined;
}

bool has_slowed(const Offer& now, const Offer& before) {
  return 2 * now.speed < before.speed || (has_slow_link(now) && !has_slow_link(before));
}

std::string what_became_of(const Member& member) {
  switch (member.standing.liveness) {
    case Liveness::lost:
      return fmt::format("{} was lost ({})", member.agent, member.standing.reason);
    case Liveness::left:
      return fmt::format("{} left", member.agent);
    case Liveness::alive:
      break;
  }
  if (!member.offer_reason.empty()) return fmt::format("{} {}", member.agent, member.offer_reason);
  return fmt::format("{} {}", member.agent, member.standing.incarnation == 0 ? "joined" : "returned");
}

}  // namespace

void Reshuffle::advance(std::span<const SubtaskId> orphans) {
  const TimePoint now = replica_.clock.now;
  const std::uint64_t roster = replica_.view.roster().revision() + replica_.view.exclusions().revision();
  const bool roster_changed = std::exchange(considered_roster_, roster) != roster;
  const bool due = due_ && *due_ <= now;
  if (orphans.empty() && plan_is_running_out()) return plan({"the plan was running out"}, true, {});
  // Another member's plan may have been written before it knew what we know.
  const bool plan_changed = basis_edition_ != replica_.view.plan_edition();
  if (orphans.empty() && !roster_changed && !plan_changed && !due) return;

  Changes changes = changes_since_plan();
  if (!orphans.empty()) {
    plan(changes.loss ? std::move(changes) : Changes{why_orphaned(orphans.front()), false, true}, true, orphans);
  } else if (changes.reason.empty()) {
    due_.reset();
  } else if (changes.loss || due || (replica_.view.plan() == nullptr && is_full(replica_.view, pool_))) {
    plan(changes, changes.loss, {});
  } else {
    if (!due_) due_at_the_latest_ = now + (gatherings_max * gathering_time(replica_, forming_));
    due_ = std::min(now + gathering_time(replica_, forming_), due_at_the_latest_);
  }
}

void Reshuffle::plan_for_new_subtasks() {
  plan({std::string(replica_.view.task().loops.empty() ? has_grown : next_rounds)}, false, {});
}

void Reshuffle::stand_down() {
  due_.reset();
  considered_roster_ = 0;
}

void Reshuffle::check_deadline() {
  const std::optional<Duration>& deadline = replica_.view.task().deadline;
  const std::optional<Duration> left = deadline ? time_to_finish(replica_.view, replica_.time()) : std::nullopt;
  if (!left) return;
  const Duration forecast = replica_.time() + *left;
  if (!std::exchange(past_deadline_, forecast > *deadline) && past_deadline_) {
    plan({fmt::format("the forecast, {}, is past the deadline", format_duration(forecast))}, false, {});
  }
}

void Reshuffle::check_estimates() {
  const View& view = replica_.view;
  const auto is_left_out = [&view](const Member* member) {
    return is_worker(*member) && view.workload(member->seat).owned == 0;
  };
  if (view.estimates().underestimates() > underestimates_ && std::ranges::any_of(view.roster().live(), is_left_out))
    plan({"subtasks take longer than was planned"}, false, {});
}

Reshuffle::Changes Reshuffle::changes_since_plan() {
  const View& view = replica_.view;
  if (std::exchange(basis_edition_, view.plan_edition()) != view.plan_edition()) {
    basis_.clear();
    if (view.plan() == nullptr) {
      basis_[view.founder()] = view.roster()[view.founder()].offer;
    } else {
      for (const Lane& lane : view.plan()->lanes) basis_[lane.seat] = lane.offer;
    }
  }

  std::vector<std::string> reasons;
  const std::set<SeatId> excluded = excluded_members(view);
  for (const Member* member : view.roster().live()) {
    const bool is_excluded = excluded.contains(member->seat);
    if (is_excluded != excluded_.contains(member->seat))
      reasons.push_back(fmt::format("{} {}", member->agent, is_excluded ? "keeps failing" : "is tried again"));
    if (const LackedPaths& lacked = view.lacked_paths(); lacked.has_changed_since(member->seat, lacked_revision_))
      reasons.push_back(fmt::format("{} has {} the absolute inputs", member->agent,
                                    lacked.lacks_any(member->seat) ? "not all of" : "all"));
  }
  bool loss = false;
  bool fault = !std::ranges::includes(excluded_, excluded);
  for (const auto& [seat, member] : view.roster().all()) {
    const auto planned = basis_.find(seat);
    if (planned == basis_.end() ? !is_worker(member) : is_worker(member) && are_alike(planned->second, member.offer)) {
      continue;
    }
    const bool lost = member.standing.liveness == Liveness::lost;
    // Towards the end they give up their cores one after the other, and that changes nothing for the rest.
    if (!lost && !is_worker(member) && !has_work_planned(view, seat)) continue;
    reasons.insert(lost ? reasons.begin() : reasons.end(), what_became_of(member));
    loss |= lost;
    fault |= lost || (planned != basis_.end() && has_slowed(member.offer, planned->second));
  }
  if (reasons.size() > reasons_named_max) {
    reasons[reasons_named_max - 1] = fmt::format("and {} more changes", reasons.size() - reasons_named_max + 1);
    reasons.resize(reasons_named_max);
  }
  return {fmt::format("{}", fmt::join(reasons, ", ")), loss, fault};
}

std::string Reshuffle::why_orphaned(SubtaskId orphan) const {
  const View& view = replica_.view;
  const std::string name = name_of(view.task(), orphan);
  if (const SignedReceipt made = view.lineage().standing(orphan)) {
    const auto is_slow = [](const Member* member) { return has_slow_link(member->offer); };
    const bool may_be_withheld =
        view.roster().is_live(made.author) && std::ranges::any_of(view.roster().live(), is_slow);
    return fmt::format("no copy {} of what {} made", may_be_withheld ? "is in quick reach" : "is left", name);
  }
  const Ownership& ownership = view.claims()[orphan];
  // What is new is the founder's, however long ago that has gone.
  if (!view.task().loops.empty() && ownership.claim == Claim{view.founder()} && !basis_.contains(ownership.owner))
    return std::string(next_rounds);
  const Member& owner = view.roster()[ownership.owner];
  return owner.is_live() ? fmt::format("{} must run again", name) : what_became_of(owner);
}

bool Reshuffle::plan_is_running_out() const {
  const Planned* plan = replica_.view.plan();
  if (plan == nullptr || plan->left_out == 0) return false;
  std::size_t planned = 0;
  for (const Lane& lane : plan->lanes) planned += lane.subtasks.size();
  const std::size_t needed = replica_.view.lineage().needed_count();
  return needed > 0 && needed <= plan->left_out + (planned / 4);
}

void Reshuffle::plan(Changes changes, bool even_if_nothing_moves, std::span<const SubtaskId> orphans) {
  due_.reset();
  if (replica_.view.lineage().needed_count() == 0) return;
  const View& view = replica_.view;
  excluded_ = excluded_members(view);
  lacked_revision_ = view.lacked_paths().revision();
  underestimates_ = view.estimates().underestimates();
  const auto was_lost = [&view](const auto& worker) {
    return view.roster()[worker.first].standing.liveness == Liveness::lost;
  };
  const auto is_new = [this](const Member* member) { return is_worker(*member) && !basis_.contains(member->seat); };
  Planned planned =
      build_plan(replica_, reservations_,
                 std::ranges::any_of(basis_, was_lost) && std::ranges::none_of(view.roster().live(), is_new));
  planned.is_routine = changes.reason == next_rounds || (changes.reason == has_grown && view.task().is_open());
  planned.is_for_a_fault = changes.fault;
  planned.reason = std::move(changes.reason);
  basis_.clear();
  for (const Lane& lane : planned.lanes) basis_[lane.seat] = lane.offer;
  if (planned.moves.empty() && !even_if_nothing_moves) return;

  publish(replica_, effects_, std::move(planned));
  seize(orphans);
}

void Reshuffle::seize(std::span<const SubtaskId> orphans) {
  std::map<SeatId, std::vector<Grant>> by_owner;
  for (const SubtaskId orphan : orphans) {
    const SeatId planned = replica_.view.placement(orphan).seat;
    by_owner[planned == SeatId{} ? replica_.me : planned].push_back(replica_.view.seize(orphan, replica_.me));
  }
  for (const auto& [owner, grants] : by_owner) replica_.grant(owner, Grounds::seized, grants);
}

}  // namespace artel
