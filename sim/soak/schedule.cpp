#include "sim/soak/schedule.hpp"

#include "sim/soak/comparison.hpp"
#include "sim/soak/contention.hpp"
#include "sim/soak/faults.hpp"
#include "sim/soak/random_market.hpp"
#include "sim/soak/random_workload.hpp"
#include "sim/soak/rerun.hpp"

namespace artel::sim {
namespace {

/// Lists then take several messages, even in a small task.
constexpr std::size_t small_part_bytes = 200;

enum class Climate : std::uint8_t { calm, one_crash, stormy };

/// Those cost as much as hundreds of others.
constexpr std::uint64_t schedules_per_large_one = 2000;
constexpr std::uint64_t schedules_per_long_loop = 50;
constexpr std::uint64_t schedules_per_contention = 25;
constexpr std::uint64_t agents_in_a_large_pool = 50;

void build_pool(Cluster& cluster, bool is_large) {
  Random& random = cluster.world.random;
  Network& network = cluster.world.network;
  network.encode_messages = random.chance(0.05);
  network.faults.latency = Duration(random.chance(0.7) ? random.between(50, 1000) : random.between(1000, 60'000));
  network.faults.jitter = Duration(random.below(random.chance(0.7) ? 500 : 40'000));

  // Over nine members, news travels along a tree.
  const bool uneven = random.chance(0.5);
  const double defective = random.chance(0.2) ? 0.3 : 0;
  const std::uint64_t agents = random.chance(0.05) ? random.between(10, 16) : random.between(1, 6);
  for (std::uint64_t count = is_large ? agents_in_a_large_pool : agents; count > 0; --count) {
    AgentMachine& agent = cluster.add_agent(uneven ? random_node(random) : Resources{.memory = 8});
    agent.clock = {from_seconds(random.fraction() * 1e6), 0.9 + (0.2 * random.fraction())};
    if (uneven) agent.speed = 0.5 + (1.5 * random.fraction());
    agent.has_tool = random.chance(0.6);
    if (random.chance(0.1)) agent.bytes_per_second = 10e6;
    if (random.chance(0.03)) (random.chance(0.5) ? agent.send_limit : agent.receive_limit) = 2e6;
    if (random.chance(0.02)) agent.speed /= 10;
    if (random.chance(defective)) agent.defect = static_cast<Defect>(random.between(1, 3));
    const Duration late_by = random.chance(0.2) ? from_seconds(3 * random.fraction()) : 0s;
    cluster.world.events.after(late_by, [&agent] { agent.start(); });
  }
}

/// Returns about how long the tasks will take.
Duration post_tasks(Cluster& cluster, Climate climate, bool has_market, bool has_long_loop) {
  Random& random = cluster.world.random;
  std::vector<Resources> nodes;
  for (const AgentMachine& agent : cluster.agents) nodes.push_back(agent.resources);
  if (has_market) open_random_market(cluster);
  Duration work{};
  for (std::uint64_t count = random.chance(has_market ? 0.3 : 0.75) ? 1 : random.between(2, 3); count > 0; --count) {
    Workload workload =
        has_long_loop && count == 1 ? long_loops(random) : random_workload(random, nodes, climate == Climate::stormy);
    if (has_market) put_on_the_market(random, workload);
    if (!has_market && !workload.task.grows() && random.chance(0.3)) {
      workload.batch_size = 1 + random.below(workload.task.subtasks.size());
      workload.batch_size = std::max(workload.batch_size, workload.task.subtasks.size() / 10);
      workload.batch_pause = from_seconds(0.02 + (2 * random.fraction() * random.fraction()));
    }
    for (const Behaviour& behaviour : workload.behaviours) work += behaviour.work;
    const TaskId task = cluster.user.submit(std::move(workload));
    if (random.chance(0.05))
      cluster.user.after(from_seconds(5 * random.fraction()), [&cluster, task] { cluster.user.cancel(task); });
  }
  return std::min<Duration>(work + 1s, 40s);
}

Duration post_large_task(Cluster& cluster) {
  Random& random = cluster.world.random;
  const Behaviour behaviour{.work = from_seconds(0.1 + (0.4 * random.fraction())), .varies = random.chance(0.5)};
  const std::size_t width = random.between(50, 100);
  cluster.user.submit(random.chance(0.5) ? bag(30 * width, behaviour) : ring(width, 30, behaviour));
  return 30 * behaviour.work;
}

void run_one_again(Cluster& cluster, Climate climate, Duration length) {
  Random& random = cluster.world.random;
  const auto& [task, ledger] = *cluster.world.ledgers.begin();
  if (!cluster.run_until([&ending = ledger.ending] { return ending.has_value(); }, 10min)) return;
  // One that was cut short may have runs that the board never heard of.
  if (ledger.cancelled || (ledger.workload.task.fail_fast && ledger.ending->state != TaskStatus::done)) return;
  rerun(cluster, task, [&random](Workload& workload) {
    for (Rule& rule : workload.task.rules) rule.run += random.chance(0.3) ? " --edited" : "";
  });
  if (climate != Climate::stormy) return;
  inject_faults(cluster, length / 2);
  cluster.heal();
}

}  // namespace

void Verdict::add(const Cluster& cluster) {
  checksum += cluster.world.trace.checksum();
  for (const auto& [task, ledger] : cluster.world.ledgers) {
    subtasks += ledger.runs.size();
    awards += ledger.sales.size();
    resales += std::max<std::size_t>(ledger.sales.size(), 1) - 1;
    for (const std::vector<RunRecord>& records : ledger.runs) runs += records.size();
  }
}

Verdict run_schedule(std::uint64_t seed, std::function<void(const std::string& line)> print) {
  Random shape(~seed);
  if (shape.chance(0.03)) return run_comparison(seed, print);
  if (seed % schedules_per_contention == 3) return run_contention(seed, print);
  const bool is_large = seed % schedules_per_large_one == schedules_per_large_one / 2;
  const double roll = shape.fraction();
  const Climate climate = roll < 0.15 ? Climate::calm : (roll < 0.3 ? Climate::one_crash : Climate::stormy);
  const std::size_t boards = shape.between(1, 3);
  const bool forgetful = climate == Climate::stormy && shape.chance(0.2);
  Cluster cluster(seed, boards, forgetful ? from_seconds(1 + (20 * shape.fraction())) : keep_default,
                  seed % 4 == 0 && !is_large ? small_part_bytes : part_bytes_default,
                  seed % 4 == 1 && !is_large ? 0 : history_bytes_default);
  cluster.world.trace.print = std::move(print);
  if (climate == Climate::stormy && boards > 1 && shape.chance(0.1)) cluster.boards[shape.below(boards)].destroy();

  Verdict verdict;
  try {
    build_pool(cluster, is_large);
    const bool has_market = shape.chance(0.2) && !is_large;
    const Duration length = is_large ? post_large_task(cluster)
                                     : post_tasks(cluster, climate, has_market, seed % schedules_per_long_loop == 1);
    if (has_market && climate == Climate::stormy && shape.chance(0.5)) disturb_trade(cluster);
    if (climate == Climate::one_crash) crash_one_agent(cluster, length);
    if (climate == Climate::stormy) inject_faults(cluster, length);
    if (climate != Climate::calm) {
      cluster.world.trace.note(cluster.world.events.now(), "world", "heals");
      cluster.heal();
    }
    if (cluster.world.random.chance(0.25)) run_one_again(cluster, climate, length);
    cluster.run_to_the_end();
  } catch (const Violation& violation) {
    verdict.violation = violation.what();
  }

  verdict.add(cluster);
  return verdict;
}

}  // namespace artel::sim
