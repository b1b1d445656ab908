#include "sim/soak/faults.hpp"

#include <algorithm>
#include <array>

namespace artel::sim {
namespace {

/// Each fault ends by itself, after anything from a moment to several times the pool's patience.
class FaultInjector {
 public:
  explicit FaultInjector(Cluster& cluster) : cluster_(cluster), world_(cluster.world), random_(world_.random) {}

  void crash_agent() { crash(any_agent()); }

  void crash_all_agents() {
    for (AgentMachine& agent : cluster_.agents) crash(agent);
  }

  /// Or has it yield to its owner. One that was shut down comes back with other limits.
  void shut_down_agent() {
    AgentMachine& agent = any_agent();
    if (random_.chance(0.3)) {
      agent.see_owner(true);
      return in_a_while([&agent] { agent.see_owner(false); });
    }
    agent.limits.grace = from_seconds(2 * random_.fraction());
    agent.limits.park_time = from_seconds(2 * random_.fraction());
    if (random_.chance(0.5)) agent.limits.disk = random_.below(100'000);
    agent.shut_down();
    in_a_while([&agent] { agent.start(); });
  }

  void crash_board() {
    BoardMachine& board = any_board();
    board.crash(random_.chance(0.5));
    board.clock.offset += from_seconds((random_.fraction() - 0.5) * 100);
    in_a_while([&board] { board.start(); });
  }

  /// Nothing is promised of a task, or of an input, that is safe on this board alone.
  void destroy_board() {
    BoardMachine& victim = any_board();
    const auto outlives_it = [&](const auto& task) {
      return std::ranges::any_of(cluster_.boards, [&](const BoardMachine& board) {
        const auto is_safe = [&](const File& file) {
          return !file.shipped || !victim.disk.files.contains(file.shipped->digest) ||
                 board.has_synced(file.shipped->digest);
        };
        return &board != &victim && !board.is_destroyed() && board.record(task.first) != nullptr &&
               std::ranges::all_of(task.second.workload.task.files, is_safe);
      });
    };
    if (std::ranges::all_of(world_.ledgers, outlives_it)) victim.destroy();
  }

  void pause() {
    Machine& machine = any_machine();
    if (!machine.is_up()) return;
    world_.trace.note(world_.events.now(), machine.name, "is paused");
    machine.pause();
    in_a_while([&machine] { machine.resume(); });
  }

  void partition() {
    std::array<std::vector<Machine*>, 2> sides;
    for (BoardMachine& board : cluster_.boards) sides[random_.below(2)].push_back(&board);
    for (AgentMachine& agent : cluster_.agents) sides[random_.below(2)].push_back(&agent);
    std::vector<std::pair<Machine*, Machine*>> links;
    const bool one_way = random_.chance(0.3);
    for (Machine* one : sides[0]) {
      world_.trace.note(world_.events.now(), one->name, one_way ? "is cut off, one way" : "is cut off");
      for (Machine* other : sides[1]) {
        links.emplace_back(one, other);
        if (!one_way) links.emplace_back(other, one);
      }
    }
    cut(links);
  }

  void cut_one_link() {
    Machine* const from = &any_machine();
    cut({{from, &any_machine()}});
  }

  void reset_connection() {
    AgentMachine& agent = any_agent();
    world_.trace.note(world_.events.now(), agent.name, "has a connection reset");
    world_.network.reset(agent, any_machine());
  }

  void damage_file() {
    Machine& machine = any_machine();
    if (machine.disk.files.empty()) return;
    world_.trace.note(world_.events.now(), machine.name, "has a file go bad");
    world_.checker.faults.damaged_board |= machine.role == Role::board;
    const auto position = static_cast<std::ptrdiff_t>(random_.below(machine.disk.files.size()));
    machine.disk.damaged.insert(*std::next(machine.disk.files.begin(), position));
  }

  void fill_disk() {
    Machine& machine = any_machine();
    world_.trace.note(world_.events.now(), machine.name, "has a full disk");
    machine.disk.full = true;
    in_a_while([&machine] { machine.disk.full = false; });
  }

  void slow_down() {
    AgentMachine& agent = any_agent();
    agent.speed = 0.05 + (0.4 * random_.fraction());
    in_a_while([&agent] { agent.speed = 1; });
  }

 private:
  AgentMachine& any_agent() { return cluster_.agents[random_.below(cluster_.agents.size())]; }
  BoardMachine& any_board() { return cluster_.boards[random_.below(cluster_.boards.size())]; }
  Machine& any_machine() { return random_.chance(0.25) ? static_cast<Machine&>(any_board()) : any_agent(); }

  void in_a_while(std::function<void()> mend) {
    world_.events.after(from_seconds(random_.fraction() * (random_.chance(0.5) ? 2 : 20)), std::move(mend));
  }

  void crash(AgentMachine& agent) {
    agent.crash(random_.chance(0.3));
    if (random_.chance(0.5)) agent.disk = {};
    in_a_while([&agent] { agent.start(); });
  }

  void cut(const std::vector<std::pair<Machine*, Machine*>>& links) {
    for (const auto& [from, to] : links) world_.network.cut(*from, *to);
    in_a_while([&network = world_.network, links] {
      for (const auto& [from, to] : links) network.mend(*from, *to);
    });
  }

  Cluster& cluster_;
  World& world_;
  Random& random_;
};

bool all_have_ended(const Cluster& cluster) {
  return std::ranges::all_of(cluster.world.ledgers, [](const auto& task) { return task.second.ending.has_value(); });
}

bool carries_a_hand_over(const Message& message) {
  const auto* sync = std::get_if<Sync>(&message);
  return sync != nullptr && std::ranges::any_of(sync->spans, [sync](const Span& span) {
           return span.seat == sync->from && std::holds_alternative<Claimed>(span.entries.back().fact);
         });
}

}  // namespace

void inject_faults(Cluster& cluster, Duration duration) {
  Random& random = cluster.world.random;
  cluster.note_fault();
  NetworkFaults& faults = cluster.world.network.faults;
  if (random.chance(0.4)) faults.loss = 0.3 * random.fraction() * random.fraction();
  if (random.chance(0.3)) faults.duplication = 0.2 * random.fraction();
  if (random.chance(0.4)) faults.delay = 0.3 * random.fraction() * random.fraction();

  // A few kinds at a time find more than all at once, which mostly undo each other.
  std::vector<void (FaultInjector::*)()> kinds;
  for (const auto kind : {&FaultInjector::crash_agent, &FaultInjector::crash_agent, &FaultInjector::crash_all_agents,
                          &FaultInjector::shut_down_agent, &FaultInjector::crash_board, &FaultInjector::destroy_board,
                          &FaultInjector::pause, &FaultInjector::partition, &FaultInjector::cut_one_link,
                          &FaultInjector::reset_connection, &FaultInjector::damage_file, &FaultInjector::fill_disk,
                          &FaultInjector::slow_down}) {
    if (random.chance(0.35)) kinds.push_back(kind);
  }

  FaultInjector injector(cluster);
  const Duration end = cluster.world.events.now() + duration;
  const double mean_gap = to_seconds(duration) / static_cast<double>(random.between(2, 20));
  while (cluster.world.events.now() < end) {
    if (cluster.run_until([&] { return all_have_ended(cluster); }, from_seconds(2 * mean_gap * random.fraction())))
      return;
    if (!kinds.empty()) (injector.*kinds[random.below(kinds.size())])();
  }
}

void crash_one_agent(Cluster& cluster, Duration within) {
  World& world = cluster.world;
  std::uint64_t hand_overs_to_go = world.random.between(1, 4);
  std::string giver;
  world.network.filter = [&](const Machine& from, const Machine& /*to*/, const Message& message) {
    if (giver.empty() && carries_a_hand_over(message) && --hand_overs_to_go == 0) giver = from.name;
    return true;
  };
  cluster.run_until([&] { return !giver.empty() || all_have_ended(cluster); }, within);
  world.network.filter = nullptr;
  const NetworkFaults& faults = world.network.faults;
  cluster.run_for(faults.latency + from_seconds(to_seconds(faults.jitter) * world.random.fraction()));

  cluster.note_fault();
  world.checker.faults.lone_crash = world.events.now();
  for (const auto& [task, ledger] : world.ledgers) {
    for (const TaskEvent& event : cluster.events(task)) {
      if (event.event == "joined") world.checker.faults.known_at_crash.insert({task, event.agent});
      if (event.event == "left") world.checker.faults.known_at_crash.erase({task, event.agent});
    }
  }
  (giver.empty() ? cluster.agents.front() : cluster.agent(giver)).crash(false);
  cluster.run_for(5s);
}

}  // namespace artel::sim
