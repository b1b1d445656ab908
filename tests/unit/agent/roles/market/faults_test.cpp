#include "tests/unit/agent/roles/market/market_story.hpp"

namespace artel::sim {
namespace {

TEST_CASE("whichever party dies at whichever message, each task is sold once and charged once") {
  for (const std::string_view name : {"agent-3", "agent-4", "board"}) {
    std::size_t step = 0;
    for (bool struck = true; struck; ++step) {
      CAPTURE(name);
      CAPTURE(step);
      TwoClusters fair;
      std::size_t seen = 0;
      fair.world.network.filter = [&seen](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
        if (std::holds_alternative<market::Trade>(message)) ++seen;
        return true;
      };
      const std::vector<TaskId> tasks{fair.user.submit(job({1, 1}, 10)), fair.user.submit(job({2}, 10))};
      struck = fair.run_until([&] { return seen > step; }, 2s);
      fair.kill(name == "board" ? static_cast<Machine&>(fair.board) : fair.agent(name));
      fair.run_for(1s);
      fair.heal();
      fair.run_to_the_end();
      for (const TaskId task : tasks) CHECK(fair.ledger(task).sales.size() == 1);
      CHECK(fair.total(Party::user) == credits(20));
    }
    CHECK(step > 15);
  }
}

TEST_CASE("two brokers neither sell a task twice nor overbook a cluster") {
  TwoClusters fair;
  fair.add_broker(market::Policy::cost_per_work);
  const std::vector<TaskId> tasks = fair.submit_all({job({10}, 30, 15s), job({10}, 40, 16s), job({10}, 50, 17s)});
  fair.run_to_the_end();
  std::vector<double> prices = fair.prices_of(tasks);
  std::ranges::sort(prices);
  CHECK(prices == std::vector{0., 10., 20.});
}

TEST_CASE("a silent provider costs one timeout, and is heard again when it wakes") {
  TwoClusters fair;
  fair.add_member("south", 0.5);
  AgentMachine& sleeper = fair.add_provider({{"south"}});
  fair.run_for(10ms);
  fair.note_fault();
  sleeper.pause();
  const std::vector<TaskId> tasks = fair.submit_all(std::vector(5, job({1})));
  fair.run_for(2100ms);
  for (const TaskId task : tasks) CHECK(fair.ledger(task).sales.size() == 1);

  sleeper.resume();
  fair.submit(job({1}));
  CHECK(fair.finish().sale->award->bid.cluster == "south");
}

TEST_CASE("a task whose cluster is lost is sold again if its terms can still be met") {
  for (const bool has_time : {true, false}) {
    TwoClusters fair;
    fair.submit(job({10}, 50, has_time ? 30s : 13500ms));
    fair.kill(fair.wait_for_start(0));
    const Ending& ending = fair.finish(has_time ? TaskStatus::done : TaskStatus::rejected);
    CHECK(ending.reason.starts_with("cluster east was lost") != has_time);
    CHECK(fair.total(Party::provider) == credits(has_time ? 20 : 0));
    CHECK(fair.total(Party::broker) == credits(has_time ? 30 : 0));
  }
}

TEST_CASE("a cluster that comes back after its task was sold again is dismissed, and earns nothing") {
  TwoClusters fair;
  fair.submit(job({20}, 50));
  fair.isolate(fair.wait_for_start(0));
  CHECK(&fair.wait_for_start(0, 2) == &fair.west);
  fair.heal();
  CHECK(fair.finish().sale->award->bid.cluster == "west");
  CHECK(fair.runs(0).front().outcome == RunOutcome::stopped);
}

TEST_CASE("a cluster that loses one agent keeps the task") {
  TwoClusters fair;
  fair.add_member("east", 1);
  fair.submit(job({10}));
  fair.kill(fair.wait_for_start(0));
  CHECK(fair.finish().sale->number == 1);
}

TEST_CASE("another board carries on with the awards of one that is lost, and sells the rest") {
  TwoClusters fair(2);
  fair.submit(job({10}, 50));
  fair.wait_for_start(0);
  fair.run_for(100ms);
  const TaskId unsold = fair.user.submit(job({10}, 50, 16s));
  fair.run_for(100ms);
  fair.note_fault();
  fair.board.destroy();
  CHECK(fair.finish().sale->number == 1);
  CHECK(fair.price_of(unsold) == 20);
  CHECK(fair.total(Party::user) == credits(100));
}

}  // namespace
}  // namespace artel::sim
