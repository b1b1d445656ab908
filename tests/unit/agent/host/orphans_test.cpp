#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>

#include "lib/io/process.hpp"
#include "tests/unit/agent/host/node.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Leaves a background job and a daemon with a child behind, notes their ids and its own, and goes on with `then`.
Command sprawling(const std::string& then) {
  return {.run = R"(
    sleep 100 & echo $$ $! > pids
    mkfifo ready
    (setsid sh -c 'trap "" TERM; sleep 100 & echo $$ $! > ready; wait' &)
    cat ready >> pids
    cp pids $SHARED/draft; mv $SHARED/draft $SHARED/pids
  )" + then};
}

int survivors(const Node& node) {
  std::ifstream file(node.dir / "pids");
  const std::vector<pid_t> pids(std::istream_iterator<pid_t>(file), {});
  REQUIRE(pids.size() == 4);
  int alive = 0;
  for (const pid_t pid : pids) alive += kill(pid, 0) == 0 ? 1 : 0;
  return alive;
}

TEST_CASE_FIXTURE(Node, "a run's daemons end when its command does") {
  CHECK(run(sprawling("true")).outcome == RunOutcome::succeeded);
  CHECK(survivors(*this) == 0);
}

TEST_CASE_FIXTURE(Node, "a run's daemons end when it is stopped, and other runs go on") {
  const RunId other = start({.run = "until [ -e $SHARED/go ]; do sleep 0.01; done"});
  const RunId run = start(sprawling("sleep 100"));
  wait_for_file("pids");
  REQUIRE(survivors(*this) == 4);
  runner->stop({run});
  CHECK(finish(run).outcome == RunOutcome::stopped);
  CHECK(survivors(*this) == 0);
  std::ofstream{dir / "go"};
  CHECK(finish(other).outcome == RunOutcome::succeeded);
}

TEST_CASE_FIXTURE(Node, "a run's daemons end when its time is up") {
  Command command = sprawling("sleep 100");
  // A busy machine may need longer to get as far as starting them.
  for (command.timeout = 100ms; !fs::exists(dir / "pids"); *command.timeout *= 2) {
    REQUIRE(run(command).failure.reason.starts_with("timed out"));
  }
  CHECK(survivors(*this) == 0);
}

TEST_CASE_FIXTURE(Node, "a run's daemons and its folder end when the agent hangs up") {
  start(sprawling("sleep 100"));
  wait_for_file("pids");
  runner.reset();
  CHECK(survivors(*this) == 0);
  CHECK(fs::is_empty(dir / "scratch"));
}

TEST_CASE_FIXTURE(Node, "a keeper's death is the node's fault, and harms nothing else") {
  const RunId other = start({.run = "until [ -e $SHARED/go ]; do sleep 0.01; done"});
  const Spawned bystander = spawn({.program = "sleep", .arguments = {"sleep", "100"}});
  REQUIRE(bystander.error == 0);

  const RunEnded ended = run(sprawling("kill -KILL $PPID; sleep 100"));
  CHECK(ended.outcome == RunOutcome::unable);
  CHECK(ended.failure.reason.find("killed by signal 9") != std::string::npos);
  CHECK(survivors(*this) == 0);

  kill(bystander.pid, SIGTERM);
  CHECK(WTERMSIG(reap(bystander.pid)) == SIGTERM);
  CHECK(run({.run = "touch $SHARED/go"}).outcome == RunOutcome::succeeded);
  CHECK(finish(other).outcome == RunOutcome::succeeded);
}

TEST_CASE_FIXTURE(Node, "an orphan that ends during a run does not linger as a zombie") {
  CHECK(run({.run = "(true & echo $! > pid); while kill -0 $(cat pid); do sleep 0.01; done", .timeout = 60s}).outcome ==
        RunOutcome::succeeded);
}

TEST_CASE_FIXTURE(Node, "a stop may come at once or too late, and never hits the next run") {
  const RunId early = start({.run = "sleep 100"});
  runner->stop({early});
  CHECK(finish(early).outcome == RunOutcome::stopped);

  for (int round = 0; round < 20; ++round) {
    const std::string mark = std::to_string(round);
    const RunId late = start({.run = "touch $SHARED/" + mark});
    while (!fs::exists(dir / mark)) sched_yield();  // With the loop held up, the answer stays unread.
    runner->stop({late});
    finish(late);
    CHECK(run({.run = "true"}).outcome == RunOutcome::succeeded);
  }
}

TEST_CASE_FIXTURE(Node, "a stop interrupts the storing of a huge output") {
  // The file is all hole, so it takes no room, but hashing it would take many minutes.
  const RunId run = start({.run = "truncate -s 1T huge; echo $$ > pid; mv pid $SHARED", .outputs = {"huge"}});
  wait_for_file("pid");
  pid_t command = 0;
  std::ifstream(dir / "pid") >> command;
  wait_until([command] { return kill(command, 0) != 0; });
  runner->stop({run});
  CHECK(finish(run).outcome == RunOutcome::stopped);
}

TEST_CASE_FIXTURE(Node, "a restarted agent clears old scratch folders") {
  runner.reset();
  fs::create_directories(dir / "scratch" / "old" / "work");
  boot();
  wait_until([&] { return !fs::exists(dir / "scratch" / "old"); });
}

}  // namespace
}  // namespace artel
