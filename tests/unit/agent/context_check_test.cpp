#include "lib/graph/mentions.hpp"
#include "sim/soak/rerun.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {

TEST_CASE("a command mentions its words and its absolute paths, with its variables filled in") {
  const std::vector<Variable> variables{{"dir", "/data"}, {"flags", "-I/include --ref=/ref.fa"}};
  const auto found = mentions_in(R"sh(time tool "$dir/a b" ~/c <in/x >/log; python -c "open('/d')" https://e/f)sh", {},
                                 variables, {{"HOME", "/home"}});
  for (const char* name : {"tool", "python", "/data/a b", "/home/c", "/log", "/d", "/include", "/ref.fa"})
    CHECK_MESSAGE(found.contains(name), name);
  for (const char* name : {"/x", "in/x", "//e/f", "/home"}) CHECK_MESSAGE(!found.contains(name), name);
}

TEST_CASE("a URL of a local file mentions its path") {
  const Mentions found = mentions_in(
      "curl file:///a%20b file://localhost/c http://localhost/x; tool \"open('file:/d?mode=ro')\" sqlite:////e", {}, {},
      {});
  for (const char* name : {"/a b", "/c", "/d", "/e"}) CHECK_MESSAGE(found.contains(name), name);
  CHECK_FALSE(found.contains("/x"));
}

TEST_CASE("a command's text shows which paths it writes") {
  const Mentions found = mentions_in(
      "cp /a /b 2> /c; tool -o /d --log=/e /f >> /g; dd if=/h of=/i | tee -a /j >(cat /k); sh -c 'cat /l > /m'", {}, {},
      {});
  std::map<Use, std::string> paths;
  for (const auto& [name, use] : found) paths[use] += name.starts_with('/') ? name : "";
  CHECK(paths == std::map<Use, std::string>{
                     {Use::unknown, "/a/f/h/k/l"}, {Use::written, "/b/c/d/i/m"}, {Use::appended, "/e/g/j"}});
}

TEST_CASE("on unlike machines a run is reused on the word of the agent that made it, and of nobody else") {
  for (std::size_t agents = 2; agents <= 6; ++agents) {
    Story story(agents);
    for (std::uint64_t version = 0; AgentMachine & agent : story.agents) agent.software = ++version;
    story.submit(bag(agents, {}));
    const auto has_ended = [&] { return story.ledger(story.task).ending.has_value(); };
    REQUIRE(story.run_until(has_ended, 1min));
    const TaskId first = story.task;
    AgentMachine& maker = story.agent(story.runs(0).back().agent);
    const std::size_t its_runs = story.runs_on(maker);

    story.task = rerun(story, first, [](Workload&) {});
    REQUIRE(story.run_until(has_ended, 1s));
    CHECK(story.runs() == 0);

    story.note_fault();
    const bool is_gone = agents % 2 == 0;
    is_gone ? story.kill(maker) : void(maker.software = 99);
    story.task = rerun(story, first, [](Workload&) {});
    CHECK(story.finish().elapsed < (is_gone ? 6s : 2s));
    CHECK(story.runs() == its_runs);
  }
}

}  // namespace artel::sim
