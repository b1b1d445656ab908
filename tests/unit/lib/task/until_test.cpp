#include "lib/graph/growing_graph.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

std::string loop_with(const std::string& keys, const std::string& until = "{t: stop/$t}") {
  return "until: " + until + "\nsubtasks:\n  s: {run: r, " + keys + "}";
}

}  // namespace

TEST_CASE("a range may have a step") {
  const auto values = [](const std::string& range) {
    return names(Project().load("subtasks: {s: {run: r, foreach: {i: " + range + "}}}"));
  };
  CHECK(values("10..35..10") == "s[10] s[20] s[30]");
  CHECK(values("08..12..4") == "s[08] s[12]");
  CHECK(Project().mistake("subtasks: {s: {run: r, foreach: {i: 1..9..0}}}").starts_with("1: the range's step"));
}

TEST_CASE("a loop's cap costs nothing until it is reached") {
  const Task task = Project().load(loop_with("foreach: {t: 1..1000000000}, optional_outputs: stop/$t"));
  CHECK(task.loops.at(0).cap == 1'000'000'000);
  CHECK(task.subtasks.size() < 5);
  CHECK(with_first_rounds(task).commands() == subtasks_per_window);
}

TEST_CASE("a path that one subtask makes does not wait for a loop whose outputs look like it") {
  const Task task = Project().load(R"(
until: {t: stop/$t, k: done/$k}
subtasks:
  judge: {run: r, foreach: {t: 1..9}, optional_outputs: stop/$t}
  draw: {run: r, inputs: stop/$t, outputs: v/0}
  refine: {run: r, foreach: {k: 1..9}, inputs: v/$((k-1)), outputs: v/$k, optional_outputs: done/$k}
  show: {run: r, inputs: v/0, outputs: shown}
)");
  CHECK(std::ranges::find(task.rules, "show", &Rule::name)->stage == 1);
}

TEST_CASE("mistakes with until are named") {
  const auto mistake = [](const std::string& keys, const std::string& until = "{t: stop/$t}") {
    return Project().mistake(loop_with(keys, until));
  };
  const std::string judge = "foreach: {t: 1..9}, optional_outputs: stop/$t";
  CHECK(mistake(judge).empty());
  CHECK(mistake(judge, "{t: stop}").starts_with("1: each round needs a file of its own"));
  CHECK(mistake(judge, "{i: stop/$i}").starts_with("1: no subtask has i in its 'foreach'"));
  CHECK(mistake(judge + ", checkpoint: true").starts_with("3: 'checkpoint' is the path"));
  CHECK(mistake(judge, "{t: halt/$t}").starts_with("1: no subtask of the loop over t may make"));
  CHECK(mistake("foreach: {t: 1..9}, outputs: stop/$t").starts_with("3: every round must make"));
  CHECK(mistake("foreach: {t: [a, b]}, optional_outputs: stop/$t").starts_with("3: t is under 'until'"));
  CHECK(mistake("foreach: {t: -1..9}, optional_outputs: stop/$t").starts_with("3: rounds count from 0"));
  CHECK(mistake(judge + ", checkpoint: '*.state'").find("'*.state' cannot be a glob") != std::string::npos);
  CHECK_THROWS_WITH(Project().load(loop_with(judge + ", inputs: u/$((t-1)), outputs: u/$t")),
                    doctest::Contains("task.yaml:3: in s[1], the input 'u/0' is made by no subtask"));
}

}  // namespace artel::test
