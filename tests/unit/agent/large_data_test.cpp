#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Subtask `i` reads /data/`i % places`.
Workload spread_over(std::size_t places, std::size_t subtasks) {
  Workload workload = bag(subtasks, {.work = 1s});
  for (std::size_t index = 0; Subtask & subtask : workload.task.subtasks)
    subtask.absolute_inputs = std::vector{"/data/" + std::to_string(index++ % places)};
  return workload;
}

}  // namespace

TEST_CASE("work goes to the nodes that have its absolute inputs, and all of them work at once") {
  constexpr std::size_t agents = 12;
  Story story(agents);
  for (std::size_t agent = 0; agent < agents; ++agent) {
    for (std::size_t place = 0; place < agents; ++place) {
      if (place != agent) story.agents[agent].lacked_paths.insert("/data/" + std::to_string(place));
    }
  }
  story.submit(spread_over(agents, 5 * agents));
  CHECK(story.finish().elapsed < 6s);
  CHECK(story.runs() == 5 * agents);
  for (std::size_t subtask = 0; subtask < 5 * agents; ++subtask)
    CHECK(story.runs(subtask).front().agent == story.agents[subtask % agents].name);
}

TEST_CASE("the one node that has an absolute input is found, however many lack it") {
  for (std::size_t holder = 0; holder < 6; ++holder) {
    Story story(6);
    for (AgentMachine& agent : story.agents) agent.lacked_paths = {"/data/0"};
    story.agents[holder].lacked_paths.clear();
    story.submit(spread_over(1, 1));
    CHECK(story.finish().elapsed < 3s);
    CHECK(story.runs_on(story.agents[holder]) == 1);
  }
}

TEST_CASE("a subtask waits for its absolute input to turn up") {
  Story story(2);
  for (AgentMachine& agent : story.agents) agent.lacked_paths = {"/data/0"};
  story.submit(spread_over(1, 1));
  story.run_for(2min);
  CHECK(story.runs() == 0);
  CHECK(story.count("joined") == 2);
  story.agents[1].lacked_paths.clear();
  story.finish();
  CHECK(story.runs_on(story.agents[1]) == 1);
}

}  // namespace artel::sim
