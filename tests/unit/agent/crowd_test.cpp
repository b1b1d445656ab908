#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("forty members share a coupled task") {
  Story story(40);
  story.submit(strips(40, 10, true, {}));
  CHECK(story.finish().elapsed < 11s);
}

TEST_CASE("a plan for a crowd reaches beyond its first steps") {
  constexpr std::size_t members = 150;
  Story story(members);
  story.submit(bag(20 * members, {.work = 20s}));
  REQUIRE(story.run_until([&] { return story.count("reshuffled") > 0; }, 10s));
  story.run_for(5s);
  std::size_t plans = 0;
  for (const Span& span : story.board.journals(story.task)) {
    for (const Entry& entry : span.entries) {
      const auto* plan = std::get_if<Planned>(&entry.fact);
      if (plan == nullptr) continue;
      ++plans;
      CHECK(plan->left_out == 0);
    }
  }
  CHECK(plans > 0);
}

TEST_CASE("in a crowd, an entry reaches each member about once") {
  constexpr std::size_t members = 60;
  Story story(members);
  std::size_t carried = 0;
  story.world.network.filter = [&](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    if (const auto* sync = std::get_if<Sync>(&message)) {
      for (const Span& span : sync->spans) carried += span.entries.size();
    }
    return true;
  };
  story.submit(strips(members, 6, true, {.work = 2s}));

  CHECK(story.finish().elapsed < 14s);
  std::size_t written = 0;
  for (const Span& span : story.board.journals(story.task)) written += span.entries.size();
  CHECK(carried < 2 * members * written);
}

TEST_CASE("a crowd gathers at the board, and is planned for once") {
  constexpr std::size_t members = 60;
  Story story(members);
  std::set<std::pair<std::string, std::string>> pairs;
  story.world.network.filter = [&](const Machine& from, const Machine& to, const Message& /*message*/) {
    if (from.role == Role::agent && to.role == Role::agent) pairs.insert(std::minmax(from.name, to.name));
    return true;
  };
  story.submit(strips(members, 6, true, {.work = 2s}));

  REQUIRE(story.run_until([&] { return story.count("joined") == members; }, 1s));
  CHECK(pairs.empty());
  story.finish();
  CHECK(story.count("reshuffled") == 1);
  CHECK(pairs.size() < 4 * members);
}

TEST_CASE("a member that dies in a large crowd has few others dial anew") {
  constexpr std::size_t members = 100;
  Story story(members);
  std::string steward;
  std::set<std::pair<std::string, std::string>> pairs;
  story.world.network.filter = [&](const Machine& from, const Machine& to, const Message& /*message*/) {
    // All answer the steward's roll call.
    const auto is_steward = [&](const Machine& machine) { return machine.name == steward; };
    if (from.role == Role::agent && to.role == Role::agent && !is_steward(from) && !is_steward(to))
      pairs.insert(std::minmax(from.name, to.name));
    return true;
  };
  story.submit(strips(members, 2, false, {.work = 30s}));
  story.run_for(10s);
  const std::size_t before = pairs.size();
  steward = story.events("joined").front().agent;
  story.kill(story.agent(story.events("joined").at(3).agent));
  story.run_for(10s);
  CHECK(story.count("lost") == 1);
  CHECK(pairs.size() - before < 25);
}

TEST_CASE("a crowd that loses its board as it gathers goes on without it") {
  Story story(20);
  story.submit(strips(20, 4, true, {}));
  REQUIRE(story.run_until([&] { return story.count("joined") == 20; }, 1s));
  story.kill(story.board);

  CHECK(story.run_until([&] { return story.runs() >= 80; }, 15s));
  story.heal();
  story.finish();
}

TEST_CASE("a crowd whose answers come ever later grows patient, and is quick again afterwards") {
  Story story(30);
  story.submit(strips(30, 12, true, {.work = 20s}));
  story.run_for(5s);
  story.note_fault();
  NetworkFaults& faults = story.world.network.faults;
  for (const Duration latency : {300ms, 600ms, 1200ms, 2400ms, 1200ms}) {
    faults.latency = faults.jitter = latency;
    story.run_for(15s);
  }
  faults = {};
  story.run_for(100s);
  CHECK(story.count("lost") == 0);

  story.agents[7].pause();
  CHECK(story.run_until([&] { return story.count("lost") == 1; }, 4500ms));
  story.agents[7].resume();
  story.finish();
}

TEST_CASE("wherever in a crowd's tree a member dies or freezes, it alone is lost, and no finished run is repeated") {
  constexpr std::size_t members = 30;
  constexpr std::size_t steps = 8;
  for (const bool freezes : {false, true}) {
    for (const std::size_t rank : {0U, 2U, 8U, 29U}) {
      CAPTURE(freezes);
      CAPTURE(rank);
      Story story(members);
      story.submit(strips(members, steps, true, {.work = 2s}));
      story.wait_for_start(4 * members);
      story.run_for(1s);
      AgentMachine& victim = story.agent(story.events("joined").at(rank).agent);

      story.note_fault();
      freezes ? victim.pause() : victim.crash(false);

      CHECK(story.run_until([&] { return story.count("lost") > 0; }, freezes ? 4500ms : 1s));
      if (freezes) victim.crash(true);
      story.finish();
      CHECK(story.count("lost") == 1);
      CHECK(story.runs() == (members * steps) + 1);
    }
  }
}

}  // namespace artel::sim
