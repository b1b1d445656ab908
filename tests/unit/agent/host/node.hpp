#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "agent/host/run/runner.hpp"
#include "agent/host/run/scratch.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// A folder with a store and a runner in it.
class Node {
 public:
  Node() { boot(); }
  ~Node() {
    runner.reset();
    remove_tree(dir);
  }

  void boot(const std::string& keeper = KEEPER_PROGRAM) {
    runner.emplace(
        loop, Runner::Options{.dir = dir, .open_files = 200, .keeper_program = keeper}, [](RunId, const Printed&) {},
        [](const CheckpointSaved&) {},
        [this](const RunEnded& ended) { CHECK(answers_.emplace(ended.run, ended).second); });
  }

  /// The command finds a folder that outlasts it in $SHARED.
  RunId start(Command command) {
    command.env.push_back({"SHARED", dir});
    runner->start({.run = RunId{++runs_}, .command = std::move(command)});
    return RunId{runs_};
  }

  RunEnded finish(RunId run) {
    loop.run_until([&] { return answers_.contains(run); });
    return answers_.at(run);
  }

  RunEnded run(Command command) { return finish(start(std::move(command))); }

  /// What a command that must succeed writes to `out`.
  std::string output_of(Command command) {
    command.outputs = {"out"};
    const RunEnded ended = run(std::move(command));
    INFO(ended.failure.reason, ": ", ended.failure.stderr_tail);
    REQUIRE(ended.outcome == RunOutcome::succeeded);
    return store.read(ended.outputs.at(0).digest);
  }

  Input program(const std::string& path, const std::string& text) const {
    Input input{path, store.put(text)};
    input.blob.executable = true;
    return input;
  }

  /// For what other processes do, of which no event tells the loop.
  void wait_until(const std::function<bool()>& condition) {
    const TimePoint deadline = Loop::now() + 60s;
    Timer tick(loop, [] {});
    loop.run_until([&] {
      tick.set_after(2ms);
      return condition() || Loop::now() > deadline;
    });
    REQUIRE(condition());
  }

  void wait_for_file(const std::string& name) {
    wait_until([&] { return std::filesystem::exists(dir / name); });
  }

  const std::filesystem::path dir = make_folder();
  const StoreLock lock{dir};
  const Store store{dir};
  Loop loop;
  std::optional<Runner> runner;

 private:
  static std::filesystem::path make_folder() {
    std::string name = std::filesystem::temp_directory_path() / "artel-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    return std::filesystem::canonical(name);
  }

  std::map<RunId, RunEnded> answers_;
  std::uint64_t runs_ = 0;
};

}  // namespace artel
