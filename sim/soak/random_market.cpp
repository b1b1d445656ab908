#include "sim/soak/random_market.hpp"

#include <algorithm>

namespace artel::sim {
namespace {

AgentMachine& host_for_a_role(Cluster& cluster) {
  Random& random = cluster.world.random;
  if (random.chance(0.3)) return cluster.agents[random.below(cluster.agents.size())];
  AgentMachine& host = cluster.add_agent({.cores = 0});
  cluster.world.events.after(0s, [&host] { host.start(); });
  return host;
}

}  // namespace

void open_random_market(Cluster& cluster) {
  Random& random = cluster.world.random;
  const std::uint64_t clusters = random.between(1, 3);
  const auto any_cluster = [&] { return "cluster-" + std::to_string(random.below(clusters)); };
  for (AgentMachine& agent : cluster.agents) {
    if (random.chance(0.9)) agent.roles.cluster = {any_cluster(), random.below(3 * amount_unit)};
    if (random.chance(0.5)) agent.stated_speed = agent.speed;
  }
  for (std::uint64_t providers = random.between(1, 3); providers > 0; --providers) {
    const std::set<std::string> serves{any_cluster(), any_cluster(), any_cluster()};
    market::PriceRules rules{.volume_above = 10 * amount_unit, .volume_discount = 1000};
    if (random.chance(0.5)) rules.rents["special"] = 1500;
    host_for_a_role(cluster).roles.provider = {
        {serves.begin(), serves.end()}, static_cast<market::Pricing>(random.below(3)), rules};
  }
  for (std::uint64_t brokers = random.between(1, 2); brokers > 0; --brokers) {
    host_for_a_role(cluster).roles.broker = {static_cast<market::Policy>(random.below(3)),
                                             random.chance(0.7) ? 500ms : 0ms};
  }
}

void put_on_the_market(Random& random, Workload& workload) {
  Task& task = workload.task;
  if (random.chance(0.1) || task.grows()) return;
  double seconds = 0;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    std::optional<Duration>& estimate = task.rules[task.subtasks[subtask].rule].estimate;
    if (!estimate) estimate = workload.behaviours[subtask].work;
    seconds += to_seconds(*estimate);
  }
  task.budget = to_amount(seconds * 20 * random.fraction());
  if (random.chance(0.3)) task.deadline = from_seconds(1 + (3 * seconds * random.fraction()));
}

void disturb_trade(Cluster& cluster) {
  World& world = cluster.world;
  if (const auto& doomed = cluster.agents.front().roles.cluster; doomed && world.random.chance(0.7)) {
    const Duration at = from_seconds(0.5 + (2 * world.random.fraction()));
    for (AgentMachine& agent : cluster.agents) {
      if (!agent.roles.cluster || agent.roles.cluster->name != doomed->name) continue;
      world.events.after(at, [&agent] { agent.crash(false); });
      world.events.after(at + from_seconds(2 + (10 * world.random.fraction())), [&agent] { agent.start(); });
    }
  }
  const double rate = 0.1 * world.random.fraction();
  world.network.filter = [&cluster, &world, rate](const Machine& from, const Machine& to, const Message& message) {
    if (!std::holds_alternative<market::Trade>(message) || !world.random.chance(rate)) return true;
    const Machine& party = world.random.chance(0.5) ? from : to;
    const auto strike = [&world](auto& victim) {
      const Duration delay = world.network.faults.latency + Duration(world.random.below(4000));
      world.events.after(delay, [&world, &victim] { victim.crash(world.random.chance(0.3)); });
      world.events.after(delay + from_seconds(2 * world.random.fraction()), [&victim] { victim.start(); });
    };
    party.role == Role::board ? strike(*std::ranges::find(cluster.boards, party.name, &Machine::name))
                              : strike(cluster.agent(party.name));
    return true;
  };
}

}  // namespace artel::sim
