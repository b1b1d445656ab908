#include <doctest/doctest.h>

#include <deque>

#include "lib/journal/view.hpp"
#include "sim/world/workload.hpp"

namespace artel::sim {

// Each change has a seat look at all of the subtask's files, so one for each file would take quadratic time.
TEST_CASE("as lost outputs turn up one by one, only the last changes their maker and reader") {
  Workload workload;
  const SubtaskId maker = workload.add(Subtask{.rule = workload.add_rule("make")}, 3, {});
  workload.add(Subtask{.rule = workload.add_rule("read"), .inputs = workload.task.subtasks[maker].outputs}, 1, {});
  workload.want_the_leaves();
  View view(std::make_shared<const Graph>(workload.task));
  std::deque<KeptEntry> entries;
  const auto changes_after = [&](SeatId author, Fact fact) {
    view.apply(author, entries.emplace_back(Entry{1s, std::move(fact)}));
    return view.take_changes().size();
  };
  const SeatId ann{1};
  const SeatId bob{2};
  const std::vector<Blob> outputs{{digest_from(1)}, {digest_from(2)}, {digest_from(3)}};
  changes_after(ann, Joined{.founder = true});
  changes_after(bob, Joined{});
  changes_after(
      ann, Receipt{.subtask = view.graph().key(maker), .read = *view.lineage().fingerprint(maker), .wrote = outputs});
  changes_after(bob, Declared{.seat = ann, .liveness = Liveness::lost});

  CHECK(changes_after(bob, Holds{{outputs[0].digest}}) == 0);
  CHECK(changes_after(bob, Holds{{outputs[1].digest}}) == 0);
  CHECK(view.lineage().is_needed(maker));
  CHECK(changes_after(bob, Holds{{outputs[2].digest}}) == 2);
  CHECK_FALSE(view.lineage().is_needed(maker));
}

}  // namespace artel::sim
