#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/node/board_links.hpp"
#include "agent/node/clock.hpp"
#include "agent/node/cores.hpp"
#include "agent/node/costly_files.hpp"
#include "agent/node/effect_queue.hpp"
#include "agent/node/file_cache.hpp"
#include "agent/node/link_meter.hpp"
#include "agent/node/owner_limits.hpp"
#include "agent/node/pool_news.hpp"
#include "agent/node/speed_meter.hpp"
#include "lib/base/random.hpp"

namespace artel {

struct AgentConfig {
  std::string name;
  Address address;  // Where the others can dial it.
  std::vector<Address> boards;
  Resources resources;
  double speed = 1;
  double bytes_per_second = Offer{}.bytes_per_second;
  Timing timing;
  OwnerLimits limits;
  /// A subtask fails once so many agents have died while running it. With none, they are weighed against the pool's.
  std::optional<std::uint32_t> blame_after;
  /// Of one search for a better plan: about a second. More finds a little more, and keeps a core from its subtasks.
  std::uint64_t search_steps_max = 100'000'000;
  std::size_t part_bytes = part_bytes_default;
  std::uint64_t seed = 0;  // Differs at each start.
};

/// What the seats of one agent share: the machine, the moment, and the effects of the event in hand.
class Node {
 public:
  explicit Node(AgentConfig agent)
      : config(std::move(agent)),
        random(config.seed),
        speed_meter(config.speed),
        link(config.bytes_per_second),
        cores(config.resources),
        boards(config.boards) {}

  /// For a role that offers other resources than the node's own, and for a node that gains some.
  void offer_instead(Resources resources) { config.resources = cores.resize(std::move(resources)); }

  /// The whole node, but for its cores.
  Offer offer(std::uint32_t count) const;
  /// Those that no seat holds; none while the disk is full or the agent withdraws.
  std::uint32_t unseated_cores() const { return disk_full || withdrawing ? 0 : cores.unseated(); }
  /// The same, or those that could be lent to this task, whose Demand has this grain; less those kept for another.
  std::uint32_t cores_for(TaskId task, std::optional<Duration> grain) const;
  /// The most that any task could have.
  std::uint32_t spare_cores() const { return cores_for(TaskId{}, 0s); }
  /// So much work at speed 1 would not end within the time limit.
  bool is_outlasted_by(std::optional<Duration> work) const;
  /// As in SpeedMeter.
  void ran(Duration work, Duration took, bool is_confirmed);

  bool is_over_budget() const { return config.limits.disk && stored.bytes() > *config.limits.disk; }

  AgentConfig config;
  AgentClock clock{config.timing};
  EffectQueue effects;
  PoolNews pool;
  Random random;
  SpeedMeter speed_meter;
  LinkMeter link;
  Cores cores;
  LoadIndex load_index;
  BoardLinks boards;
  FileCache stored;
  CostlyFiles costly;               // Of tasks that it has left. They may have gone from the store since.
  std::vector<CostlyFile> remains;  // Of failed runs, for their boards.
  bool disk_full = false;
  std::bitset<8> late_beats;               // Of the last few, those that came a whole heartbeat late.
  std::optional<TimePoint> runs_end;       // When its time limit stops what is still running.
  std::optional<std::string> withdrawing;  // Why, as in "was drained".
  bool yields_to_its_owner = false;
  bool is_paused = false;        // Its runs are, while it is withdrawing for its owner.
  std::vector<Digest> outdated;  // Files that a seat has no more use for, and no later task will have.
  std::map<std::string, Duration> remembered_work;  // By command, from earlier tasks.
  std::set<std::string> blacklist;                  // The volunteers that we know to be on it.
};

}  // namespace artel
