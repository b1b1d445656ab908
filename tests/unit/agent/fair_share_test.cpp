#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// With no estimates, and runs that do not end together.
Workload sweep_of(const Story& story, std::string user, std::size_t subtasks = 400, Duration each = 4s) {
  Workload workload = bag(subtasks, {});
  for (int number = 0; Behaviour & behaviour : workload.behaviours)
    behaviour.work = each + (each * (number++ % 7) / 28);
  workload.task.rules.front().run += std::to_string(story.world.ledgers.size());
  workload.user = std::move(user);
  return workload;
}

/// How long the task waits for its first run, from now.
Duration wait_of(Story& story, TaskId task, Duration limit = 1min) {
  const Duration since = story.now();
  REQUIRE(story.run_until([&] { return story.running_in(task) > 0; }, limit));
  return story.now() - since;
}

std::size_t runs_cut_short(const Story& story, TaskId task) {
  std::size_t count = 0;
  for (const SubtaskId subtask : story.ledger(task).runs.ids())
    count += story.ledger(task).count(subtask, RunOutcome::stopped);
  return count;
}

}  // namespace

TEST_CASE("a second user starts at the first free core, and soon holds half of the pool") {
  for (const auto& [agents, cores] : std::map<std::size_t, std::uint32_t>{{1, 8}, {2, 4}, {8, 1}, {24, 1}}) {
    CAPTURE(agents);
    Story story(agents, {.cores = cores});
    story.submit(sweep_of(story, "ann", 4000));
    story.run_for(2min);
    const TaskId second = story.user.submit(sweep_of(story, "bob"));
    CHECK(wait_of(story, second) < 4s);
    story.run_for(11s);
    for (int look = 0; look < 10; ++look, story.run_for(3s)) {
      CHECK(story.running_in(second) == doctest::Approx(static_cast<double>(agents * cores) / 2).epsilon(0.09));
      CHECK(story.running_in(second) + story.running_in(story.task) >= (agents * cores) - 1);
    }
    CHECK(runs_cut_short(story, story.task) == 0);
  }
}

TEST_CASE("ten tasks give a user no more than one does, and a priority counts only among one's own") {
  Story story(3, {.cores = 4});
  for (int count = 0; count < 10; ++count) {
    Workload workload = sweep_of(story, "ann");
    workload.task.priority = 1000;
    workload.task.reward = 1000;
    story.user.submit(std::move(workload));
  }
  story.run_for(20s);
  const TaskId single = story.user.submit(sweep_of(story, "bob"));
  story.run_for(20s);
  CHECK(story.running_in(single) == 6);
}

TEST_CASE("users take turns at a single core, by their recent use") {
  Story story(1);
  const TaskId first = story.user.submit(sweep_of(story, "ann", 400, 20s));
  const TaskId second = story.user.submit(sweep_of(story, "bob", 400, 2s));
  std::map<TaskId, double> seconds;
  for (int second_passed = 0; second_passed < 600; ++second_passed, story.run_for(1s)) {
    for (const TaskId task : {first, second}) seconds[task] += static_cast<double>(story.running_in(task));
  }
  CHECK(seconds[first] == doctest::Approx(300).epsilon(0.1));
  CHECK(seconds[second] == doctest::Approx(300).epsilon(0.1));
}

TEST_CASE("a priority, or a deadline, takes all of its user's cores; an equal task takes half") {
  const auto cores_taken_by = [](const std::function<void(Task&)>& edit) {
    Story story(2, {.cores = 2});
    story.submit(sweep_of(story, "ann"));
    story.run_for(10s);
    Workload workload = sweep_of(story, "ann");
    edit(workload.task);
    const TaskId later = story.user.submit(std::move(workload));
    story.run_for(11s);
    return story.running_in(later);
  };
  CHECK(cores_taken_by([](Task& task) { task.priority = 1; }) == 4);
  CHECK(cores_taken_by([](Task& task) { task.deadline = 600s; }) == 4);
  CHECK(cores_taken_by([](Task&) {}) == 2);
  CHECK(cores_taken_by([](Task& task) { task.priority = -1; }) == 0);
}

TEST_CASE("cores that come free together all go to the highest priority") {
  for (const std::size_t agents : {1, 2, 4}) {
    CAPTURE(agents);
    Story story(agents, {.cores = static_cast<std::uint32_t>(4 / agents)});
    std::vector<TaskId> tasks;
    for (const std::int32_t priority : {0, 10, 5}) {
      Workload workload = bag(12, {.work = 8s});
      workload.task.rules.front().run += std::to_string(priority);
      workload.task.priority = priority;
      tasks.push_back(story.user.submit(std::move(workload)));
      story.run_for(2s);
    }
    story.run_for(3s);
    CHECK(story.running_in(tasks[1]) == 4);
    story.run_for(25s);
    CHECK(story.running_in(tasks[2]) == 4);
  }
}

TEST_CASE("a wide task gets its turn beside its own user's sweep") {
  Story story(1, {.cores = 4});
  story.submit(sweep_of(story, "ann"));
  story.run_for(2s);
  Workload wide = sweep_of(story, "ann", 1);
  wide.task.rules.front().needs.cores = 4;
  CHECK(wait_of(story, story.user.submit(std::move(wide))) < 6s);
}

