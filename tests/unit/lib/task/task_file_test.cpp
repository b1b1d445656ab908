#include <fmt/format.h>

#include <algorithm>

#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

/// What these `inputs` come to, in a task that has these other subtasks.
std::string resolve(const Project& project, const std::string& list, const std::string& others = "") {
  return inputs(project.load("subtasks: {reader: {run: x, inputs: " + list + "}, " + others + "}"), "reader");
}

std::string unroll(const Project& project, const std::string& loop) {
  return names(project.load("vars: {n: 3}\nsubtasks:\n  s:\n    run: x\n    foreach: " + loop));
}

TEST_CASE("file names give the edges of a coupled task") {
  const Task task = Project({"solver"})
                        .load(R"(
vars: {n: 8, steps: 2}
subtasks:
  init:
    foreach: {p: 1..$n}
    inputs: [solver]
    outputs: [state/0/$p, edge/0/$p]
    run: ./solver init $p
  step:
    foreach: {t: 1..$steps, p: 1..$n}
    inputs:
      - solver
      - state/$((t-1))/${p}
      - edge/$((t-1))/$((p%n+1))
    outputs: [state/$t/$p, edge/$t/$p]
    run: ./solver step
results: [state/$steps/*]
)",
                              {{"n", "2"}});
  CHECK(task.name == "task");
  CHECK(names(task) == "init[1] init[2] step[1,1] step[1,2] step[2,1] step[2,2]");
  CHECK(inputs(task, "step[2,2]") == "edge/1/1 solver state/1/2");
  CHECK(paths(task, task.results) == "state/2/1 state/2/2");
  CHECK(task.rules.front().run == "./solver init $p");
  CHECK(task.env.front().value == "2");
}

TEST_CASE("settings are read as text, and may use the task's variables") {
  const Task task = Project().load(R"(
name: 007
vars: {n: 4, id: 010}
env: {PATH: /opt/bin, NOTE: $n}
shell: sh -e
deadline: 1h30m
reward: 2.5
subtasks:
  a: &common
    run: true
    cores: $n
    memory: $((n*2))G
    gpus: 1.0
    tags: [z, v$id, z]
    estimate: 90
    timeout: ${n}m
    retries: 2
    cache: false
    deadline: 5m
    prefer: {cores: 16}
  b: {<<: *common, cores: 1, env: {MODE: fast}, inputs: }
)");
  CHECK(task.name == "007");
  CHECK(task.env.back().value == "$n");
  CHECK(task.shell == std::vector<std::string>{"sh", "-e"});
  CHECK(task.deadline == 90min);
  CHECK(task.reward == 2.5);
  const Rule& a = task.rules.front();
  CHECK(a.needs == Resources{4, std::uint64_t{8} << 30U, 1, {"v010", "z"}});
  CHECK((a.estimate == 90s && a.timeout == 4min && a.retries == 2));
  const Rule& b = task.rules.back();
  CHECK((b.run == "true" && b.needs.cores == 1 && b.needs.gpus == 1 && b.env.front().value == "fast"));
}

TEST_CASE("JSON is a task file, with its nulls, tabs and escapes") {
  const Task task = Project().load(
      "{\n\t\"subtasks\": {\"t\":{\"run\": \"a\\\\ud83d\", \"inputs\": [], \"tags\": [], \"timeout\": null,\n"
      "\t\t\"outputs\": [\"d\\/\\u044f\\ud83d\\ude00\"]}}}",
      {}, "made.txt");
  CHECK(task.name == "made");
  CHECK(task.rules.front().run == "a\\ud83d");
  CHECK(paths(task, task.results) == "d/я😀");
  CHECK(Project().load(R"({subtasks: {t: {run: '\ud83d\ude00'}}})").rules.front().run == R"(\ud83d\ude00)");
}

TEST_CASE("loops run over lists, ranges and their products") {
  const Project project;
  CHECK(unroll(project, "{x: [007, b c, $n], i: -1..0}") == "s[007,-1] s[007,0] s[b c,-1] s[b c,0] s[$n,-1] s[$n,0]");
  CHECK(unroll(project, "{i: 08 .. 10}") == "s[08] s[09] s[10]");
  CHECK(unroll(project, "{i: -01..1}") == "s[-01] s[000] s[001]");
  CHECK(unroll(project, "{i: 1..02}") == "s[01] s[02]");
  CHECK(unroll(project, "{i: 09..10, j: 9..$i}") == "s[09,9] s[10,9] s[10,10]");
  CHECK(unroll(project, "{i: 1..$n, j: $((i+1))..$n}") == "s[1,2] s[1,3] s[2,3]");
  CHECK(unroll(project, "{i: 9223372036854775807..9223372036854775807}") == "s[9223372036854775807]");
}

TEST_CASE("a pattern sets variables from the files that match") {
  const Project project({"reads/a_b_R1.fq", "reads/a_b_R2.fq", "reads/c_R1.fq", "reads/.d_R1.fq", "reads/_R1.fq",
                         "runs/x/x_1_2.log", "runs/y/z_3.log", "runs/note"});
  CHECK(unroll(project, "reads/${s}_R1.fq") == "s[a_b] s[c]");
  CHECK(unroll(project, "reads/${s}_${end}.fq") == "s[a_b,R1] s[a_b,R2] s[c,R1]");
  CHECK(unroll(project, "reads/${s}_R?.fq") == "s[a_b] s[c]");
  CHECK(unroll(project, "runs/$r/") == "s[x] s[y]");
  CHECK(unroll(project, "runs/$r/${r}_${part}.log") == "s[x,1_2]");
  CHECK(unroll(project, "[{k: 1..2}, 'reads/${s}_R$k.fq']") == "s[1,a_b] s[1,c] s[2,a_b]");
}

TEST_CASE("leftovers of an earlier run are never read from disk") {
  const Task task = Project({"a.txt", "a.count.txt", "all.txt"}).load(R"(
subtasks:
  count: {foreach: $x.txt, inputs: $x.txt, outputs: $x.count.txt, run: x}
  sum: {inputs: "*.txt", outputs: all.txt, run: x}
)");
  CHECK(names(task) == "count[a] sum");
  CHECK(inputs(task, "sum") == "a.count.txt a.txt");
  CHECK(std::ranges::count_if(task.files, [](const File& file) { return !file.maker; }) == 1);
}

TEST_CASE("a value is never a glob, whatever is in it") {
  const std::vector<std::string> odd{"*",   "-n",         "$HOME", "$((1))", "[ab]", "a",
                                     "a b", "it's \"x\"", "мост",  "x\ny",   "\\"};
  const Project project;
  for (const std::string& name : odd) project.write("in/" + name, "");
  const Task task = project.load(R"(
subtasks:
  copy: {foreach: in/$f, inputs: in/$f, outputs: out/$f, run: x}
  gather: {inputs: out/*, run: x}
)");
  for (const std::string& name : odd) CHECK(inputs(task, "copy[" + name + "]") == "in/" + name);
  CHECK(find(task, "gather").inputs.size() == odd.size());
}

TEST_CASE("odd names can be typed as they are") {
  const Project project(
      {"scan[1].png", "scan1.png", "scan2.png", "[old]/a.txt", "a*b", "acb", "$5", "$x", "я", ".env"});
  CHECK(resolve(project, "'scan[1].png'") == "scan[1].png");
  CHECK(resolve(project, "'scan[12].png'") == "scan1.png scan2.png");
  CHECK(resolve(project, "'[old]/*.txt'") == "[old]/a.txt");
  CHECK(resolve(project, "'a[*]b'") == "a*b");
  CHECK(resolve(project, "[$5, $$x]") == "$5 $x");
  CHECK(resolve(project, "'?'") == "я");
  CHECK(resolve(project, "'.e*'") == ".env");
  CHECK(resolve(project, "'./[old]//a.txt'") == "[old]/a.txt");
  CHECK(resolve(project, "'m[1]/x'", "w: {run: x, outputs: ['m[1]/', m1/]}") == "m[1]/");
}

TEST_CASE("directories") {
  const Project project({"data/a", "data/deep/b", "data/stale", "out/old"});
  SUBCASE("anything under an output directory means all of it") {
    const std::string maker = "w: {run: x, outputs: out/}";
    for (const char* path : {"out", "out/", "out/old", "out/x/y", "out/*.txt", "'o*/z'"}) {
      CHECK(resolve(project, path, maker) == "out/");
    }
  }
  SUBCASE("a shipped directory takes in what else is listed from it") {
    CHECK(resolve(project, "[data/a, data, data/deep/]") == "data/");
    CHECK(resolve(project, "data/a", "other: {run: x, inputs: data/}") == "data/a");
    CHECK(resolve(project, "data/*/") == "data/deep/");
  }
  SUBCASE("a folder that subtasks write into stands for the things in it") {
    const Task task =
        project.load("subtasks: {w: {run: x, inputs: data/, outputs: data/stale}, r: {run: x, inputs: data/}}");
    CHECK(inputs(task, "w") == "data/a data/deep/");
    CHECK(inputs(task, "r") == "data/a data/deep/ data/stale");
  }
  SUBCASE("links are followed") {
    std::filesystem::create_directory_symlink("data/deep", project.folder() / "link");
    CHECK(resolve(project, "link/*") == "link/b");
  }
}

