#include "lib/report/event_log.hpp"

#include <doctest/doctest.h>

#include "lib/journal/batch_log.hpp"
#include "lib/wire/codec.hpp"

namespace artel::test {

TEST_CASE("batches count in their own order, whatever times the boards gave them") {
  BatchLog batches{{.idle_limit = 1h}};
  EventLog event_log(std::make_shared<const Graph>(Task{.idle_limit = 1h}));
  Span span{user_seat};
  std::uint64_t previous = 0;
  for (const Duration at : {2s, 1s, 3s}) {
    Task task;
    task.subtasks.add({task.rules.add({.name = "at-" + std::to_string(at.count()), .run = "true"})});
    Batch batch = batches.graph().batch_for(task);
    batch.previous = previous;
    const Encoded<Batch> sent = encoded(std::move(batch));
    REQUIRE(batches.apply(sent));
    previous = hash_of(sent);
    span.entries.push_back({at, Added{sent}});
  }
  event_log.read({&span, 1});
  CHECK(event_log.progress(4s, false).total == 3);
}

}  // namespace artel::test
