#include <doctest/doctest.h>

#include "cli/arguments.hpp"
#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/progress.hpp"

namespace artel::cli {
namespace {

Arguments typed(const std::string& value) {
  Arguments arguments;
  arguments.set("--option", {value});
  return arguments;
}

Status halfway() {
  return {.summary = {.elapsed = 10s},
          .progress = {.total = 40, .done = 20, .running = 3, .members = {"ann", "bob"}, .forecast = 25s}};
}

TEST_CASE("a number is read whole, and held to its range") {
  CHECK(typed("010").count("--option", 1, 10) == 10U);
  CHECK_FALSE(typed("1").count("--other", 1, 10));
  for (const char* bad : {"0", "11", "-1", "1.5", "2x", " 2", "4294967297", ""}) {
    CHECK_THROWS_AS(typed(bad).count("--option", 1, 10), InputError);
  }
  CHECK_THROWS_AS(typed("nan").number("--option", 0, 1), InputError);
}

TEST_CASE("a choice is a whole name, in either letter case") {
  constexpr std::array<std::string_view, 2> names{"text", "json"};
  CHECK(typed("JSON").choice<std::size_t>("--option", names) == 1U);
  CHECK_FALSE(typed("json").choice<std::size_t>("--other", names));
  CHECK_THROWS_WITH(typed("js").choice<std::size_t>("--option", names),
                    "--option: expected one of text, json, not 'js'");
}

TEST_CASE("text is cut between characters") {
  CHECK(cut_to("жара", 4) == "жара");
  CHECK(cut_to("жара", 3) == "жа…");
  CHECK(cut_to("жара", 0).empty());
}

TEST_CASE("the bar drops its last words to fit any terminal") {
  CHECK(progress_bar(halfway(), 80) == "[##########----------] 20/40 done, about 15.0s left, 3 running on 2 agents");
  CHECK(progress_bar(halfway(), 48) == "[######------] 20/40 done, about 15.0s left");
  for (std::size_t width = 1; width < 200; ++width) CHECK(progress_bar(halfway(), width).size() < width);
}

TEST_CASE("a forecast that has passed leaves no negative time") {
  Status late = halfway();
  late.summary.elapsed = 30s;
  CHECK(describe_progress(late) == "20/40 done, about 0s left, 3 running on 2 agents");
}

TEST_CASE("a failure quotes its stderr line by line, as text") {
  const FailedSubtask failed{"step[1]", "ann", {.reason = "exit status 3", .stderr_tail = "one\n\ntwo\xff\n"}};
  CHECK(describe(failed) == "step[1] failed on ann: exit status 3\n  | one\n  | \n  | two\\xff");
}

TEST_CASE("several moves are told as what each member gained") {
  using Moves = std::vector<TaskEvent::Moved>;
  CHECK(describe(Moves{{"ann", "bob", 3}}) == "3 from ann to bob");
  CHECK(describe(Moves{{"ann", "bob", 3}, {"bob", "cat", 1}}) == "4 (ann -3, bob +2, cat +1)");
  CHECK(describe(Moves{{"ann", "bob", 1}, {"bob", "ann", 1}}) == "2 (swapped evenly)");
}

TEST_CASE("columns line up by characters, not bytes") {
  CHECK(tabulate({{"жар", "1", ""}, {"a", "22", "x"}}) == "жар  1\na    22  x\n");
}

TEST_CASE("JSON has null for what does not apply, and no raw control or broken character") {
  CHECK(event_json({.time = 1500ms, .event = "lost", .agent = "\xc2\x9b\xff"}) ==
        R"({"time":1.5,"event":"lost","agent":"\u009b\ufffd","by":null,"subtask":null,"reason":null,)"
        R"("moved":null,"exit_code":null,"stderr":null})");
}

}  // namespace
}  // namespace artel::cli
