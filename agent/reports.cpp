#include "agent/reports.hpp"
#include "lib/base/release.hpp"

#include <algorithm>

namespace artel {

Reports::Reports(Node& node, const Engagements& engagements, const HostedRoles& roles)
    : node_(node), engagements_(engagements), roles_(roles), last_{.instance = node.random.next()} {}

void Reports::on_beat() {
  std::uint32_t interval = idle_beats_between_reports;
  for (const auto& [task, engagement] : engagements_.all())
    interval = std::min(interval, engagement->member() != nullptr ? engagement->member()->beats_per_round() : 1);
  is_due_ |= node_.clock.beat % interval == 0;
}

std::uint32_t Reports::beats_before_next() const {
  return idle_beats_between_reports - 1 - static_cast<std::uint32_t>(node_.clock.beat % idle_beats_between_reports);
}

void Reports::advance(Mode mode, const std::optional<CoreTransfer>& transfer) {
  std::vector<SeatReport> seats;
  std::uint32_t free_cores = node_.unseated_cores();
  for (const auto& [task, engagement] : engagements_.all()) {
    if (const auto report = engagement->report()) seats.push_back(*report);
    mode = std::max(mode, engagement->mode());
    if (engagement->is_applying() && !node_.cores.are_shared()) free_cores += node_.cores.of(engagement->id());
  }
  // Going to and from execute is too frequent to be worth a message of its own.
  const bool changed = seats != last_.seats || transfer != last_.transfer || free_cores != last_.agent.free_cores ||
                       node_.disk_full != last_.agent.disk_full ||
                       std::min(mode, Mode::choose_subtask) != std::min(last_mode_, Mode::choose_subtask);
  if (!std::exchange(is_due_, false) && !changed) return;

  const AgentConfig& config = node_.config;
  last_mode_ = mode;
  ++last_.sequence;
  node_.load_index.set(Metric::queue, 1 - (static_cast<double>(free_cores) / std::max(config.resources.cores, 1U)));
  last_.agent = {.name = config.name,
                 .address = config.address,
                 .resources = config.resources,
                 .speed = node_.speed_meter.speed(),
                 .mode = mode,
                 .free_cores = free_cores,
                 .load = node_.load_index.load(),
                 .disk_full = node_.disk_full,
                 .link = node_.link.bytes_per_second(),
                 .yields_to_its_owner = node_.yields_to_its_owner,
                 .release = own_release(),
                 .disk_used = node_.stored.bytes(),
                 .disk_budget = config.limits.disk.value_or(0),
                 .withdrawing = node_.withdrawing.value_or("")};
  std::erase_if(node_.boards.full_until, [this](const auto& task) { return task.second <= node_.clock.beat; });
  for (const auto& [task, until] : node_.boards.full_until) last_.agent.board_full_for.push_back(task);
  for (const auto& role : roles_) role->describe(last_.agent);
  if (node_.withdrawing) last_.agent.resources.cores = 0;
  last_.seats = std::move(seats);
  for (SeatReport& report : last_.seats) report.activity = engagements_.find(report.task)->activity();
  last_.transfer = transfer;
  for (const Address& board : config.boards) send_to(board);
}

void Reports::send_to(const Address& board) {
  Presence presence = last_;
  std::erase_if(presence.seats, [&](const SeatReport& report) {
    const Engagement* engagement = engagements_.find(report.task);
    return report.applying && (engagement == nullptr || engagement->board() != board);
  });
  node_.effects.send(board, std::move(presence));
  node_.boards.on_asked(board);
}

}  // namespace artel
