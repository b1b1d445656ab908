#include <fmt/format.h>

#include <set>

#include "lib/graph/graph.hpp"
#include "tests/unit/lib/task/growing.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

/// As in "a(x y) b()": each command with its inputs, sorted.
std::string outline(const Task& task) {
  const Graph graph(task);
  std::set<std::string> commands;
  for (const SubtaskId id : task.subtasks.ids()) {
    if (!graph.is_command(id) || task.subtasks[id].is_retired) continue;
    std::set<std::string> inputs;
    for (const FileId input : graph.all_inputs(id)) inputs.insert(task.files[input].path);
    commands.insert(fmt::format("{}({})", name_of(task, id), fmt::join(inputs, " ")));
  }
  return fmt::to_string(fmt::join(commands, " "));
}

std::string value_of(const Task& task, std::size_t subtask, std::string_view name) {
  std::string value = "unset";
  for (const Variable& variable : variables_of(task, static_cast<SubtaskId>(subtask)))
    value = variable.name == name ? variable.value : value;
  return value;
}

}  // namespace

TEST_CASE("a condition is read in the forms that people type") {
  const Project project;
  project.write("s.csv", "id,kind,depth,r2,on\na,tumour,40,x.fq,TRUE\nb,wild-type,10,,no\nc,tumour,5,,1\n");
  const auto source = [](const std::string& when) {
    return "subtasks:\n  z: {run: r}\n  s:\n    foreach: s.csv\n    run: r\n    when: " + when + '\n';
  };
  const auto kept = [&](const std::string& when) {
    std::string ids;
    for (const Subtask& subtask : project.load(source(when)).subtasks)
      ids += subtask.values.empty() ? "" : subtask.values.front();
    return ids;
  };
  for (const char* when :
       {"$kind == tumour", "kind == \"tumour\"", "${kind}=='tumour'", "$kind != 'wild-type'", "$on", "$on == true",
        "'\"$kind\" == \"tumour\"'", "'!($kind != tumour)'", "depth % 10 != 0 || depth > 10"}) {
    CAPTURE(when);
    CHECK(kept(when) == "ac");
  }
  CHECK(kept("$kind == tumour && $depth >= 30") == "a");
  CHECK(kept("$r2 != ''") == "a");
  CHECK(kept("$((depth + 1 == 11))") == "b");
  CHECK(kept("$depth == 5.0") == "c");
  CHECK(kept("$id == b && $depth > 1 || $id == q && $kind > 1") == "b");
  CHECK(kept("$depth > 9.5 && $depth <= 10.0") == "b");
  CHECK(says(project.mistake(source("$kind == tumour and $depth > 3")), "write &&"));
  CHECK(kept("false").empty());
  CHECK(says(project.mistake(source("knid == tumour")), "6: the variable 'knid' is not set; did you mean 'kind'?"));
  CHECK(says(project.mistake(source("$kind == wild-type")), "compare text in quotes"));
  CHECK(says(project.mistake(source("$depth = 5")), "cannot read"));
}

TEST_CASE("a condition or a need takes the value that a group's rows agree on") {
  const Project project;
  project.write("s.csv", "id,lane,kind,gb\na,1,t,2\na,2,t,2\nb,1,t,1\nc,1,n,1\nc,2,n,1\n");
  const auto source = [](const std::string& key) {
    return "subtasks:\n  s:\n    foreach: {sheet: s.csv, by: id}\n    run: r\n    " + key + '\n';
  };
  CHECK(project.load(source("when: $kind == t")).subtasks.size() == 2);
  CHECK(project.load(source("memory: ${gb}G")).needs_of(SubtaskId{0}).memory == std::uint64_t{2} << 30U);
  CHECK(says(project.mistake(source("when: $lane == 1")), "the rows of 'a' differ in 'lane'"));
  CHECK(says(project.mistake(source("inputs: '**.csv'")), "must be a whole name"));
}

TEST_CASE("what a condition leaves out is missed only by those who name it") {
  const auto source = [](const std::string& input) {
    return "params: {qc: no}\nresults: [all, qc/1]\nsubtasks:\n  q: {foreach: {i: 1..2}, when: $qc, run: r, outputs: "
           "qc/$i}\n"
           "  all: {run: r, after: q, outputs: all, inputs: " +
           input + "}";
  };
  const Project project;
  CHECK(outline(project.load(source("qc/*"))) == "all()");
  CHECK(outline(project.load(source("qc/*"), {{"qc", "yes"}})) == "all(qc/1 qc/2) q[1]() q[2]()");
  CHECK(says(project.mistake(source("qc/1")), "the `when` of 'q' leaves its maker out"));
}

