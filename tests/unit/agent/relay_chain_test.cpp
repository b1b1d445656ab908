#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

constexpr std::uint64_t big_bytes = 200'000'000;
constexpr Duration one_copy = 16s;

/// Sixteen agents on slow links, each of which gets a long subtask that reads the same file.
struct Spread : Story {
  Spread() : Story(16) {
    board.bytes_per_second = big_bytes / to_seconds(one_copy);
    for (AgentMachine& agent : agents) agent.bytes_per_second = board.bytes_per_second;
    world.links.observe = [this](const Machine& from, const Machine& to, Duration /*since*/, double bytes) {
      sent[from.name] += bytes;
      received[to.name] += bytes;
      if (bytes > 1e6 && to.role == Role::agent) source_of[to.name] = from.name;
    };
  }

  static Workload readers_of_one_file(std::size_t count, bool is_shipped = true) {
    Workload workload;
    if (!is_shipped) workload.add("make", {}, {.output_bytes = big_bytes});
    const FileId big = is_shipped ? workload.ship(big_bytes) : FileId{0};
    const RuleId read = workload.add_rule("read");
    workload.task.rules[read].estimate = 80s;
    for (std::size_t reader = 0; reader < count; ++reader) {
      workload.add({.rule = read, .inputs = {big}}, 1, {.work = 80s});
    }
    return workload;
  }

  void start(bool is_shipped = true) {
    submit(readers_of_one_file(agents.size(), is_shipped));
    REQUIRE(run_until([this] { return !source_of.empty(); }, 1min));
    began = now();
  }

  /// Since the file began to reach the agents.
  double copies_until_read_on(std::size_t count) {
    const auto reading = [this] {
      return static_cast<std::size_t>(std::ranges::count_if(agents, &AgentMachine::is_computing));
    };
    REQUIRE(run_until([&] { return reading() >= count; }, 10min));
    return to_seconds(now() - began) / to_seconds(one_copy);
  }

  /// The third in the chain.
  AgentMachine& in_the_middle() {
    std::string name = board.name;
    for (int place = 0; place < 3; ++place) {
      const auto next = std::ranges::find(source_of, name, [](const auto& link) { return link.second; });
      REQUIRE(next != source_of.end());
      name = next->first;
    }
    return agent(name);
  }

  double most_received() const {
    return std::ranges::max_element(received, {}, [](const auto& entry) { return entry.second; })->second;
  }

  std::map<std::string, double> sent;
  std::map<std::string, double> received;
  std::map<std::string, std::string> source_of;
  Duration began{};
};

}  // namespace

TEST_CASE_FIXTURE(Spread, "a file that many read crosses each link once, and all links at the same time") {
  SUBCASE("shipped") { start(); }
  SUBCASE("made") { start(false); }
  CHECK(copies_until_read_on(16) < 1.4);
  for (const auto& entry : sent) CHECK(entry.second < 1.5 * big_bytes);
  finish();
}

TEST_CASE_FIXTURE(Spread, "a relay chain closes over a member that fails, and those behind keep what they have") {
  start();
  run_for(one_copy / 2);
  AgentMachine& victim = in_the_middle();
  note_fault();
  SUBCASE("killed") { kill(victim); }
  SUBCASE("frozen") { victim.pause(); }
  SUBCASE("cut off") { isolate(victim); }
  CHECK(copies_until_read_on(15) < 1.7);
  CHECK(most_received() < 1.1 * big_bytes);
  heal();
  finish();
}

TEST_CASE_FIXTURE(Spread, "a member that cannot reach the one ahead of it asks another") {
  start();
  run_for(one_copy / 2);
  const AgentMachine& behind = in_the_middle();
  note_fault();
  world.network.cut(agent(source_of.at(behind.name)), behind);
  CHECK(copies_until_read_on(16) < 2.4);
  CHECK(most_received() < 1.1 * big_bytes);
  heal();
  finish();
}

TEST_CASE_FIXTURE(Spread, "those behind a slow member go round it once those ahead have the file") {
  start();
  run_for(one_copy / 4);
  AgentMachine& slow = in_the_middle();
  slow.bytes_per_second /= 20;
  world.links.reshare(slow);
  CHECK(copies_until_read_on(15) < 4);
  finish();
}

TEST_CASE_FIXTURE(Spread, "a relay chain waits for its only source to return") {
  start();
  run_for(one_copy / 2);
  note_fault();
  board.pause();
  run_for(5s);
  board.resume();
  CHECK(copies_until_read_on(16) < 2.5);
  CHECK(most_received() < 1.1 * big_bytes);
  finish();
}

TEST_CASE("two tasks that form chains for one file on the same agents never wait for each other") {
  Story story(6, {.cores = 2});
  for (int task = 0; task < 2; ++task) story.submit(Spread::readers_of_one_file(6));
  REQUIRE(story.run_until([&] { return story.runs() == 6; }, 12s));
  story.finish();
}

}  // namespace artel::sim
