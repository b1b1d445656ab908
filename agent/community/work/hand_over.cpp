#include "agent/community/work/hand_over.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/community/tuning.hpp"
#include "lib/graph/strips.hpp"

namespace artel {
namespace {

/// The plan has a place for its next step, and its state would have to follow.
bool is_in_a_planned_strip(const View& view, SubtaskId subtask) {
  bool is_in = false;
  view.graph().for_each_child(subtask, [&](SubtaskId child) {
    is_in =
        is_in || (view.placement(child).seat != SeatId{} && view.graph()[child].rule == view.graph()[subtask].rule &&
                  lead_of(view.graph(), child) == subtask);
  });
  return is_in;
}

}  // namespace

void HandOver::pass_on(std::span<const SubtaskId> subtasks) {
  const View& view = replica_.view;
  std::map<SeatId, std::size_t> given;
  std::map<std::pair<SeatId, Grounds>, std::vector<Grant>> gifts;
  for (const SubtaskId subtask : subtasks) {
    if (!replica_.is_ours_to_start(subtask) || retries_.holds_back(subtask)) continue;
    const SeatId planned = view.placement(subtask).seat;
    // A subtask that came to us in knowledge of this plan came on purpose: the plan must not send it back.
    const bool plan_is_news = view.plan_edition() > view.claims()[subtask].plan;
    // Fetching its inputs twice would cost more than a plan gains. A member that runs dry can still ask for it.
    const bool stays = ready_queue_.is_booked(subtask) && fits(replica_.me, subtask) &&
                       !is_far_slower(replica_.self().offer, view.roster()[planned].offer);
    if (plan_is_news && !stays && planned != replica_.me && fits(planned, subtask)) {
      gifts[{planned, Grounds::planned}].push_back(view.hand_over(subtask));
    } else if (!fits(replica_.me, subtask) ||
               (view.lineage().is_ready(subtask) && retries_.awaits_a_witness(subtask))) {
      const Member* successor = successor_to(subtask, given);
      if (successor == nullptr) {
        stranded_.insert(subtask);
      } else {
        gifts[{successor->seat, Grounds::refused}].push_back(view.hand_over(subtask));
        ++given[successor->seat];
      }
    }
  }
  for (const auto& [to, grants] : gifts) give(to.first, to.second, grants);
  if (gifts.size() > few_members_max && replica_.is_steward()) replica_.push_to_all();
}

/// What can start goes where it will start soonest. The rest stays together, for the next plan to share out.
const Member* HandOver::successor_to(SubtaskId subtask, const std::map<SeatId, std::size_t>& given) const {
  const View& view = replica_.view;
  std::optional<std::pair<double, const Member*>> best;
  for (const Member* member : view.roster().live()) {
    if (member->seat == replica_.me || !fits(member->seat, subtask)) continue;
    // What we could run goes only to one with a clean record, or it might come straight back.
    if (fits(replica_.me, subtask) &&
        view.track_records().of(member->seat, view.track_records().family_of(subtask)).failures > 0)
      continue;
    if (!view.lineage().is_ready(subtask)) return member;
    const Workload workload = view.workload(member->seat);
    const auto gifts = given.find(member->seat);
    const std::size_t ahead = workload.busy_cores + workload.backlog + (gifts == given.end() ? 0 : gifts->second);
    const double turns = static_cast<double>(ahead + 1) / member->offer.power();
    if (!best || turns < best->first) best = {turns, member};
  }
  return best ? best->second : nullptr;
}

std::vector<SubtaskId> HandOver::take_stranded() {
  const std::set<SubtaskId> stranded = std::exchange(stranded_, {});
  return {stranded.begin(), stranded.end()};
}

bool HandOver::has_a_core_without_work() const {
  const StartOrder& order = executor_.start_order();
  if (order.is_held_up()) return executor_.free_cores() > 1 && order.room();
  return executor_.free_cores() > ready_queue_.items().size();
}

void HandOver::ask_if_idle() {
  if (!has_a_core_without_work()) {
    seen_plan_ = replica_.view.plan_edition();
    next_ask_.reset();
    ask_interval_ = 0s;
    return;
  }
  const std::optional<int> sharing = replica_.protocol().members_per_ask_interval;
  const Duration shortest = first_ask_interval * (sharing ? std::ssize(replica_.view.roster().live()) / *sharing : 1);
  // What a new plan gives us is still on its way.
  if (std::exchange(seen_plan_, replica_.view.plan_edition()) != replica_.view.plan_edition())
    next_ask_ = replica_.clock.now + shortest;
  if (next_ask_ && *next_ask_ > replica_.clock.now) return;

  next_ask_.reset();
  const std::optional<SeatId> giver = choose_giver(ready_queue_.has_large_needs());
  if (!giver) return;
  ask(*giver);
  ask_interval_ = std::min(std::max(2 * ask_interval_, shortest), replica_.clock.timing.heartbeat);
  next_ask_ = replica_.clock.now + ask_interval_;
}

void HandOver::ask_ahead() {
  const Wanted* wanted = replica_.view.wanted();
  // Short runs are over before an answer could help.
  if (wanted == nullptr || wanted->demand.grain.value_or(0s) < 4 * replica_.clock.timing.heartbeat) return;
  if (replica_.self().offer.resources.cores <= ready_queue_.items().size() || executor_.start_order().is_held_up())
    return;
  if (const auto giver = choose_giver(true)) ask(*giver);
}

std::optional<SeatId> HandOver::choose_giver(bool even_with_free_cores) {
  if (forming_.is_gathering()) return std::nullopt;
  const bool presumes_starts = replica_.protocol().presumes_starts;
  const bool has_a_turn_coming = presumes_starts && replica_.view.workload(replica_.me).owned > 0;
  const std::uint32_t overlooked = has_a_turn_coming ? 1 : 0;
  std::vector<SeatId> backlogged;
  const Roster& roster = replica_.view.roster();
  for (const SeatId seat : replica_.view.backlogged()) {
    const Workload workload = replica_.view.workload(seat);
    // In a crowd, nearly every member seems to have one subtask waiting, and has begun it.
    if (seat == replica_.me || workload.backlog <= (even_with_free_cores && presumes_starts ? 1U : 0U)) continue;
    const Member& member = roster[seat];
    const bool has_too_much = workload.busy_cores + workload.backlog > member.offer.resources.cores + overlooked;
    if (member.is_live() && (even_with_free_cores || has_too_much)) backlogged.push_back(seat);
  }
  if (backlogged.empty()) return std::nullopt;
  std::ranges::sort(backlogged, {}, [&roster](SeatId seat) { return roster.rank_of(seat); });
  // Each member keeps to a few givers, so that a crowd needs few connections.
  const auto is_a_stranger = [this](SeatId seat) { return !givers_.contains(seat); };
  if (givers_.size() >= givers_max && !std::ranges::all_of(backlogged, is_a_stranger))
    std::erase_if(backlogged, is_a_stranger);
  const std::size_t choice = roster.rank_of(replica_.me) + random_.below(std::min(backlogged.size(), givers_max));
  return backlogged[choice % backlogged.size()];
}

void HandOver::ask(SeatId giver) {
  if (replica_.protocol().keeps_to_the_tree) givers_.insert(giver);
  Ask request{replica_.task, replica_.me, giver, wait_for_a_core(), replica_.journals.count(giver)};
  if (executor_.start_order().is_held_up()) request.room = executor_.start_order().room();
  peers_.send(giver, std::move(request));
}

void HandOver::on_ask(const Ask& request) {
  const SeatId asker = request.from;
  if (request.read < work_given_at_.of(asker)) return;  // Our last gift has crossed it.
  const Member& member = replica_.view.roster()[asker];
  const std::size_t about_to_start = executor_.is_paused() || executor_.start_order().is_held_up()
                                         ? 0
                                         : std::min(executor_.free_cores(), cores_.free());
  std::size_t position = ready_queue_.items().size();
  if (!member.is_live() || member.offer.resources.cores == 0 || position <= about_to_start) return;

  // Until the first plan, all who join will ask us.
  const std::size_t takers =
      replica_.view.plan() == nullptr ? std::max<std::size_t>(forming_.members_expected(), 2) : 2;
  const double share =
      member.offer.power() / (member.offer.power() + (static_cast<double>(takers - 1) * replica_.self().offer.power()));
  const auto most = static_cast<std::size_t>(std::ceil(share * static_cast<double>(position - about_to_start)));
  std::vector<Grant> grants;
  std::size_t refused = 0;
  // The last in line would wait longest here.
  for (auto item = ready_queue_.items().rbegin(); position > about_to_start; ++item) {
    const SubtaskId subtask = item->second.subtask;
    const Resources& needs = replica_.view.needs(subtask);
    const bool has_room =
        request.room ? satisfies(*request.room, needs) : could_start_on(member, needs, request.free_in);
    --position;
    if (has_room && ends_sooner_on(member, request.free_in, subtask, position - about_to_start)) {
      grants.push_back(replica_.view.hand_over(subtask));
    } else {
      ++refused;
    }
    if (grants.size() == most || refused == candidates_refused_max) break;
  }
  give(asker, Grounds::asked, grants);
}

bool HandOver::could_start_on(const Member& asker, const Resources& needs, Duration free_in) const {
  if (needs.cores == 1 || free_in > 0s) return true;
  return replica_.view.workload(asker.seat).busy_cores + needs.cores <= asker.offer.resources.cores;
}

void HandOver::give(SeatId to, Grounds grounds, std::span<const Grant> grants) {
  replica_.grant(to, grounds, grants);
  if (replica_.has_ready_among(grants)) work_given_at_[to] = replica_.journals.count(replica_.me);
}

bool HandOver::ends_sooner_on(const Member& asker, Duration free_in, SubtaskId subtask, std::size_t position) const {
  const View& view = replica_.view;
  if (reservations_.keeps_from(asker.agent, subtask)) return false;
  const std::vector<OpenRun> runs = view.claims().open_runs(subtask);
  if (!fits(asker.seat, subtask) || std::ranges::find(runs, asker.seat, &OpenRun::seat) != runs.end()) return false;
  std::uint64_t lacking_there = 0;
  std::uint64_t lacking_here = 0;
  for (const FileId input : view.graph()[subtask].inputs) {
    if (view.lineage().is_absent(input)) continue;
    const Blob& content = *view.lineage().content(input);
    if (!view.holdings().holds(asker.seat, content.digest)) lacking_there += content.size;
    if (!stored_.contains(content.digest) && !ready_queue_.is_booked(subtask)) lacking_here += content.size;
  }
  std::uint64_t results = 0;
  for (const FileId output : view.graph()[subtask].outputs) {
    // Behind a slow link, what others are to read weighs as much as a result.
    const bool must_leave =
        has_slow_link(asker.offer) && std::ranges::any_of(view.graph().readers(output), [&](SubtaskId reader) {
          return view.claims()[reader].owner != asker.seat;
        });
    if (view.graph().is_result(output) || must_leave) results += view.estimates().bytes_of(view.graph(), output);
  }

  // With no estimate, the runs in hand are the only sign of how long a turn takes, and a sign that keeps growing.
  const Offer& ours = replica_.self().offer;
  const Duration work = view.estimates().work(subtask).value_or(0s);
  const Duration turn = std::max(ours.time_for(work), executor_.longest_run_so_far());
  const std::uint32_t slots = slots_for(view.needs(subtask), ours.resources);
  const auto turns = static_cast<std::int64_t>(position / std::max(slots, 1U));
  const Duration wait_here = executor_.start_order().is_held_up() ? turn / 2 : wait_for_a_core();
  const auto cost = [&](const Offer& offer, Duration wait, std::uint64_t lacking) {
    const Duration moving = transfer_time(lacking, ours, offer) - hop_latency;
    return std::max(moving, wait) + (moving / 2) + offer.time_for(work) + transfer_time(results, offer, offer);
  };
  // These times are rough, and a subtask that goes to and fro has its inputs fetched on both sides.
  Duration clear_gain = hop_latency + (lacking_there > 0 ? turn / 8 : 0s);
  if (is_in_a_planned_strip(view, subtask)) clear_gain += asker.offer.time_for(work);
  return clear_gain + cost(asker.offer, free_in, lacking_there) < cost(ours, wait_here + (turn * turns), lacking_here);
}

}  // namespace artel
