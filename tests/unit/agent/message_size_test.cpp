#include "lib/plan/pace.hpp"
#include "sim/soak/violation.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

/// Its shipped files and its manifest each take far more than any stretch of its journals.
Workload with_long_lists() {
  Workload workload = bag(40, {});
  for (File& file : workload.task.files) file.path += "/" + std::string(250, 'a') + "/" + std::string(250, 'b');
  for (Subtask& subtask : workload.task.subtasks) subtask.inputs.push_back(workload.ship(10));
  for (int unread = 0; unread < 400; ++unread) workload.ship(10);
  return workload;
}

void run_within_a_limit(std::size_t part_bytes) {
  Cluster cluster(1, 2, keep_default, part_bytes);
  cluster.world.network.encode_messages = true;
  cluster.world.network.message_limit = 16'000;
  // The second board must copy both lists from the first.
  cluster.world.network.cut(cluster.user, cluster.boards[1]);
  cluster.start_agents(2);
  const TaskId task = cluster.user.submit(with_long_lists());
  cluster.run_to_the_end();
  for (const BoardMachine& board : cluster.boards) {
    CHECK(board.record(task)->shipped.size() == 440);
    CHECK(board.record(task)->ending.value().manifest.size() == 40);
  }
}

}  // namespace

TEST_CASE("shipped files and manifests reach every board in parts") { run_within_a_limit(2000); }

TEST_CASE("the simulator notices a message that is too large") {
  CHECK_THROWS_AS(run_within_a_limit(part_bytes_default), Violation);
}

TEST_CASE("a stretch of journal stays small, however long the paths in its receipts") {
  Journals journals;
  const Receipt receipt{.pieces = std::vector(100, Piece{std::string(2000, 'p')})};
  for (int count = 0; count < 50; ++count) journals.append(SeatId{1}, {1s, receipt});
  Cursors reader;
  CHECK(encode(Message(Sync{.spans = journals.take_news(reader)})).size() < 1'500'000);
}

TEST_CASE("a wanted notice stays small, however many rules differ in their needs") {
  Workload workload;
  for (std::uint64_t rule = 0; rule < 30'000; ++rule) {
    workload.add("rule" + std::to_string(rule), {});
    workload.task.rules.back().needs.memory = rule;
  }
  CHECK(encode(Posting{.demand = demand_of(Graph(workload.task))}).size() < 1'100'000);
}

TEST_CASE("a list is never put together from the parts of two") {
  const std::vector<Blob> one(3, Blob{.size = 1});
  const std::vector<Blob> other(3, Blob{.size = 2});
  Reassembly<Blob> reassembly;
  CHECK_FALSE(reassembly.add(next_part(one, 1, reassembly.cursor(), 1)));
  CHECK_FALSE(reassembly.add(next_part(one, 1, {}, 1)));
  CHECK_FALSE(reassembly.add(next_part(other, 2, {2, 1}, 1)));
  CHECK(reassembly.cursor() == ListCursor{1, 1});
  CHECK_FALSE(reassembly.add(next_part(other, 2, reassembly.cursor(), 1)));
  CHECK(reassembly.add(next_part(other, 2, reassembly.cursor(), 1000)) == other);
}

}  // namespace artel::sim