TEST_CASE("a task that waits for a GPU leaves its cores to others, and has them back once it is free") {
  Story story(1, {.cores = 8, .gpus = 1});
  const auto post_for_the_gpu = [&story](const char* user, std::uint32_t cores) {
    Workload workload = sweep_of(story, user, 1, 55s);
    workload.task.rules.front().needs = {.cores = cores, .gpus = 1};
    const TaskId task = story.user.submit(std::move(workload));
    story.run_for(1s);
    return task;
  };
  post_for_the_gpu("ann", 1);
  const TaskId waiting = post_for_the_gpu("bob", 4);
  const TaskId filler = story.user.submit(sweep_of(story, "cat", 400, 2s));
  story.run_for(20s);
  CHECK(story.running_in(filler) == 7);
  CHECK(wait_of(story, waiting) < 37s);
}

TEST_CASE("a task that rewards pass over gets a turn after ten minutes") {
  Story story(1);
  Workload paying = sweep_of(story, "ann", 1000);
  paying.task.reward = 10;
  story.submit(std::move(paying));
  story.run_for(1s);
  const Duration wait = wait_of(story, story.user.submit(sweep_of(story, "ann", 1)), 20min);
  CHECK((wait > 10min && wait < 10min + 10s));
}

TEST_CASE("a run with a checkpoint makes room and goes on later, and no other run does") {
  for (const bool has_checkpoint : {true, false}) {
    Story story(1, {.cores = 2});
    Workload long_runs = sweep_of(story, "ann", 2, 100s);
    if (has_checkpoint) long_runs.give_checkpoint(RuleId{}, 50);
    story.submit(std::move(long_runs));
    story.run_for(30s);
    const Duration wait = wait_of(story, story.user.submit(sweep_of(story, "bob", 1)), 2min);
    CHECK((has_checkpoint ? wait < 2s : wait > 69s));
    CHECK(story.finish().elapsed < 113s);
    CHECK(runs_cut_short(story, story.task) == (has_checkpoint ? 1 : 0));
  }
}

TEST_CASE("a command that never saves is stopped for another task only once") {
  Story story(1);
  Workload forgetful = sweep_of(story, "ann", 1, 30s);
  forgetful.give_checkpoint(RuleId{}, 1);
  story.submit(std::move(forgetful));
  for (int count = 0; count < 10; ++count) {
    story.run_for(10s);
    story.user.submit(sweep_of(story, "bob", 1, 1s));
  }
  story.finish();
  CHECK(runs_cut_short(story, story.task) == 1);
}

TEST_CASE("cores that a task has no use for yet go to one that has, with no estimates") {
  Story story(1, {.cores = 4});
  Workload serial_first;
  const SubtaskId root = serial_first.add("root", {}, {.work = 100s});
  for (int count = 0; count < 4; ++count) serial_first.add("leaf" + std::to_string(count), {root});
  story.submit(std::move(serial_first));
  story.run_for(1s);
  const TaskId other = story.user.submit(sweep_of(story, ""));
  story.run_for(20s);
  CHECK(story.running_in(other) == 3);
  REQUIRE(story.ends_within(90s));
}

TEST_CASE("a wide task is not passed by narrow ones that come after it, and few nodes drain for it") {
  Story story(8, {.cores = 4});
  const auto post_narrow = [&] { return story.user.submit(sweep_of(story, "", 1, 6s)); };
  for (int count = 0; count < 40; ++count, story.run_for(180ms)) post_narrow();
  Workload wide = sweep_of(story, "", 1);
  wide.task.rules.front().needs.cores = 4;
  story.submit(std::move(wide));
  const Duration posted = story.now();
  std::size_t fewest_running = 32;
  for (int count = 0; count < 100 && story.runs() == 0; ++count, story.run_for(100ms)) {
    post_narrow();
    std::size_t running = 0;
    for (const auto& [task, ledger] : story.world.ledgers) running += story.running_in(task);
    fewest_running = std::min(fewest_running, running);
  }
  CHECK(story.runs(0).at(0).started - posted < 8s);
  CHECK(fewest_running >= 32 - (3 * 3) - 1);
}

TEST_CASE("a wide task is not passed by tasks that need memory, though they leave their cores while they wait") {
  struct Sweep {
    std::string user;
    std::size_t subtasks;
    Duration each;
    std::uint64_t memory;
  };
  const std::vector<std::vector<Sweep>> crowds{
      {{"ann", 600, 1s, 100}, {"ann", 600, 1s, 250}},
      {{"ann", 600, 2s, 50}, {"cat", 4, 2s, 200}},
      {{"ann", 600, 3s, 50}, {"ann", 1, 4s, 300}, {"cat", 600, 1s, 200}},
  };
  for (const std::vector<Sweep>& crowd : crowds) {
    for (Duration posted = 1s; posted < 9s; posted += 350ms) {
      CAPTURE(crowd.front().each.count());
      CAPTURE(posted.count());
      Story story(1, {.cores = 6, .memory = 300});
      for (const Sweep& sweep : crowd) {
        Workload workload = sweep_of(story, sweep.user, sweep.subtasks, sweep.each);
        workload.task.rules.front().needs.memory = sweep.memory;
        story.user.submit(std::move(workload));
        story.run_for(387ms);
      }
      story.run_for(posted);
      Workload wide = sweep_of(story, "bob", 3, 1s);
      wide.task.rules.front().needs.cores = 5;
      story.submit(std::move(wide));
      CHECK(story.ends_within(40s));
    }
  }
}

TEST_CASE("two users take turns at a node's one GPU") {
  Story story(1, {.cores = 4, .gpus = 1});
  std::vector<TaskId> tasks;
  for (const char* user : {"ann", "ann", "bob"}) {
    Workload workload = sweep_of(story, user, 10);
    workload.task.rules.front().needs.gpus = 1;
    tasks.push_back(story.user.submit(std::move(workload)));
    story.run_for(1s);
  }
  story.run_to_the_end();
  CHECK(story.ledger(tasks.back()).ending->elapsed < 100s);
}

}  // namespace artel::sim
