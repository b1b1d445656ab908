// Each of these four rules mends a failure that the protocol has without it.

#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("the roll call keeps a steward from seizing what a dead member had already handed over") {
  Story story(1);
  story.submit(bag(3, {.work = 10s}));
  AgentMachine& founder = story.wait_for_start(0);
  AgentMachine& steward = story.add_agent({.cores = 2});
  AgentMachine& taker = story.add_agent();
  // All that the steward hears of the other two is what the board had when it joined.
  taker.start();
  story.world.network.filter = [&](const Machine& from, const Machine& to, const Message& message) {
    const auto* sync = std::get_if<Sync>(&message);
    const auto tells_of_hand_over = [](const Span& span) {
      return std::ranges::any_of(span.entries,
                                 [](const Entry& entry) { return std::holds_alternative<Claimed>(entry.fact); });
    };
    return &to == &taker || &from == &steward || sync == nullptr ||
           std::ranges::none_of(sync->spans, tells_of_hand_over);
  };
  REQUIRE(story.run_until([&] { return story.runs_on(taker) == 1; }, 1s));
  steward.start();
  story.run_for(600ms);

  story.world.network.filter = nullptr;
  story.kill(founder);

  story.finish();
  CHECK(story.runs_on(taker) == 1);
  CHECK(story.runs() == 4);  // Only the founder's own run is repeated.
  CHECK(story.count("stopped") == 0);
}

TEST_CASE("a subtask that an idle member asked for is not handed straight back") {
  Story story(2);
  Workload workload = bag(20, {.work = 100ms});
  workload.behaviours[SubtaskId{0}].work = 2500ms;  // The plan cannot know, and gives its agent half of the rest.
  story.submit(std::move(workload));

  const Ending& ending = story.finish();
  CHECK(story.runs_on(story.wait_for_start(0)) == 1);
  CHECK(ending.elapsed < 2600ms);
  const std::vector<TaskEvent> hand_overs = story.events("handed-over");
  REQUIRE(story.count("handed-over", "free core") > 0);
  for (const TaskEvent& event : hand_overs) CHECK(event.agent == story.runs(0).front().agent);
}

TEST_CASE("a backup that would end second is stopped, and displaces nothing") {
  Story story(2);
  Workload workload;
  const SubtaskId slow = workload.add("slow", {}, {.work = 6s, .varies = true});
  workload.add("next", {slow}, {.work = 900ms});
  workload.task.rules[RuleId{0}].estimate = 1s;
  story.submit(std::move(workload));

  story.wait_for_start(0, 2);

  story.finish();
  REQUIRE(story.runs(0).size() == 2);
  CHECK(story.runs(0)[0].outcome == RunOutcome::succeeded);
  CHECK(story.runs(0)[1].outcome == RunOutcome::stopped);
  CHECK(story.runs(1).size() == 1);
}

TEST_CASE("a seat that was cut off, and made the roots again, does not roll the task back") {
  Story story(3);
  story.submit(strips(3, 60, true, {.work = 1s, .varies = true}));
  story.wait_for_start(3 * 10);
  AgentMachine& stray = story.add_agent();
  // It joins when a member dies, and is cut off before it has a file of its own.
  story.kill(story.agent("agent-3"));
  stray.start();
  REQUIRE(story.run_until([&] { return story.count("joined") == 4; }, 1s));
  story.isolate(stray);
  story.run_for(20s);
  REQUIRE(story.runs(0).size() == 2);
  const std::size_t settled = 3 * 18;  // The others have done this much, at the least.
  const auto runs_of_settled = [&] {
    std::size_t runs = 0;
    for (std::size_t subtask = 3 * 8; subtask < settled; ++subtask) runs += story.runs(subtask).size();
    return runs;
  };
  const std::size_t before = runs_of_settled();

  story.world.network.mend_all();

  story.finish();
  CHECK(story.count("restored") > 0);
  CHECK(runs_of_settled() == before);
}

}  // namespace artel::sim
