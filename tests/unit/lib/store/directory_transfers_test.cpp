#include "tests/unit/lib/store/endpoints.hpp"

namespace artel::test {

TEST_CASE_FIXTURE(TwoAgents, "a directory arrives whole, whichever of its files are there already") {
  Random random(1);
  std::vector<std::size_t> sizes{large / 2, 0, 5, 300'000, 0, 70'000, 1, large / 4, 9};
  for (int version = 0; version < 25; ++version) {
    const Blob tree = tree_in(source, sizes);
    CHECK(outcome_of(fetch(fetcher, tree, source.address)) == done);
    CHECK(has_whole_tree(fetcher, tree));
    for (std::size_t& size : sizes) size += random.chance(0.25) ? 1 : 0;
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a directory whose index takes several chunks arrives") {
  std::vector<std::size_t> sizes(6000, 0);
  sizes.back() = large;
  const Blob tree = tree_in(source, sizes);
  CHECK(outcome_of(fetch(fetcher, tree, source.address)) == done);
  CHECK(source.store.parts_of(tree.digest).front().size > bulk::chunk_bytes);
  CHECK(fetcher.store.is_intact(tree.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "a file that is the stream of a directory stays a file") {
  source.store.copy_out(tree_in(source, {large}), source.scratch / "stream");
  const Blob file = source.store.adopt_file(source.scratch / "stream").blob;
  CHECK(outcome_of(fetch(fetcher, file, source.address)) == done);
  CHECK(fetcher.store.read(file.digest).size() == file.size);
}

TEST_CASE_FIXTURE(TwoAgents, "a source finds the damaged file in its directory, and reports the directory lost") {
  const Blob tree = tree_in(source, {large / 2, large / 2});
  write_file(source.store.trees().open(tree.digest).path_of(1), random_bytes(large / 2, 7));
  CHECK(outcome_of(fetch(fetcher, tree, source.address)) == missing);
  CHECK(source.lost == std::vector{tree.digest});
  CHECK(fetcher.store.list().empty());
  CHECK(fs::is_empty(fetcher.store.trees().shared()));
}

TEST_CASE_FIXTURE(AgentAndBoard, "only the new files of a directory are sent, either way") {
  bool is_upload = false;
  SUBCASE("up") { is_upload = true; }
  SUBCASE("down") { is_upload = false; }
  Endpoint& from = is_upload ? agent : board;
  Endpoint& to = is_upload ? board : agent;
  tree_in(to, {large, large, 0, large});
  const Blob tree = tree_in(from, {large, large, 2, large});
  relay.allow(2 * bulk::chunk_bytes);
  CHECK(outcome_of(is_upload ? upload(agent, tree, board_address) : fetch(agent, tree, board_address)) == done);
  CHECK(has_whole_tree(to, tree));
}

}  // namespace artel::test
