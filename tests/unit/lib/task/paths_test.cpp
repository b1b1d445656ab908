#include <fnmatch.h>

#include <set>

#include "lib/base/random.hpp"
#include "lib/task/file/pattern_index.hpp"
#include "tests/unit/lib/task/project.hpp"
#include "tests/unit/lib/task/reading.hpp"

namespace artel::test {
namespace {

std::string joined_at_random(Random& random, const std::vector<std::string>& pieces, std::size_t most) {
  std::string text;
  for (auto count = random.between(1, most); count > 0; --count) text += pieces[random.below(pieces.size())];
  return text;
}

bool shell_matches(const std::string& glob, const std::string& path) {
  return ::fnmatch(glob.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0;
}

TEST_CASE("a value lands in a path as it is, and is found there again") {
  Random random(6);
  const std::vector<std::string> loop{"x"};
  const task_file::Vars vars;
  for (int round = 0; round < 3000; ++round) {
    const std::vector<std::string> value{
        joined_at_random(random, {"*", "?", "[", "]", "$x", "$((", "\\", "я", "_", "."}, 5)};
    CAPTURE(value.front());
    const task_file::Expansion path = expand("d/a_${x}_$$x", task_file::Scope{&vars, loop, value});
    REQUIRE(path.text == "d/a_" + value.front() + "_$x");
    REQUIRE(path.wildcards.empty());
    const auto pattern = expand("d/a_${x}_$$x", task_file::Scope{&vars}, task_file::Unset::bind);
    std::vector<Variable> bound;
    REQUIRE(task_file::Glob::parse(pattern, task_file::Brackets::sets).starts_like(path.text, &bound));
    REQUIRE(bound.at(0).value == value.front());
  }
}

TEST_CASE("a glob that matches what a placeholder comes to make has waited for it") {
  Random random(7);
  const std::vector<std::string> loop{"x"};
  const std::vector<std::string> unknown{std::string(task_file::unknown_value)};
  const task_file::Vars vars;
  const auto two_parts = [&](const std::vector<std::string>& pieces) {
    const std::string folder = joined_at_random(random, pieces, 2);
    return folder + "/" + joined_at_random(random, pieces, 3);
  };
  int matched = 0;
  int spared = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string output = two_parts({"a", "b", "${x}"});
    const std::string glob = two_parts({"a", "b", "a*", "*b", "?", "[!a]"});
    if (glob.find("**") != std::string::npos) continue;
    task_file::PatternIndex index;
    index.add(expand(output, task_file::Scope{&vars, loop, unknown}), {});
    const bool waits = !index.near(expand(glob, task_file::Scope{&vars})).empty();
    const std::vector<std::string> value{joined_at_random(random, {"a", "b"}, 2)};
    const bool matches = shell_matches(glob, expand(output, task_file::Scope{&vars, loop, value}).text);
    INFO(output, " ", glob);
    REQUIRE((waits || !matches));
    matched += matches ? 1 : 0;
    spared += waits ? 0 : 1;
  }
  CHECK((matched > 500 && spared > 5000));
}

TEST_CASE("a subtask gets each file that its globs match once, through junctions or not") {
  std::vector<std::string> shipped;
  std::vector<std::string> all;
  for (int i = 1; i <= 40; ++i) {
    shipped.push_back(fmt::format("disk/{}", i));
    all.insert(all.end(), {shipped.back(), fmt::format("made/{}", i)});
  }
  const Project project(shipped);
  const std::vector<std::string> entries{"*/*",        "made/*", "disk/*", "*/[1-3]?", "*/?[0-4]",
                                         "made/[12]*", "*/7",    "disk/3", "disk/"};
  Random random(8);
  std::ptrdiff_t junctions = 0;
  for (int round = 0; round < 150; ++round) {
    std::vector<std::string> chosen;
    for (auto count = random.between(1, 4); count > 0; --count) chosen.push_back(entries[random.below(entries.size())]);
    const bool has_folder = std::ranges::count(chosen, "disk/") > 0;
    std::vector<std::string> expected(has_folder ? 1 : 0, "disk/");
    std::ranges::copy_if(all, std::back_inserter(expected), [&](const std::string& path) {
      return !(has_folder && path.starts_with("disk/")) &&
             std::ranges::any_of(chosen, [&](const std::string& glob) { return shell_matches(glob, path); });
    });
    const std::string source = fmt::format(
        "subtasks: {{m: {{run: x, foreach: {{i: 1..40}}, outputs: made/$i}}, r: {{run: x, foreach: {{j: 1..2}}, "
        "inputs: ['{}']}}}}",
        fmt::join(chosen, "', '"));
    CAPTURE(source);
    const Task task = project.load(source);
    REQUIRE(inputs(task, "r[2]") == sorted_words(expected));
    REQUIRE(task.files.size() ==
            40 + static_cast<std::size_t>(std::ranges::count_if(
                     expected, [](const std::string& path) { return path.starts_with("disk/"); })));
    junctions += std::ranges::count(task.subtasks, SubtaskKind::junction, &Subtask::kind);
  }
  CHECK(junctions > 50);
}

TEST_CASE("what many subtasks share is listed once") {
  const std::string source = R"(
subtasks:
  make: {run: x, foreach: {i: 1..500}, outputs: a/$i}
  read: {run: x, foreach: {j: 1..500}, inputs: a/*, after: make}
  also: {run: x, inputs: a/*}
)";
  const Task task = Project().load(source);
  std::size_t links = 0;
  for (const Subtask& subtask : task.subtasks) links += subtask.inputs.size() + subtask.after.size();
  CHECK(links == (4 * 500) + 1);
  CHECK(flattened(task, find(task, "read[9]")).after.size() == 500);

  const std::string message = Project().mistake(source + "  loop: {run: x, foreach: {k: 1..20}, after: loop}");
  CHECK(message.find("cycle: loop[1] -> loop[1]; remove one of: after loop[1]") != std::string::npos);
}

}  // namespace
}  // namespace artel::test
