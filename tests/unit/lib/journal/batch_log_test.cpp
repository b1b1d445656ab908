#include "lib/journal/batch_log.hpp"

#include <doctest/doctest.h>

#include "lib/wire/codec.hpp"

namespace artel::test {
namespace {

/// One command, under a rule of its own.
Batch batch_making(const BatchLog& log, const std::string& output, const std::vector<std::string>& inputs = {}) {
  Task task;
  Subtask subtask{task.rules.add({.name = "to-" + std::to_string(log.graph().graph().size()), .run = "true"})};
  for (const std::string& input : inputs) subtask.inputs.push_back(task.files.add({input}));
  subtask.outputs.push_back(task.files.add({output, SubtaskId{}}));
  task.subtasks.add(subtask);
  return log.graph().batch_for(task);
}

struct OneBatch {
  Encoded<Batch> next(Batch batch) const {
    batch.previous = hash_of(first);
    return encoded(std::move(batch));
  }

  BatchLog log{{.idle_limit = 1h}};
  Encoded<Batch> first = encoded(batch_making(log, "a/"));
  bool is_taken = log.apply(first).has_value();
};

}  // namespace

TEST_CASE_FIXTURE(OneBatch, "a batch reads what an earlier one makes, and none follows the closing") {
  Batch second = batch_making(log, "b", {"a/"});
  second.closes = true;
  const Encoded<Batch> closing = next(second);
  REQUIRE(log.apply(closing));
  CHECK(log.graph().graph().readers(FileId{0}).front() == SubtaskId{1});
  Batch third = batch_making(log, "c");
  third.previous = hash_of(closing);
  CHECK_FALSE(log.apply(encoded(third)));
  CHECK(log.graph().graph().commands() == 2);
}

TEST_CASE_FIXTURE(OneBatch, "a batch that follows another than ours is a flaw") {
  CHECK_FALSE(log.apply(encoded(batch_making(log, "b"))));
  CHECK(log.flaw());
}

TEST_CASE("a malformed batch is a flaw, and leaves the graph as it was") {
  const std::vector<void (*)(Batch&)> damages{
      [](Batch& batch) { batch.files.front().path = "../b"; },
      [](Batch& batch) { batch.files.front().path = "a/b"; },
      [](Batch& batch) { batch.files.front().maker = SubtaskId{7}; },
      [](Batch& batch) { batch.rules.front().name = "to-0"; },
      [](Batch& batch) { batch.subtasks.front().rule = RuleId{7}; },
      [](Batch& batch) { batch.subtasks.front().inputs = {FileId{1}}; },
      [](Batch& batch) { batch.subtasks.front().inputs = {FileId{7}}; },
      [](Batch& batch) { batch.subtasks.front().outputs = {FileId{0}}; },
      [](Batch& batch) { batch.subtasks.front().outputs = {}; },
      [](Batch& batch) { batch.subtasks.front().after = {SubtaskId{1}}; },
      [](Batch& batch) { batch.subtasks.front().values = {"x"}; },
      [](Batch& batch) { batch.results = {FileId{7}}; },
  };
  for (std::size_t index = 0; index < damages.size(); ++index) {
    CAPTURE(index);
    OneBatch open;
    Batch batch = batch_making(open.log, "b", {"a/"});
    damages[index](batch);
    CHECK_FALSE(open.log.apply(open.next(batch)));
    CHECK(open.log.flaw());
    CHECK(open.log.graph().graph().task().files.size() == 1);
    CHECK(open.log.graph().graph().size() == 1);
  }
}

}  // namespace artel::test
