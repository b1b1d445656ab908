#include "tests/unit/lib/store/endpoints.hpp"

namespace artel::test {

TEST_CASE_FIXTURE(TwoAgents, "files of every size arrive, however many are asked for at once") {
  std::vector<std::size_t> sizes{0, bulk::chunk_bytes, bulk::chunk_bytes + 1, 2 * bulk::chunk_bytes, 3 * large};
  for (std::size_t size = 1; size < 200'000; size += 2000) sizes.push_back(size);
  std::map<TransferId, Blob> blobs;
  for (const std::size_t size : sizes) {
    const Blob blob = source.store.put(random_bytes(size));
    blobs[fetch(fetcher, blob, source.address)] = blob;
  }
  for (const auto& entry : blobs) {
    CHECK(outcome_of(entry.first) == done);
    CHECK(fetcher.store.read(entry.second.digest).size() == entry.second.size);
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a source that lacks a file, or finds it damaged, reports it lost") {
  const Blob blob = source.store.put(random_bytes(large));
  SUBCASE("gone") { source.store.remove(blob.digest); }
  SUBCASE("altered") { write_file(source.store.path_of(blob.digest), random_bytes(large, 2)); }
  SUBCASE("cut short") { fs::resize_file(source.store.path_of(blob.digest), 10); }
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == missing);
  CHECK(source.lost == std::vector{blob.digest});
  CHECK(source.store.list().empty());
  CHECK(fetcher.store.list().empty());
  CHECK(fetcher.lost.empty());
  CHECK(fs::is_empty(fetcher.store.partials()));
}

TEST_CASE_FIXTURE(TwoAgents, "asking wrongly for a sound file does not cost the source its copy") {
  Blob blob = source.store.put("sound");
  ++blob.size;
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == interrupted);
  CHECK(source.store.has(blob.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "an agent takes no uploads, and serves no user") {
  const Blob blob = source.store.put("private");
  CHECK(outcome_of(upload(source, blob, fetcher.address)) == interrupted);
  CHECK_MENTIONS(problem, "only a board");
  Endpoint user(*this, Role::user);
  CHECK(outcome_of(fetch(user, blob, source.address)) == interrupted);
  CHECK_MENTIONS(problem, "only agents");
}

TEST_CASE_FIXTURE(TwoAgents, "transfers can be stopped, whether running or waiting") {
  const Blob blob = source.store.put(random_bytes(large));
  std::vector<TransferId> ids(40);
  for (TransferId& id : ids) id = fetch(fetcher, blob, source.address);
  for (const TransferId id : ids) fetcher.transfers.stop(id);
  CHECK(outcomes.empty());
  for (const TransferId id : ids) CHECK(outcome_of(id) == interrupted);
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == done);
}

TEST_CASE_FIXTURE(AgentAndBoard, "an upload is sent only if the board has no intact copy") {
  relay.allow(10 * large);
  const Blob blob = agent.store.put(random_bytes(large));
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  const std::size_t once = relay.passed();
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  CHECK(relay.passed() < once + 1000);

  write_file(board.store.path_of(blob.digest), random_bytes(large, 2));
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  CHECK(board.store.read(blob.digest).size() == large);
}

TEST_CASE_FIXTURE(AgentAndBoard, "an intact copy does not pass for an upload that misstates its size") {
  relay.allow(10 * large);
  const Blob blob = board.store.put(random_bytes(large));
  write_file(agent.store.path_of(blob.digest), random_bytes(large - 1));
  CHECK(outcome_of(upload(agent, {blob.digest, large - 1}, board_address)) != done);
  CHECK(board.store.read(blob.digest).size() == large);
}

TEST_CASE_FIXTURE(AgentAndBoard, "a user's own files go up and come down, and are never removed") {
  relay.allow(large);
  Node user(loop, pool(Role::user));
  Transfers transfers(loop, user.messenger, {.stall = 60s});
  const Scratch home;
  write_file(home / "in", "#!/bin/sh");
  fs::permissions(home / "in", fs::perms::owner_all);
  const Blob blob = blob_of_file(home / "in");

  write_file(home / "out", "different");
  transfers.upload_file(TransferId{1}, blob, board_address, home / "out", noting(TransferId{1}));
  CHECK(outcome_of(TransferId{1}) == missing);
  CHECK(read_file(home / "out") == "different");

  transfers.upload_file(TransferId{2}, blob, board_address, home / "in", noting(TransferId{2}));
  CHECK(outcome_of(TransferId{2}) == done);
  transfers.fetch_to_file(TransferId{3}, blob, board_address, home / "out", noting(TransferId{3}));
  CHECK(outcome_of(TransferId{3}) == done);
  CHECK(blob_of_file(home / "out") == blob);
}

TEST_CASE_FIXTURE(TwoAgents, "a spare serves one reader, who may do with it as it likes") {
  Blob blob = source.store.put(random_bytes(large));
  blob.executable = true;
  REQUIRE(outcome_of(fetch(fetcher, blob, source.address, {.with_spare = true})) == done);
  REQUIRE(fs::exists(fetcher.store.spare_of(blob)));
  const Scratch folder;
  for (const char* name : {"first", "second"}) {
    fetcher.store.copy_out(blob, folder / name);
    CHECK(fs::is_empty(fetcher.store.partials()));
    CHECK(blob_of_file(folder / name) == blob);
    write_file(folder / name, "scribbled");
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a damaged file leaves no spare") {
  const Blob blob = source.store.put(random_bytes(large));
  write_file(source.store.path_of(blob.digest), random_bytes(large, 2));
  CHECK(outcome_of(fetch(fetcher, blob, source.address, {.with_spare = true})) == missing);
  CHECK(fs::is_empty(fetcher.store.partials()));
}

TEST_CASE_FIXTURE(TwoAgents, "a spare that nobody takes is cleared away") {
  Endpoint hasty(*this, Role::agent, 500ms);
  const Blob blob = source.store.put(random_bytes(large));
  REQUIRE(outcome_of(fetch(hasty, blob, source.address, {.with_spare = true})) == done);
  until([&] { return fs::is_empty(hasty.store.partials()); });
  CHECK(hasty.store.has(blob.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "a request to start at a file's end, or beyond, is refused") {
  const Blob blob = source.store.put(random_bytes(large));
  Node asker(loop, pool(Role::agent));
  std::vector<bulk::Message> answers;
  asker.messenger.set_bulk_handlers({.on_received = [&](auto&&... given) {
    answers.push_back(bulk::decode(std::get<sizeof...(given) - 1>(std::tie(given...))).message);
  }});
  for (const std::uint64_t offset : {blob.size, 1000 * bulk::chunk_bytes}) {
    asker.messenger.send_bulk(source.address, bulk::encode({offset, bulk::Get{blob, offset}}));
  }
  until([&] { return answers.size() == 2; });
  for (const bulk::Message& answer : answers) CHECK_MENTIONS(std::get<bulk::Verdict>(answer).problem, "no chunk");
}

TEST_CASE("a destination's full disk is told apart, and is no trouble once there is room") {
  Scratch disk;
  if (!disk.become_small_disk()) return;
  Endpoints network;
  Endpoint board(network, Role::board, 60s, disk.path());
  Endpoint agent(network.with_board_at(board.address), Role::agent);
  for (const std::size_t size : {std::size_t{10'000}, std::size_t{500'000}}) {
    const Blob blob = agent.store.put(random_bytes(size));
    disk.fill_disk();
    CHECK(network.outcome_of(network.upload(agent, blob, board.address)) == disk_full);
    disk.free_disk();
    CHECK(network.outcome_of(network.upload(agent, blob, board.address)) == done);
  }
  CHECK(fs::is_empty(board.store.partials()));
}

TEST_CASE("mangled and random bytes are refused, or else decode to a sound message") {
  const Blob blob{digest_of("x"), 1};
  const std::vector<bulk::Message> samples{bulk::Pulse{},
                                           bulk::Get{blob},
                                           bulk::Offer{blob},
                                           bulk::Mismatch{},
                                           bulk::Credit{1, 2},
                                           bulk::Chunk{7, "bytes"},
                                           bulk::Verdict{missing, "why"}};
  Random random(1);
  for (std::uint64_t round = 0; round < 10'000; ++round) {
    const std::string sound = bulk::encode({round, samples[round % samples.size()]});
    REQUIRE(bulk::encode(bulk::decode(sound)) == sound);
    const std::string bytes = random.chance(0.8) ? mangled(sound, random) : '\1' + random_bytes(round % 40, round);
    std::string again;
    try {
      again = bulk::encode(bulk::decode(bytes));
    } catch (const InputError&) {
      continue;
    }
    REQUIRE(bulk::encode(bulk::decode(again)) == again);
  }
}

}  // namespace artel::test
