#include <fmt/core.h>
#include <sys/stat.h>

#include "lib/base/random.hpp"
#include "lib/task/limits.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

struct Case {
  std::string source;
  std::string expected;  // How the message starts, with one `...` for anything.
};

void check_all(const std::vector<Case>& cases) {
  const Project project({"solver", "data/a"});
  std::filesystem::create_symlink("gone", project.folder() / "broken");
  REQUIRE(::mkfifo((project.folder() / "pipe").c_str(), S_IRWXU) == 0);
  for (const Case& tried : cases) {
    const std::string message = project.mistake(tried.source);
    INFO(tried.source.substr(0, 300), "\n", message);
    const std::size_t gap = tried.expected.find("...");
    CHECK(message.starts_with(tried.expected.substr(0, gap)));
    if (gap != std::string::npos) CHECK(message.find(tried.expected.substr(gap + 3)) != std::string::npos);
    CHECK(message.find("; ") != std::string::npos);
  }
}

/// `[n0, n1, ...]`
std::string numbered(std::size_t count) {
  std::string list = "[n0";
  for (std::size_t number = 1; number < count; ++number) list += fmt::format(", n{}", number);
  return list + "]";
}

/// A task whose one subtask has these keys, from line 5 on.
std::string with(const std::string& keys) {
  return "vars: {n: 3, word: abc}\nsubtasks:\n  s:\n    run: x\n    " + keys;
}

