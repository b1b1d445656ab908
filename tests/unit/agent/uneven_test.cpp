#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

constexpr Behaviour step_with_a_state{.work = 1s, .output_bytes = 4 << 20, .varies = true};

std::size_t steps_that_moved(const Story& story, std::size_t width) {
  std::size_t moved = 0;
  for (std::size_t step = width; step < story.ledger(story.task).runs.size(); ++step) {
    if (story.runs(step).back().agent != story.runs(step - width).back().agent) ++moved;
  }
  return moved;
}

void begin_with_quick_steps(Workload& workload, std::size_t width) {
  Rule init = workload.task.rules.front();
  init.name = init.run = "init";
  const RuleId rule = workload.task.rules.add(std::move(init));
  for (std::size_t strip = 0; strip < width; ++strip) {
    workload.task.subtasks[static_cast<SubtaskId>(strip)].rule = rule;
    workload.behaviours[static_cast<SubtaskId>(strip)].work = 10ms;
  }
}

}  // namespace

TEST_CASE("on a quiet pool a ring's steps run where the step before did") {
  for (const auto& [agents, width] : {std::pair<std::size_t, std::size_t>{6, 6}, {3, 6}, {4, 6}, {4, 8}}) {
    CAPTURE(agents);
    CAPTURE(width);
    Story story(agents);
    Workload workload = ring(width, 20, step_with_a_state);
    for (Behaviour& behaviour : workload.behaviours) behaviour.work += Duration(story.world.random.below(50'000));
    story.submit(std::move(workload));
    story.finish();
    CHECK(10 * steps_that_moved(story, width) <= 19 * width);
  }
}

TEST_CASE("strips that were shared out among too few come together again when more join") {
  Story story(5);
  story.submit(ring(6, 40, step_with_a_state));
  story.run_for(1500ms);
  story.start_agents(1);
  CHECK(story.finish().elapsed < 43s);
  CHECK(steps_that_moved(story, 6) <= 8);
}

TEST_CASE("a loss moves at most twice what the lost member owned") {
  for (const Workload& workload :
       {bag(800, {}), ring(8, 100, step_with_a_state), ring(16, 50, step_with_a_state), strips(16, 50, true, {})}) {
    Story story(8);
    story.submit(workload);
    story.run_for(20s);
    story.kill(story.agents[3]);
    story.finish();

    const auto moved_in = [&story](std::string_view kind) {
      std::size_t moved = 0;
      for (const TaskEvent& event : story.events(kind)) moved += event.time < 19s ? 0 : event.moved.front().subtasks;
      return moved;
    };
    const std::size_t owned = moved_in("seized");
    const std::size_t moved = owned + moved_in("handed-over");
    CHECK(owned > 50);
    CHECK(moved <= 2 * owned);
  }
}

TEST_CASE("a node that is slow, or slow in one direction, adds little to a ring") {
  const std::vector<std::function<void(AgentMachine&)>> vices{[](AgentMachine& agent) { agent.speed = 0.1; },
                                                              [](AgentMachine& agent) { agent.send_limit = 250e3; },
                                                              [](AgentMachine& agent) { agent.receive_limit = 250e3; }};
  for (std::size_t vice = 0; vice < vices.size(); ++vice) {
    for (const std::size_t place : {0, 3}) {
      for (const bool shares_states : {false, true}) {
        CAPTURE(vice);
        CAPTURE(place);
        CAPTURE(shares_states);
        Story story(4);
        vices[vice](story.agents[place]);
        story.submit(shares_states ? strips(6, 15, true, step_with_a_state) : ring(6, 15, step_with_a_state));
        CHECK(to_seconds(story.finish().elapsed) < 1.25 * 31);  // The three others alone take 31 s.
      }
    }
  }
}

TEST_CASE("a slow member gives its place to an agent that the community had no room for") {
  Story story(7);
  story.agents[0].speed = 0.1;
  story.submit(ring(6, 30, step_with_a_state));
  CHECK(to_seconds(story.finish().elapsed) < 1.25 * 30);
  CHECK(story.runs_on(story.agents[0]) == 1);
}

TEST_CASE("a slow member with several cores gives them up to agents that the community had no room for") {
  Story story(0);
  story.add_agent({.cores = 3}).speed = 0.05;
  story.agents[0].start();
  story.start_agents(3, {.cores = 2});
  story.submit(ring(6, 30, step_with_a_state));
  CHECK(to_seconds(story.finish().elapsed) < 1.25 * 30);
}

TEST_CASE("first states that a founder made behind a slow link are made again elsewhere") {
  for (const double stated : {Offer{}.bytes_per_second, 250e3}) {
    CAPTURE(stated);
    Story story(0);
    AgentMachine& slow = story.add_agent({.cores = 3});
    slow.bytes_per_second = 250e3;
    slow.stated_link = stated;
    slow.start();
    Workload workload = ring(6, 30, step_with_a_state);
    begin_with_quick_steps(workload, 6);
    story.submit(std::move(workload));
    story.wait_for_start(5);
    story.start_agents(3, {.cores = 2});
    CHECK(to_seconds(story.finish().elapsed) < 1.25 * 30);
  }
}

TEST_CASE("a member that is slow to fetch makes its first state itself, and its source keeps its good name") {
  for (const bool is_slow_to_send : {false, true}) {
    CAPTURE(is_slow_to_send);
    Story story(1);
    Workload workload = ring(6, 30, step_with_a_state);
    begin_with_quick_steps(workload, 6);
    story.submit(std::move(workload));
    story.wait_for_start(5);
    story.start_agents(5);
    story.agents[3].receive_limit = 250e3;
    if (is_slow_to_send) story.agents[3].send_limit = 250e3;
    CHECK(to_seconds(story.finish().elapsed) < 1.25 * 29);
    for (const TaskEvent& event : story.events("offered")) {
      if (event.reason.ends_with("KiB/s")) CHECK(event.agent == story.agents[3].name);
    }
  }
}

TEST_CASE("a file is made again beyond a slow link, unless that could void a long run") {
  for (const Duration other_reader : {100ms, 60'000ms}) {
    Story story(0);
    AgentMachine& slow = story.add_agent({.tags = {"slow"}});
    slow.send_limit = 250e3;
    slow.start();
    Workload workload;
    const SubtaskId maker = workload.add("make", {}, {.work = 100ms, .output_bytes = 8 << 20, .varies = true});
    workload.add("read here", {maker}, {.work = other_reader});
    workload.add("read there", {maker});
    workload.task.rules.back().needs.tags = {"fast"};
    story.submit(std::move(workload));
    story.run_for(30s);
    story.add_agent({.tags = {"fast"}}).start();
    story.finish();
    CHECK(story.runs(0).size() == (other_reader < 1s ? 2 : 1));
  }
}

TEST_CASE("a reader that fits only behind a slow link makes its input itself") {
  for (const double stated : {Offer{}.bytes_per_second, 250e3}) {
    CAPTURE(stated);
    Story story(1, {.cores = 2});
    Workload workload;
    for (const std::string place : {"fast", "slow"}) {
      workload.add("read " + place, {workload.add("make " + place, {}, {.work = 100ms, .output_bytes = 32 << 20})});
      workload.task.rules.back().needs.tags = {place};
    }
    story.submit(std::move(workload));
    story.run_for(1s);
    AgentMachine& slow = story.add_agent({.tags = {"slow"}});
    slow.receive_limit = 250e3;
    slow.stated_link = stated;
    slow.start();
    story.add_agent({.tags = {"fast"}}).start();
    CHECK(story.finish().elapsed < 10s);
    CHECK(story.runs(2).back().agent == slow.name);
  }
}

TEST_CASE("a remake that fails on a bad node does not fail its subtask") {
  Story story(0);
  AgentMachine& slow = story.add_agent({.tags = {"slow"}});
  slow.send_limit = 250e3;
  slow.start();
  Workload workload;
  workload.add("read", {workload.add("make", {}, {.work = 100ms, .output_bytes = 4 << 20})});
  workload.task.rules.back().needs.tags = {"fast"};
  story.submit(std::move(workload));
  story.run_for(1s);
  AgentMachine& bad = story.add_agent({.tags = {"fast"}});
  bad.defect = Defect::fails_at_once;
  bad.start();
  story.wait_for_start(0, 2);
  bad.defect = Defect::none;
  story.finish();
  CHECK(story.runs(0)[1].outcome == RunOutcome::failed);
}

TEST_CASE("a late run gets its backup once it leaves others idle, however much work is left") {
  Story story(6);
  story.agents[1].speed = 0.05;
  story.submit(strips(12, 30, true, {}));
  REQUIRE(story.run_until([&] { return story.count("offered", "slowed") == 1; }, 1min));
  CHECK(story.now() < 15s);
  story.finish();
}

TEST_CASE("a node that breaks midway, with the whole rule to itself, fails nothing") {
  Story story(1, {.cores = 4});
  story.start_agents(1);
  Workload others;
  others.add("another user's", {}, {.work = 20s});
  story.agents[0].pause();
  story.submit(std::move(others));
  story.wait_for_start(0);
  story.agents[0].resume();
  story.submit(bag(14, {}));
  story.wait_for_start(3);
  story.agents[0].defect = Defect::fails_at_once;
  story.finish();
  CHECK(story.count("faulty") == 1);
}

TEST_CASE("a hung run gets a backup from outside, though its own node has cores to spare") {
  Story story(1, {.cores = 16});
  Workload workload = bag(8, {});
  workload.behaviours[SubtaskId{2}].work = 1h;
  story.submit(std::move(workload));
  story.run_for(2s);
  story.start_agents(1);
  CHECK(story.wait_for_start(2, 2).name == story.agents[1].name);
  CHECK(story.now() < 7s);
}

TEST_CASE("a copy that fails for the lock of a member that is only cut off does not fail its subtask") {
  Story story(2);
  Workload workload;
  workload.add("locked", {}, {.work = 30s, .holds_lock = true});
  story.submit(std::move(workload));
  const AgentMachine& runner = story.wait_for_start(0);
  story.run_for(1s);
  story.isolate(runner);
  story.wait_for_start(0, 2);
  story.run_for(15s);
  story.world.network.mend_all();
  story.finish();
}

TEST_CASE("files that would queue on one slow link are made again, though one alone would not be") {
  Story story(1, {.cores = 4});
  story.agents[0].send_limit = 250e3;
  Workload workload = bag(4, {.work = 8s, .output_bytes = 4 << 20});
  workload.add("gather", {SubtaskId{0}, SubtaskId{1}, SubtaskId{2}, SubtaskId{3}});
  workload.task.rules.back().needs = {.cores = 4, .tags = {"fast"}};
  story.submit(std::move(workload));
  story.run_for(9s);
  story.start_agents(1, {.cores = 4, .tags = {"fast"}});
  CHECK(story.finish().elapsed < 25s);  // To send them takes 67 s.
  for (const TaskEvent& event : story.events("offered")) {
    if (event.reason.ends_with("KiB/s")) CHECK(event.agent == story.agents[0].name);
  }
}

TEST_CASE("long subtasks among short ones do not leave a node marked as slow") {
  for (const std::uint32_t cores : {1, 4}) {
    CAPTURE(cores);
    Story story(3, {.cores = cores});
    Workload workload = bag(48, {});
    for (std::size_t index = 40; index < 48; ++index) workload.behaviours[static_cast<SubtaskId>(index)].work = 10s;
    workload.task.rules.front().backup = false;
    story.submit(std::move(workload));
    REQUIRE(story.ends_within(2min));
    story.run_for(2s);
    story.submit(bag(3 * cores, {}));
    CHECK(story.finish().elapsed < 1100ms);
  }
}

TEST_CASE("a node that was slow for one run is tried again") {
  Story story(4);
  story.submit(ring(4, 150, {}));
  story.run_for(5500ms);
  story.agents[2].change_speed(0.01);
  REQUIRE(story.run_until([&] { return story.count("offered", "slowed") == 1; }, 10s));
  story.agents[2].speed = 1;
  story.finish();
  CHECK(story.count("offered", "sped up") == 1);
}

TEST_CASE("the verdicts and the work of a side that was cut off cost the others nothing when it returns") {
  for (const std::size_t cut_off : {1, 2}) {
    CAPTURE(cut_off);
    Story story(6, {.cores = 1});
    Workload workload = ring(6, 3, {.work = 30s, .varies = true});
    begin_with_quick_steps(workload, 6);
    workload.task.rules.front().backup = false;
    story.submit(std::move(workload));
    story.run_for(25s);
    story.note_fault();
    // Of neighbouring strips, so that the others have a core for each step that they must make again.
    std::set<std::string> strays;
    for (std::size_t strip = 1; strip <= cut_off; ++strip) strays.insert(story.runs(6 + strip).back().agent);
    for (const std::string& stray : strays) {
      const auto part = [&](const Machine& other) {
        if (strays.contains(other.name)) return;
        story.world.network.cut(story.agent(stray), other);
        story.world.network.cut(other, story.agent(stray));
      };
      std::ranges::for_each(story.agents, part);
      part(story.board);
    }
    story.run_for(24s);
    story.world.network.mend_all();

    story.finish();
    CHECK(story.count("restored") > 0);
    CHECK(story.count("lost") == cut_off);
    for (const TaskEvent& event : story.events("lost")) CHECK(strays.contains(event.agent));
    // A run may give way to what the other side has finished, but none has to start again.
    for (std::size_t step = 0; step < 12; ++step) CHECK(story.runs(step).back().started < 49s);
  }
}

TEST_CASE("a member that returns just after it took the others for lost does not do so again") {
  for (Duration delay = 0s; delay < 500ms; delay += 50ms) {
    CAPTURE(delay.count());
    Story story(3);
    story.submit(bag(3, {.work = 30s}));
    story.run_for(1s);
    story.isolate(story.agents[2]);
    story.run_for(9s + delay);
    story.world.network.mend_all();
    story.finish();
    for (const TaskEvent& event : story.events("lost")) CHECK(event.agent == story.agents[2].name);
    CHECK(story.runs() == 3);
  }
}

TEST_CASE("an agent starts nothing that would outlast its time limit") {
  Story story(0);
  AgentMachine& brief = story.add_agent();
  brief.limits.time_limit = 100s;
  brief.start();
  Workload workload = bag(4, {.work = 35s});
  workload.task.rules.front().estimate = 35s;
  story.submit(std::move(workload));
  story.run_for(72s);
  story.start_agents(1);
  story.finish();
  CHECK(story.runs_on(brief) == 2);
  CHECK(story.runs() == 4);
}

TEST_CASE("a steward that keeps stalling gives way") {
  Story story(3);
  story.submit(bag(120, {}));
  story.run_for(2s);
  story.note_fault();
  for (int stall = 0; stall < 4; ++stall) {
    story.agents[0].pause();
    story.run_for(1500ms);
    story.agents[0].resume();
    story.run_for(100ms);
  }
  story.kill(story.agents[2]);
  story.finish();
  CHECK(story.count("offered", "too slow to be the steward") == 1);
  CHECK(story.events("seized").front().agent == "agent-2");
}

}  // namespace artel::sim