TEST_CASE("after names a rule or one subtask, and parents move ahead only as needed") {
  const Task task = Project().load(R"(
subtasks:
  first: {run: x}
  last: {run: x, after: [step, none, "step[1]"]}
  echo: {run: x, foreach: {i: 1..2}, after: "step[$((3-i))]"}
  step: {run: x, foreach: {i: 1..2}}
  none: {run: x, foreach: {i: []}}
)");
  CHECK(names(task) == "first step[1] step[2] last echo[1] echo[2]");
  CHECK(find(task, "last").after == std::vector{SubtaskId{1}, SubtaskId{2}});
  CHECK(find(task, "echo[1]").after == std::vector{SubtaskId{2}});
}

TEST_CASE("results are by default the outputs that nobody reads") {
  const std::string source = "subtasks: {a: {run: x, outputs: [p, q]}, b: {run: x, inputs: p, outputs: r/}}\n";
  const Project project;
  const Task task = project.load(source);
  CHECK(paths(task, task.results) == "q r/");
  CHECK(project.load(source + "results: []").results.empty());
}

TEST_CASE("the examples load") {
  const auto examples = std::filesystem::path(ARTEL_SOURCE_DIR) / "examples";
  const Task heat = load_task_file(examples / "heat/task.yaml", {{"steps", "2"}}).task;
  CHECK(inputs(heat, "step[2,1]") == "bottom/1/8 solver strip/1/1 top/1/2");
  const Task words = load_task_file(examples / "wordcount/task.yaml").task;
  CHECK(inputs(words, "count[the cook's notes.txt]") == "texts/the cook's notes.txt");
}

}  // namespace
}  // namespace artel::test