TEST_CASE("mistakes in the YAML") {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 80; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  check_all({
      {"", "1: the file is empty"},
      {"- a", "1: this is not a task"},
      {"name: a\n\nname: b", "3: the key 'name' repeats the one on line 1"},
      {"name: a\n---\nname: b", "3: a second YAML document"},
      {"name: 'a\nb: c\n", "3: bad YAML...from line 1; close the quote"},
      {"vars:\n\tn: 1", "2: bad YAML...not tabs"},
      {"name:\u00a0a\nvars: {}", "2: bad YAML...no-break space"},
      {"```yaml\nname: a", "1: bad YAML...Markdown"},
      {"// made today\n{\n\"name\": \"a\"}", "3: bad YAML...not '//'"},
      {"name: a\nb: \xff", "2: this is not text"},
      {with("inputs: [a/${n}]"), "5: bad YAML...put quotes"},
      {with("inputs: [*.txt]"), "5: bad YAML...starts with '*'"},
      {with("inputs: &a [*a]"), "5: YAML reads '*a' as an alias"},
      {with("inputs: \"a\\0\""), "5: this value holds a NUL"},
      {with("<<: 3"), "5: '<<' merges maps"},
      {"subtasks:\n  s:\n    run: ! grep x", "3: YAML reads '!' as a tag"},
      {std::string(100'000, '['), "1: values nest over 64 deep"},
      {bomb, "23: with its aliases written out"},
  });
}

TEST_CASE("mistakes in keys and values") {
  check_all({
      {"name: a", "1: the task has no subtasks"},
      {"subtasks:\n  s: echo", "2: 's' must be a map"},
      {"subtasks:\n  s: {inputs: a}", "2: the subtask 's' has no command"},
      {"subtasks:\n  \"a\\e[2J\": {run: x}", "2: 'a\\x1b[2J' cannot be a name"},
      {"subtasks:\n  s: {run: " + std::string(200'000, 'x') + "}", "2: 'run' is over 130000 bytes"},
      {with("inptus: a"), "5: unknown key 'inptus' in the subtask 's'; did you mean 'inputs'?"},
      {with("prefer: {disk: 1}"), "5: unknown key 'disk' in 'prefer'; use one of: cores, memory"},
      {with("cores: 0"), "5: 'cores' cannot be '0'"},
      {with("memory: lots"), "5: 'memory' cannot be 'lots'"},
      {with("timeout: 0"), "5: 'timeout' cannot be '0'"},
      {with("estimate: 101d"), "5: 'estimate' cannot be '101d'"},
      {with("cache: maybe"), "5: 'cache' cannot be 'maybe'"},
      {with("inputs: [[a]]"), "5: 'inputs' must be a flat list"},
      {with("budget: -3"), "5: 'budget' cannot be '-3'"},
      {"verify: 1\nsubtasks: {a: {run: x}}", "1: 'verify' cannot be '1'"},
      {"verify: 0.1\nsubtasks: {a: {run: x, budget: 1}}", "1: volunteers are not sold"},
      {"reward: nan", "1: 'reward' cannot be"},
      {"shell: bash -c", "1: 'shell' must be"},
      {"shell: env 'A=b c' sh", "1: quotes do not join"},
  });
}

TEST_CASE("mistakes in variables and loops") {
  check_all({
      {"vars: {a-b: 1}", "1: 'a-b' cannot name a variable"},
      {"vars: {PATH: data}", "1: commands would get 'PATH'"},
      {"env: {ARTEL_TASK: x}", "1: names that start with ARTEL_"},
      {"env: {PATH: '/opt:$PATH'}", "1: values under 'env' are literal"},
      {with("outputs: $wrod"), "5: in s, the variable 'wrod' is not set; did you mean 'word'?"},
      {with("outputs: $word_1"), "5: ...write ${word}_1"},
      {with("outputs: ${n:-1}"), "5: in s, cannot read the variable"},
      {with("foreach: {i: 0..1}\n    outputs: $((n/i))"), "6: in s[0], '$((n/i))' divides by zero"},
      {with("foreach: {i: 1..2}\n    env: {i: 1}"), "6: 'i' is set by both"},
      {with("foreach: {n: 1..2}"), "5: the variable 'n' is already set"},
      {with("foreach: {i: 7}"), "5: '7' is neither a range nor a list"},
      {with("foreach: {i: [1..7]}"), "5: a range takes no brackets"},
      {with("foreach: {i: 1..$word}"), "5: the range '1..abc'"},
      {with("foreach: {i: 5..1}"), "5: the range 5..1 runs backwards"},
      {with("foreach: {i: 1..0}"), "3: every loop is empty"},
      {with("foreach: {i: [a, a]}"), "5: i takes the value 'a' twice"},
      {with("foreach: [a, b]"), "5: 'a' sets no new variable"},
      {with("foreach: {i: -9223372036854775808..9223372036854775807}"), "5: this brings the task to over 1000000"},
      {with("foreach: {i: 1..1001, j: 1..1000}"), "5: this brings the task to over 1000000"},
      {with("foreach: data/$x.fq"), "5: no file beside the task file matches...check the folder"},
      {with("foreach: o/$x\n  w: {run: x, outputs: o/a}"), "5: ...repeat the loop of their maker"},
  });
  CHECK(Project().mistake(with(""), {{"wodr", "1"}}).ends_with("not under 'vars' or 'params'; did you mean 'word'?"));
}

TEST_CASE("mistakes in paths and edges") {
  check_all({
      {with("inputs:\n    - data/a\n    - solvr"), "7: in s, the input 'solvr' is made by no...did you mean 'solver'?"},
      {with("inputs: data/*.c"), "5: in s, the input 'data/*.c' matches no output"},
      {with("inputs: solver/"), "5: in s, 'solver' is a file"},
      {with("inputs: broken"), "5: in s, 'broken' is a link to nothing"},
      {with("inputs: pipe"), "5: in s, 'pipe' is neither a file nor a directory"},
      {with("inputs: ../x"), "5: in s, '../x' leaves the task's folder"},
      {with("inputs: '*/../../x'"), "5: ...leaves the task's folder"},
      {with("outputs: /x"), "5: in s, '/x' leaves the task's folder"},
      {with("outputs: ./"), "5: in s, './' names nothing"},
      {with("outputs: a*"), "5: in s, the output 'a*' cannot be a glob"},
      {with("outputs: " + numbered(outputs_max + 1)), "5: ...over 250000 outputs"},
      {with("tags: " + numbered(tags_max + 1)), "5: ...over 1024 tags"},
      {with("outputs: " + std::string(256, 'x')), "5: ...is over 255 bytes"},
      {with("outputs: solver\n    inputs: solver"), "6: in s, the input 'solver' is this subtask's own output"},
      {with("outputs: o\n  t: {run: x, inputs: o/x}"), "6: ...if the output 'o' is a directory"},
      {with("outputs: o\n  t: {run: x, outputs: ./o}"), "6: in t, 'o' is also made by s (line 3)"},
      {with("outputs: o/a/b\n  t: {run: x, outputs: o/}"), "6: in t, the output 'o/' overlaps 'o/a/b'"},
      {with("outputs: o\n    foreach: {i: 1..2}"), "5: in s[2], ...put every loop variable in the path"},
      {with("foreach: {i: 1..1002}\n    after: s[$((i%1002+1))]"), "3: ...s[1000] -> (2 more) -> s[1];"},
      {with("after: nobody"), "5: in s, no subtask is named 'nobody'"},
      {with("foreach: {i: 1..2}\n  s[1]: {run: x}"), "3: two subtasks are named 's[1]'"},
      {with("\nresults: o"), "6: the result 'o' is made by no subtask"},
      {with("after: t\n  t: {run: x, after: u, outputs: o}\n  u: {run: x, after: v}\n  v: {run: x, inputs: o}"),
       "6: subtasks wait on each other in a cycle: t -> u -> v -> t; remove one of: after u, after v, input 'o'"},
  });
}

TEST_CASE("a task file that cannot be read is named") {
  const Project project;
  CHECK_THROWS_AS(load_task_file(project.folder() / "absent.yaml"), InputError);
  CHECK_THROWS_AS(load_task_file(project.folder()), InputError);
}

TEST_CASE("a damaged task file gives a valid task, or a mistake with its line") {
  const std::string sound = R"(vars: {n: 3}
subtasks:
  a: &a {run: x, foreach: {i: 1..$n}, inputs: [data/, "d*/[a-c]"], outputs: ["o/${i}/", p/$((i*2%7))], cores: $n}
  b: {foreach: data/$f, inputs: [o/*/$f, p/], after: ["a[1]"], run: y, timeout: 1s}
  c: {<<: *a, outputs: [], after: b}
results: [o/2/x, data/a]
)";
  const Project project({"data/a", "data/b"});
  REQUIRE(project.mistake(sound).empty());
  Random random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string source = sound;
    for (auto edits = random.between(1, 3); edits > 0; --edits) {
      source.replace(random.below(source.size()), random.below(3), sound, random.below(sound.size()), random.below(4));
    }
    const std::string message = project.mistake(source);
    INFO(source, message);
    if (message.empty()) continue;
    ++refused;
    REQUIRE((message.front() >= '1' && message.front() <= '9'));
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace artel::test