TEST_CASE("a condition and needs wait for the values that a directory gives") {
  const Task posted = Project().load(R"(
subtasks:
  split: {run: r, outputs: parts/}
  s: {run: r, foreach: parts/$n, when: n > 1, cores: $n, memory: ["${n}K", 1M], estimate: "${n}s"}
)");
  const Task grown = grow_task(posted, {{"parts/", {"parts/1", "parts/3"}}});
  std::size_t count = 0;
  for (const SubtaskId id : grown.subtasks.ids()) {
    if (!grown.subtasks[id].settings) continue;
    ++count;
    CHECK(name_of(grown, id) == "s[3]");
    CHECK(grown.needs_of(id) == Resources{.cores = 3, .memory = 3072});
    CHECK(grown.larger_memory_of(id) == std::vector<std::uint64_t>{1 << 20});
    CHECK(grown.estimate_of(id) == 3s);
  }
  CHECK(count == 1);
}

TEST_CASE("a sheet's rows are grouped, and a path stands for all of a group") {
  const Project project({"a1", "a2", "a1b", "b3"});
  project.write("u.csv", "Lane;Sample ID;r1;r2\r\n1;a;a1;a1b\r\n3;b;b3;\r\n2;a;a2;\r\n");
  const Task task = project.load(R"(
subtasks:
  m: {foreach: {sheet: u.csv, by: sample id}, run: r $lane, inputs: [$r1, $r2], outputs: $sample_id-$lane}
)");
  CHECK(outline(task) == "m[a](a1 a1b a2) m[b](b3)");
  CHECK(value_of(task, 0, "lane") == "1 2");
  CHECK(value_of(task, 0, "r2") == "a1b");
  CHECK(task.results.size() == 3);
  CHECK(says(project.mistake("subtasks: {m: {foreach: {sheet: u.csv, by: [smaple]}, run: r}}"),
             "no column 'smaple'; use one of: Lane, Sample_ID"));
}

TEST_CASE("comments above a sheet's header are skipped, unless the last is the header") {
  const Project project;
  for (const char* top : {"# made today, by hand\n\nid,n\n", "#note,here\nid,n\n", "#id,n\n", "# a\n# id,n\n",
                          "# a,,\n\"# b, c\",\nid,n\n"}) {
    CAPTURE(top);
    project.write("s.csv", std::string(top) + "a,1\nb,2\n");
    CHECK(outline(project.load("subtasks: {s: {foreach: s.csv, run: r $id $n}}")) == "s[a,1]() s[b,2]()");
  }
  project.write("s.csv", "# top\nid,n\n#a,1\n");
  CHECK(load_task_file(project.folder() / "task.yaml").remarks.at(0).starts_with("s.csv:3: the row starts with '#'"));
}

TEST_CASE("two stars stand for any number of folders") {
  const Project project({"d/a.csv", "d/x/b.csv", "d/x/y/c.csv", "d/x/y/c.txt", "d/.h/e.csv"});
  const auto reading = [](const std::string& glob) {
    return "subtasks: {m: {run: r, outputs: d/p/q/r/made.csv}, s: {run: r, inputs: '" + glob + "'}}";
  };
  CHECK(outline(project.load(reading("d/**/*.csv"))) == "m() s(d/a.csv d/p/q/r/made.csv d/x/b.csv d/x/y/c.csv)");
  CHECK(outline(project.load(reading("**/y/*.txt"))) == "m() s(d/x/y/c.txt)");
  CHECK(outline(project.load(reading("d/x/**"))) == "m() s(d/x/b.csv d/x/y/)");
  CHECK(says(project.mistake(reading("**/x/**/c.csv")), "only once"));
  CHECK(says(project.mistake("subtasks: {s: {run: r, foreach: d/**/$x.csv}}"), "cannot go over '**'"));

  const Task posted = project.load(R"(
subtasks:
  split: {run: r, outputs: parts/}
  each: {run: r, foreach: parts/$p, outputs: out/$p/deep/n}
  s: {run: r, inputs: out/**/n}
)");
  const Task grown = grow_task(posted, {{"parts/", {"parts/a"}}});
  CHECK(says(outline(grown), "s(out/a/deep/n)"));
}

