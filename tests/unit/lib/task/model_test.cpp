#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "lib/base/random.hpp"
#include "tests/unit/lib/task/project.hpp"

namespace artel::test {
namespace {

TEST_CASE("validation refuses each broken promise") {
  const Task sound = Project({"in/x"}).load(R"(
subtasks:
  a: {run: x, inputs: in/, outputs: [p, q/]}
  b: {run: x, inputs: [p, in/x], after: a}
)");
  constexpr FileId p{0};
  constexpr FileId q{1};
  constexpr FileId in{2};
  const std::vector<std::function<void(Task&)>> damages{
      [](Task& task) { task.format = task_format + 1; },
      [](Task& task) { task.reward = -1; },
      [](Task& task) { task.deadline = Duration::max(); },
      [](Task& task) { task.env.push_back({"a=b", ""}); },
      [](Task& task) { task.rules.front().run += '\0'; },
      [](Task& task) { task.rules.front().needs.cores = 0; },
      [](Task& task) { task.rules.front().needs.tags = {"b", "a"}; },
      [](Task& task) { task.subtasks.front().rule = RuleId{2}; },
      [](Task& task) { task.subtasks.front().values = {"1"}; },
      [](Task& task) { task.subtasks.front().after = {SubtaskId{1}}; },
      [&](Task& task) { task.subtasks.front().inputs = {p}; },
      [&](Task& task) { task.subtasks.front().outputs = {p}; },
      [&](Task& task) { task.subtasks.back().outputs = {q}; },
      [&](Task& task) { task.subtasks.back().inputs = {p, p}; },
      [&](Task& task) { task.subtasks.back().inputs.push_back(in); },
      [](Task& task) { task.results = {FileId{9}}; },
      [&](Task& task) { task.files[q].maker = SubtaskId{7}; },
      [&](Task& task) { task.files[in].shipped = std::nullopt; },
      [&](Task& task) { task.files[in].path = "in"; },
  };
  for (std::size_t i = 0; i < damages.size(); ++i) {
    Task task = sound;
    damages[i](task);
    CAPTURE(i);
    CHECK_THROWS_AS(validate(task), InputError);
  }
  for (const char* path : {"", "/p", "../p", "a/../p", "./p", "a//p", "q", "q/p", "in/p"}) {
    Task task = sound;
    task.files[p].path = path;
    CAPTURE(path);
    CHECK_THROWS_AS(validate(task), InputError);
  }
}

TEST_CASE("a random graph keeps its edges, in whatever order it is written") {
  const Project project;
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    const std::size_t size = random.between(1, 25);
    std::vector<std::vector<std::size_t>> parents(size);
    std::vector<std::string> lines;
    for (std::size_t child = 0; child < size; ++child) {
      std::vector<std::size_t> read;
      std::vector<std::size_t> after;
      for (std::size_t parent = 0; parent < child; ++parent) {
        if (!random.chance(0.2)) continue;
        parents[child].push_back(parent);
        (random.chance(0.5) ? read : after).push_back(parent);
      }
      lines.push_back(fmt::format("  {0}: {{run: x, outputs: {0}, inputs: [{1}], after: [{2}]}}\n", child,
                                  fmt::join(read, ","), fmt::join(after, ",")));
      std::swap(lines.back(), lines[random.below(lines.size())]);
    }
    const Task task = project.load(std::accumulate(lines.begin(), lines.end(), std::string("subtasks:\n")));
    REQUIRE(task.subtasks.size() == size);
    for (const SubtaskId subtask : task.subtasks.ids()) {
      std::vector<std::size_t> found;
      for (const FileId input : task.subtasks[subtask].inputs) found.push_back(std::stoul(task.files[input].path));
      for (const SubtaskId parent : task.subtasks[subtask].after) found.push_back(std::stoul(name_of(task, parent)));
      std::ranges::sort(found);
      REQUIRE(found == parents[std::stoul(name_of(task, subtask))]);
    }
  }
}

}  // namespace
}  // namespace artel::test
