#include <doctest/doctest.h>

#include "sim/world/cluster.hpp"

namespace artel::sim {

TEST_CASE("a large pool is not all told of a vacancy, and yet its one fitting agent is") {
  Cluster cluster;
  cluster.start_agents(300);
  cluster.start_agents(1, {.gpus = 1});
  cluster.run_for(100ms);
  std::set<std::string> told;
  cluster.world.network.filter = [&told](const Machine& /*from*/, const Machine& to, const Message& message) {
    const auto* notices = std::get_if<Notices>(&message);
    if (notices != nullptr && !notices->notices.empty()) told.insert(to.name);
    return true;
  };

  // Both start well before the idle agents next report.
  Workload choosy = bag(1, {});
  choosy.task.rules.front().needs.gpus = 1;
  const TaskId rare = cluster.user.submit(std::move(choosy));
  cluster.run_for(200ms);
  CHECK(cluster.ledger(rare).runs.front().size() == 1);

  // It wants a second member, which any agent could be.
  const TaskId chain = cluster.user.submit(strips(1, 8, false, {.work = 200ms}));
  cluster.run_for(1400ms);
  CHECK(cluster.ledger(chain).runs.front().size() == 1);
  CHECK(told.size() < 150);
}

}  // namespace artel::sim
