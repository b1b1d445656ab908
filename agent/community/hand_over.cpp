#include "agent/community/hand_over.hpp"

#include <algorithm>
#include <cmath>

namespace artel {
namespace {

/// Doubles with each ask that brings nothing, up to a heartbeat.
constexpr Duration first_ask_interval = 5ms;
constexpr std::size_t givers_max = 8;
constexpr std::size_t candidates_refused_max = 64;

}  // namespace

void HandOver::pass_on(std::span<const SubtaskId> subtasks) {
  const View& view = replica_.view;
  const std::span<const Member* const> live = view.roster().live();
  std::map<std::pair<SeatId, Grounds>, std::vector<Grant>> gifts;
  for (const SubtaskId subtask : subtasks) {
    if (!replica_.is_ours_to_start(subtask)) continue;
    const SeatId planned = view.placement(subtask).seat;
    // A subtask that came to us in knowledge of this plan came on purpose: the plan must not send it back.
    const bool plan_is_news = view.plan_edition() > view.claims()[subtask].plan;
    // Fetching its inputs twice would cost more than a plan gains. A member that runs dry can still ask for it.
    const bool stays = agenda_.is_booked(subtask) && fits(replica_.me, subtask);
    if (plan_is_news && !stays && planned != replica_.me && fits(planned, subtask)) {
      gifts[{planned, Grounds::planned}].push_back(view.hand_over(subtask));
    } else if (!fits(replica_.me, subtask)) {
      const auto able = std::ranges::find_if(live, [&](const Member* member) { return fits(member->seat, subtask); });
      if (able == live.end()) {
        stranded_.insert(subtask);
      } else {
        gifts[{(*able)->seat, Grounds::refused}].push_back(view.hand_over(subtask));
      }
    }
  }
  for (const auto& [to, grants] : gifts) replica_.grant(to.first, to.second, grants);
}

std::vector<SubtaskId> HandOver::take_stranded() {
  const std::set<SubtaskId> stranded = std::exchange(stranded_, {});
  return {stranded.begin(), stranded.end()};
}

void HandOver::ask_if_idle() {
  Node& node = replica_.node;
  if (workbench_.free_cores() <= agenda_.items().size()) {
    next_ask_.reset();
    ask_interval_ = 0s;
    return;
  }
  if (next_ask_ && *next_ask_ > node.now) return;

  std::vector<SeatId> backlogged;
  for (const Member* member : replica_.view.roster().live()) {
    const Workload workload = replica_.view.workload(member->seat);
    const bool overloaded =
        workload.backlog > 0 && workload.busy_cores + workload.backlog > member->offer.resources.cores;
    if (overloaded && member->seat != replica_.me) backlogged.push_back(member->seat);
  }
  next_ask_.reset();
  if (backlogged.empty()) return;
  // Each member keeps to a few givers, so that a crowd needs few connections.
  const std::size_t choice =
      replica_.view.roster().rank_of(replica_.me) + node.random.below(std::min(backlogged.size(), givers_max));
  const SeatId giver = backlogged[choice % backlogged.size()];
  replica_.send(giver, Ask{replica_.task, replica_.me, giver});
  const Roster& roster = replica_.view.roster();
  const Duration shortest = first_ask_interval * (roster.is_crowded() ? std::ssize(roster.live()) / 4 : 1);
  ask_interval_ = std::min(std::max(2 * ask_interval_, shortest), node.config.timing.heartbeat);
  next_ask_ = node.now + ask_interval_;
}

void HandOver::on_ask(SeatId asker) {
  const Member& member = replica_.view.roster()[asker];
  const std::size_t about_to_start = workbench_.free_cores();
  std::size_t position = agenda_.items().size();
  if (!member.is_live() || member.offer.resources.cores == 0 || position <= about_to_start) return;

  const double share = member.offer.power() / (member.offer.power() + replica_.self().offer.power());
  const auto most = static_cast<std::size_t>(std::ceil(share * static_cast<double>(position - about_to_start)));
  std::vector<Grant> grants;
  std::size_t refused = 0;
  // The last in line would wait longest here.
  for (auto item = agenda_.items().rbegin(); position > about_to_start; ++item) {
    const SubtaskId subtask = item->second.subtask;
    if (ends_sooner_on(member, subtask, --position - about_to_start)) {
      grants.push_back(replica_.view.hand_over(subtask));
    } else {
      ++refused;
    }
    if (grants.size() == most || refused == candidates_refused_max) break;
  }
  replica_.grant(asker, Grounds::asked, grants);
}

bool HandOver::ends_sooner_on(const Member& asker, SubtaskId subtask, std::size_t position) const {
  const View& view = replica_.view;
  const std::vector<OpenRun> runs = view.claims().open_runs(subtask);
  if (!fits(asker.seat, subtask) || std::ranges::find(runs, asker.seat, &OpenRun::seat) != runs.end()) return false;
  std::uint64_t bytes_to_move = 0;
  for (const FileId input : view.graph()[subtask].inputs) {
    const Blob& content = *view.lineage().content(input);
    const bool only_here = (replica_.node.stored.contains(content.digest) || agenda_.is_booked(subtask)) &&
                           !view.holdings().holds(asker.seat, content.digest);
    if (only_here) bytes_to_move += content.size;
  }

  // With no estimate, the runs in hand are the only sign of how long a turn takes, and a sign that keeps growing.
  const Offer& ours = replica_.self().offer;
  const Duration work = view.estimates().work(view.graph()[subtask].rule).value_or(0s);
  const Duration turn = std::max(ours.time_for(work), workbench_.longest_run_so_far());
  const auto turns = static_cast<std::int64_t>(position / std::max(ours.resources.cores, 1U));
  const Duration wait = (turn * turns) + (turn / 2);
  const Duration moving =
      hop_latency + (transfer_price * (transfer_time(bytes_to_move, ours, asker.offer) - hop_latency));
  return moving + asker.offer.time_for(work) < wait + ours.time_for(work);
}

}  // namespace artel
