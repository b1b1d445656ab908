#include <fmt/format.h>

#include "tests/unit/lib/task/growing.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

/// As in "a: x y; b: z", with the machine's folder left out.
std::string absolute_inputs(const Task& task, const Project& machine) {
  std::vector<std::string> lines;
  for (const SubtaskId id : task.subtasks.ids()) {
    if (task.subtasks[id].absolute_paths().empty()) continue;
    std::string& line = lines.emplace_back(name_of(task, id) + ':');
    for (const std::string& path : task.subtasks[id].absolute_paths())
      line +=
          ' ' + (path.starts_with(machine.folder().native()) ? path.substr(machine.folder().native().size()) : path);
  }
  std::ranges::sort(lines);
  return fmt::to_string(fmt::join(lines, "; "));
}

std::string results_of(const Task& task) {
  std::vector<std::string> paths;
  for (const FileId id : task.results) paths.push_back(task.files[id].path + (task.files[id].is_only_kept ? "?" : ""));
  std::ranges::sort(paths);
  return fmt::to_string(fmt::join(paths, " "));
}

}  // namespace

TEST_CASE("absolute inputs are not shipped, and need not be on this machine") {
  const Project machine({"reads/a.fq", "reads/b.fq", "reads/notes"});
  const auto load = [&](const std::string& rules) {
    return Project().load(fmt::format("vars: {{m: {}}}\nsubtasks:\n{}", machine.folder().native(), rules));
  };
  const Task named = load("  s: {run: r, inputs: [/no//where/./x/, /no/where/x, '$m/reads/*.fq']}");
  CHECK(named.files.empty());
  CHECK(absolute_inputs(named, machine) == "s: /no/where/x /reads/a.fq /reads/b.fq");
  CHECK(absolute_inputs(load("  s: {run: r, foreach: $m/reads/$n.fq, inputs: $m/reads/$n.fq}"), machine) ==
        "s[a]: /reads/a.fq; s[b]: /reads/b.fq");

  const Task posted = load(R"(
  cut: {run: r, outputs: parts/}
  s: {run: r, foreach: parts/$p, inputs: [parts/$p, '$m/reads/$p*', /else/$p]}
  t: {run: r, foreach: [parts/$p, $m/reads/$p.$kind], inputs: $m/reads/$p.$kind}
)");
  std::filesystem::remove_all(machine.folder() / "reads");
  CHECK(absolute_inputs(grow_task(posted, {{"parts/", {"parts/b"}}}), machine) ==
        "s[b]: /else/b /reads/b.fq; t[b,fq]: /reads/b.fq");
}

TEST_CASE("mistakes with absolute paths are named") {
  const auto mistake = [](const std::string& keys, const std::string& top = "") {
    return Project().mistake(top + "subtasks: {s: {run: r, " + keys + "}}");
  };
  CHECK(mistake("inputs: /no/where/*.fq").starts_with("1: in s, nothing on this machine matches '/no/where/*.fq'"));
  CHECK(mistake("foreach: /no/where/$x.fq").starts_with("1: no file on this machine matches"));
  CHECK(mistake("inputs: /").starts_with("1: in s, '/' is the whole machine"));
  CHECK(mistake("inputs: /a/../b").starts_with("1: in s, '/a/../b' has '..' in it"));
  CHECK(mistake("outputs: /a").starts_with("1: in s, '/a' leaves the task's folder"));
  CHECK(mistake("inputs: /a", "verify: 0.01\n").starts_with("2: in s, volunteers cannot see '/a'"));
}

TEST_CASE("what a task keeps is a result that is not brought") {
  const auto source = [](const std::string& keys) {
    return keys + R"(
subtasks:
  a: {run: r, foreach: {i: 1..2}, outputs: mid/$i.bam}
  b: {run: r, inputs: mid/, outputs: [index/, log]}
  c: {run: r, inputs: index/, outputs: last}
)";
  };
  CHECK(results_of(Project().load(source("keep: ['mid/*.bam', log]"))) == "last log mid/1.bam? mid/2.bam?");
  CHECK(results_of(Project().load(source("keep: [mid, index/part, log]\nresults: [last, mid/2.bam]"))) ==
        "index/? last log? mid/1.bam? mid/2.bam");
  CHECK(
      Project().mistake(source("keep: [lats]")).starts_with("1: 'keep' names 'lats', which no subtask makes; did you"));
}

TEST_CASE("what a task keeps may come of a directory that is yet to be made") {
  for (const std::string results : {"", "results: [all]\n"}) {
    const Task posted = Project().load(results + R"(keep: [done/]
subtasks:
  cut: {run: r, outputs: parts/}
  each: {run: r, foreach: parts/$p, inputs: parts/$p, outputs: done/$p}
  join: {run: r, inputs: done/, outputs: all}
)");
    CHECK(results_of(grow_task(posted, {{"parts/", {"parts/x", "parts/y"}}})) == "all done/x? done/y?");
  }
}

}  // namespace artel::test
