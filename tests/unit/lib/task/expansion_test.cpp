#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "lib/base/random.hpp"
#include "lib/task/file/finder.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/load/local_folder.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::task_file {
namespace {

Expansion expand_alone(const std::string& text) {
  const Vars vars{{"n", "8"}, {"padded", "010"}, {"word", "abc"}};
  return expand(text, {.vars = &vars});
}

std::string compute(const std::string& expression) { return expand_alone("$((" + expression + "))").text; }

TEST_CASE("arithmetic has the shell's precedence") {
  CHECK(compute("1 + 2*3 - 4") == "3");
  CHECK(compute("(1+2)*(3-5)") == "-6");
  CHECK(compute("100/10/5") == "2");
  CHECK(compute("-7/2 + -7%2") == "-4");
  CHECK(compute("2**3**2") == "512");
  CHECK(compute("-1**1000001") == "-1");
  CHECK(compute("n + $n + ${n} + $((n)) + padded") == "42");
  CHECK(compute("n>=8 && n!=9 ? 1 : 2") == "1");
  CHECK(compute("n<8 ? 1/0 : n==8 || 1/0") == "1");
  CHECK(compute("(-9223372036854775807-1) % -1") == "0");
}

TEST_CASE("arithmetic that has no answer is refused") {
  for (const char* expression : {"", "1+", "1 2", "(1", "1)+(2", "1.5", "1?2", "word", "unset", "1%0", "2**63", "2**-1",
                                 "9223372036854775807+1", "9223372036854775808", "(-9223372036854775807-1)/-1"}) {
    CAPTURE(expression);
    CHECK_THROWS_AS(compute(expression), Mistake);
  }
  CHECK_THROWS_AS(compute(std::string(100'000, '-') + "1"), Mistake);
  CHECK_THROWS_AS(compute(std::string(100'000, '(') + "1" + std::string(100'000, ')')), Mistake);
}

std::string random_path(Random& random, const std::vector<std::string>& pieces) {
  std::string path;
  for (int part = 0; part < 2; ++part) {
    path += part == 0 ? "" : "/";
    for (auto count = random.between(1, 4); count > 0; --count) path += pieces[random.below(pieces.size())];
  }
  return path;
}

TEST_CASE("an indexed glob finds what fnmatch finds") {
  Random random(2);
  GlobIndex index;
  for (int i = 0; i < 300; ++i) index.add(random_path(random, {"a", "b", "c", ".a"}));
  GlobBudget budget;
  std::size_t matches = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string pattern = random_path(random, {"a", "b", ".a", "*a", "b*", "?", "[a-b]", "[!a]"});
    if (pattern.find("**") != std::string::npos) continue;
    std::vector<std::string_view> expected;
    for (const std::string& path : index.paths()) {
      if (::fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0) expected.emplace_back(path);
    }
    CAPTURE(pattern);
    REQUIRE(index.search(Glob::parse(expand_alone(pattern), Brackets::sets), 2, budget) == expected);
    matches += expected.size();
  }
  CHECK(matches > 1000);
}

TEST_CASE("a glob in each subtask of a loop does not try every path each time") {
  constexpr std::uint32_t count = 3000;
  const test::Project project;
  for (const char* shape : {"state/*/{}", "state/{}/*", "*/*_{}.txt", "flat/*-{}-*"}) {
    Outputs outputs;
    for (std::uint32_t i = 0; i < count; ++i) {
      std::string path = fmt::format(fmt::runtime(shape), i);
      std::ranges::replace(path, '*', static_cast<char>('a' + (i % 26)));
      REQUIRE_FALSE(outputs.add(path, FileId{i}));
    }
    const LocalFolder folder(project.folder());
    Disk disk(folder);
    Finder finder(outputs, disk);
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto sources = finder.sources_of(expand_alone(fmt::format(fmt::runtime(shape), i)));
      REQUIRE((sources.size() == 1 && sources.front().made == FileId{i}));
    }
    CAPTURE(shape);
    CHECK(finder.glob_steps() < 100 * count);
  }
}

}  // namespace
}  // namespace artel::task_file
