#include "lib/task/file/python_command.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

std::optional<PythonCommand> python_in(std::string_view run) {
  const std::map<std::string, std::string> values{{"t", "7"}, {"padded", "010"}, {"two", " a  b"}, {"star", "*"}};
  return parse_python_command(run, [&values](const std::string& name) {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  });
}

}  // namespace

TEST_CASE("a Python command is split as a shell would split it") {
  CHECK(python_in("python3 -u -X dev s.py -u $t x${t}y $((t-1)) >out/$t\n") ==
        PythonCommand{{"python3", "-u", "-X", "dev"}, {"s.py", "-u", "7", "x7y", "6"}, "out/7"});
  CHECK(python_in(R"(/bin/python -m p x$two "$two" '$t' "" "$star" "\$t \a" a\ b)") ==
        PythonCommand{{"/bin/python"}, {"-m", "p", "x", "a", "b", " a  b", "$t", "", "*", "$t \\a", "a b"}});
}

TEST_CASE("whatever a shell would act on is no plain Python command") {
  for (const char* run : {"python3 s.py *",
                          "python3 s.py $star",
                          "python3 s.py $unset",
                          "python3 s.py | cat",
                          "python3 s.py; true",
                          "python3 s.py\ntrue",
                          "python3 s.py $(date)",
                          "python3 s.py \"`date`\"",
                          "python3 s.py $((padded+1))",
                          "python3 s.py $((010))",
                          "python3 s.py $((--t))",
                          "python3 s.py ${t:-1}",
                          "python3 s.py 2> log",
                          "python3 s.py >> log",
                          "python3 s.py > a b",
                          "python3 s.py > $two",
                          "python3 s.py < in",
                          "python3 s.py ~",
                          "python3 s.py 'open",
                          "A=python python3 s.py",
                          "python3",
                          "python3 -",
                          "python3 -i s.py",
                          "python3 -m",
                          "./s.py"}) {
    CAPTURE(run);
    CHECK_FALSE(python_in(run));
  }
}

TEST_CASE("preload and worker are refused where they cannot work") {
  const auto mistake = [](const std::string& keys) {
    return Project().mistake("vars: {py: /opt/bin/python3}\nsubtasks: {s: {foreach: {t: 1..2}, " + keys + "}}");
  };
  CHECK(mistake("preload: numpy, run: $py s.py $((6/t)) $ARTEL_CORES").empty());
  CHECK(mistake("preload: numpy, run: python3 s.py && true").starts_with("2: 'preload' is for a 'run' that only"));
  CHECK(mistake("preload: numpy, worker: python3 s.py").starts_with("2: a worker imports its modules once"));
  CHECK(mistake("preload: numpy scipy, run: python3 s.py").starts_with("2: 'numpy scipy' is no name of a module"));
  CHECK(mistake("worker: a, run: b").starts_with("2: 'worker' takes the place of 'run'"));
}

}  // namespace artel::test
