#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

std::string task_with_params(const std::string& rest) { return "params: {n: 3, all: [a, b], other: x}\n" + rest; }

/// What the first subtask's command is given.
std::string given_to(const std::string& rest, const std::vector<Variable>& overrides = {}) {
  std::string text;
  for (const auto& [name, value] : variables_of(Project().load(task_with_params(rest), overrides), SubtaskId{}))
    text.append(name).append("=").append(value).append(";");
  return text;
}

}  // namespace

TEST_CASE("a param reaches only the commands that name it") {
  CHECK(given_to("subtasks: {s: {run: echo n other $nn, outputs: out/$n}}").empty());
  CHECK(given_to("subtasks: {s: {run: 'echo ${#all} $((1 + (n))) other'}}") == "all=a b;n=3;");
  CHECK(given_to("subtasks: {s: {worker: w, env: {N: '${n}x $HOME $'}}}") == "n=3;N=3x $HOME $;");
  CHECK(given_to("env: {N: $n}\nsubtasks: {s: {run: r}}") == "N=3;");
}

TEST_CASE("a list of params can be replaced from the command line") {
  const auto all = [](const std::string& typed) { return given_to("subtasks: {s: {run: r $all}}", {{"all", typed}}); };
  CHECK(all("c") == "all=c;");
  CHECK(all("c, d") == "all=c d;");
  CHECK(all("[c, 'd,e']") == "all=c d,e;");
  CHECK(all("") == "all=;");
}

TEST_CASE("mistakes with params are named") {
  const auto mistake = [](const std::string& rest, const std::vector<Variable>& overrides = {}) {
    return Project().mistake(task_with_params(rest), overrides);
  };
  const std::string loop = "subtasks: {s: {run: r, foreach: {x: $all}}}";
  CHECK(mistake("subtasks: {s: {run: r, outputs: $all}}").starts_with("2: all is a list"));
  CHECK(mistake("vars: {n: 1}\nsubtasks: {s: {run: r}}").starts_with("1: 'n' is under both"));
  CHECK(mistake("subtasks: {s: {run: r, foreach: {n: 1..2}}}").starts_with("2: the variable 'n' is already set"));
  CHECK(mistake(loop, {{"all", "a,a"}}).starts_with("1: x takes the value 'a' twice"));
  CHECK(mistake(loop, {{"all", "a,,b"}}).starts_with("1: --set gives all an empty value"));
  CHECK(mistake(loop, {{"all", "[a"}}).starts_with("1: --set cannot read the list for all"));
}

}  // namespace artel::test
