#include "lib/task/load/pitfalls.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

std::string pitfalls_in(const Project& project, const std::string& source) {
  const auto is_given = [](std::string_view name) { return name == "TMPDIR"; };
  return fmt::to_string(fmt::join(find_pitfalls(project.load(source), project.folder(), is_given), "\n"));
}

/// The script's lines may be of any shape.
std::string task_running(std::string_view script, std::string_view keys = "") {
  std::string source = fmt::format("vars: {{known: 1}}\nsubtasks:\n  a:\n    {}\n    run: |\n      ", keys);
  for (const char character : script) source += character == '\n' ? std::string("\n      ") : std::string{character};
  return source;
}

bool says(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("a variable that nothing sets is warned of") {
  const Project project;
  for (const char* script : {"echo $x", "echo \"x=$x\"", "tool --x ${x}", "awk -v x=$x 1", "echo \"$(cat \"$x\")\"",
                             "cat <<END\n$x\nEND", "# don't\necho ${x%.txt}", "case 1 in 1) echo $x;; esac"}) {
    CAPTURE(script);
    CHECK(says(pitfalls_in(project, task_running(script)), "in a, nothing sets $x,"));
  }
  for (const char* script :
       {"echo $known $TMPDIR $HOME $RANDOM $1 $$ $? $@", "awk '{print $NF}'", "echo \"$(awk '{print $NF}')\"",
        "echo \\$x", "x=1; echo $x", "for x in 1; do echo $x; done", "read -r x; echo $x", "echo ${x:-1} ${y?}",
        "echo # $x", "cat <<'END'\n$x\nEND", "source ./env; echo $x", ". ./env; echo $x", "echo $((x = 1)) $x",
        "(x=1; echo $x)", "if [ -n \"$x\" ]; then echo $x; fi"}) {
    CAPTURE(script);
    CHECK(pitfalls_in(project, task_running(script)) == "");
  }
  CHECK(pitfalls_in(project, "shell: perl\n" + task_running("print $x")) == "");
  project.write("rows.csv", "sample,dose (mg)\nash,5\n");
  CHECK(says(pitfalls_in(project, task_running("echo $dose", "foreach: rows.csv")), "only $sample, $dose_mg"));
}

TEST_CASE("a gather that would join 10 before 2 is warned of") {
  const Project project;
  const auto gather = [&](std::string_view range, std::string_view run = "cat p/*") {
    return pitfalls_in(project, fmt::format("subtasks:\n  part: {{foreach: {{i: {}}}, outputs: p/$i.txt, run: a}}\n"
                                            "  join: {{inputs: p/*, run: {}}}",
                                            range, run));
  };
  CHECK(says(gather("1..12"), "puts 'p/12.txt' before 'p/2.txt'"));
  CHECK(says(gather("1..300"), "pad the loop's numbers"));
  CHECK(gather("01..12") == "");
  CHECK(gather("1..9") == "");
  for (const char* run : {"ls -v p/*", "ls p/* | sort -V", "echo $((2 * 3))"}) CHECK(gather("1..12", run) == "");
}

TEST_CASE("a script with Windows line ends is warned of, where that breaks it") {
  const Project project;
  project.write("a.sh", "#!/bin/sh\r\necho\r\n");
  project.write("b.py", "#!/usr/bin/python3\r\n");
  project.write("c.sh", "#!/bin/sh\necho\n");
  for (const char* script : {"./a.sh > o", "cd .; bash a.sh; echo", "./b.py"})
    CHECK(says(pitfalls_in(project, task_running(script)), "Windows line ends"));
  CHECK(pitfalls_in(project, task_running("python3 b.py; ./c.sh; cat a.sh")) == "");
}

TEST_CASE("arithmetic that a shell reads differently is refused in a path, and warned of in a command") {
  const Project project;
  CHECK(says(project.mistake(task_running("a", "outputs: o/$((--known))")), "write $((known-1))"));
  CHECK(project.mistake(task_running("a", "outputs: o--x/$((1--$known))--y")) == "");
  CHECK(says(pitfalls_in(project, task_running("echo $((t-1))", "foreach: {t: 010..010}")), "write 10#$t"));
  CHECK(pitfalls_in(project, task_running("echo $t $((10#$t-1)); t=${t#0}; echo $((t))", "foreach: {t: 010..010}")) ==
        "");
}

TEST_CASE("a name that differs only in its Unicode form is pointed out") {
  const Project project({"cafe\u0301/a", "cafes/a", "\u1112\u1161\u11ab"});
  for (const char* path : {"caf\u00e9/a", "\ud55c"})
    CHECK(says(project.mistake(task_running("a", fmt::format("inputs: {}", path))), "another Unicode form"));
  CHECK_FALSE(says(project.mistake(task_running("a", "inputs: cafe/a")), "Unicode"));
}

TEST_CASE("sheets and JSON are read as programs write them") {
  const Project project;
  const auto rows_of = [&](const std::string& sheet) {
    project.write("rows.csv", sheet);
    return names(project.load(task_running("a", "foreach: rows.csv")));
  };
  CHECK(rows_of(",sample\n0,ash\n1,elm\n") == "a[ash] a[elm]");
  CHECK(rows_of("\"\",\"sample\"\n\"1\",\"ash\"\n\"2\",\"elm\"\n") == "a[ash] a[elm]");
  CHECK(rows_of(",dose\nash,5\nelm,5\n") == "a[ash,5] a[elm,5]");
  CHECK(rows_of(",dose\n0,5\n2,5\n") == "a[0,5] a[2,5]");
  CHECK(names(project.load("\t{\"$schema\": \"x\", \"subtasks\": {\"a\": {\"run\": \"true\"}}}\n\t\n")) == "a");
}

TEST_CASE("a pipe as a sheet, and a glob through a folder that links to itself, are refused") {
  const Project project({"data/a"});
  REQUIRE(mkfifo((project.folder() / "rows.csv").c_str(), 0600) == 0);
  CHECK(says(project.mistake(task_running("a", "foreach: rows.csv")), "is a pipe"));
  std::filesystem::create_symlink(".", project.folder() / "data/self");
  CHECK(says(project.mistake(task_running("a", "inputs: data/*/*/*")), "go round in circles"));
  CHECK(project.mistake(task_running("a", "inputs: data/self/a*")) == "");
}

}  // namespace artel::test