TEST_CASE("an included file brings its subtasks, and keeps its own settings to them") {
  const Project project;
  project.write("steps/a.yaml",
                "include: [b.yaml, ../task.yaml]\nparams: {n: 1, m: 5}\nenv: {E: a}\nshell: sh\n"
                "subtasks: {a: {run: r $n $m, outputs: a/}}");
  project.write("steps/b.yaml", "subtasks:\n  b: {run: r, foreach: a/$x, inputs: $bad}\n");
  const std::string source = "include: steps/a.yaml\nparams: {n: 2, bad: ''}\nsubtasks: {top: {run: r}}";
  const Task task = project.load(source);
  CHECK(outline(grow_task(task, {{"a/", {"a/1"}}})) == "a() b[1]() top()");
  CHECK(value_of(task, 0, "E") + value_of(task, 1, "E") + value_of(task, 1, "n") + value_of(task, 1, "m") ==
        "unseta25");
  CHECK(task.shell_of(task.rules.front()).empty());
  CHECK_THROWS_WITH(project.load(source, {{"bad", "gone"}}),
                    doctest::Contains("/steps/b.yaml:2: in b[*], the input 'gone'"));
  CHECK_THROWS_WITH(project.load("include: steps/b.yaml\nsubtasks: {b: {run: r}}"),
                    doctest::Contains("b.yaml:2: another file has a subtask 'b'"));
  CHECK(says(project.mistake("\ninclude: none.yaml"), "2: "));
}

TEST_CASE("a target leaves only what it needs") {
  const Project project;
  project.load(R"(
subtasks:
  a: {run: r, foreach: {i: 1..2, j: [x]}, outputs: a/$i}
  b: {run: r, foreach: {i: 1..2}, inputs: a/$i, outputs: b/$i}
  split: {run: r, inputs: a/1, outputs: parts/}
  each: {run: r, foreach: parts/$p, inputs: parts/$p, outputs: done/$p}
  all: {run: r, inputs: [b/*, done/*], outputs: all}
)");
  const auto aimed_at = [&](const std::vector<std::string>& targets) {
    Task task = load_task_file(project.folder() / "task.yaml").reload({}, targets).task;
    validate(task);
    if (task.grows()) task = grow_task(task, {{"parts/", {"parts/p", "parts/q"}}});
    std::set<std::string> results;
    for (const FileId result : task.results) results.insert(task.files[result].path);
    return fmt::format("{} -> {}", outline(task), fmt::join(results, " "));
  };
  CHECK(aimed_at({"./b/2"}) == "a[2,x]() b[2](a/2) -> b/2");
  CHECK(aimed_at({"a[1]", "b[2]"}) == "a[1,x]() a[2,x]() b[2](a/2) -> a/1 b/2");
  CHECK(aimed_at({"split"}) == "a[1,x]() split(a/1) -> parts/");
  CHECK(aimed_at({"each"}) == "a[1,x]() a[2,x]() each[p](parts/p) each[q](parts/q) split(a/1) -> done/p done/q");
  CHECK(aimed_at({"done/q"}).ends_with("split(a/1) -> done/q"));
  CHECK_THROWS_WITH(aimed_at({"splti"}), doctest::Contains("did you mean 'split'?"));
}

TEST_CASE("software and secrets become inputs and needs") {
  const Project project({"e.yml", "t.SIF"});
  const auto rule_with = [&](const std::string& keys) {
    const Task task = project.load("conda: e.yml\nsubtasks: {s: {run: r, " + keys + "}}");
    return fmt::format("{} {} {}", outline(task), task.rules.front().software.source,
                       fmt::join(task.rules.front().needs.features, "+"));
  };
  CHECK(rule_with("secrets: KEY") == "s(e.yml) e.yml $KEY+conda");
  CHECK(rule_with("conda: py312") == "s() py312 ");
  CHECK(rule_with("conda: false") == "s()  ");
  CHECK(rule_with("container: t.SIF") == "s(t.SIF) t.SIF apptainer");
  CHECK(rule_with("container: 'debian:12'") == "s() docker://debian:12 container");
  for (const char* keys : {"secrets: {KEY: hunter2}", "secrets: [KEY=hunter2]"}) {
    const std::string message = project.mistake(fmt::format("subtasks: {{s: {{run: r, {}}}}}", keys));
    CHECK(says(message, "takes only names"));
    CHECK_FALSE(says(message, "hunter2"));
  }
  CHECK(says(project.mistake("subtasks: {s: {run: r, container: --privileged}}"), "cannot be"));
  CHECK(says(project.mistake("subtasks: {s: {run: r, memory: [2G, 1G]}}"), "must rise"));
  CHECK(says(project.mistake("budget: 1\nsubtasks: {s: {run: r, memory: [1G, 2G]}}"), "one size of memory"));
}

}  // namespace artel::test
