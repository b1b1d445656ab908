#include "agent/host/log_shipper.hpp"

#include <doctest/doctest.h>

#include "agent/host/run/capture.hpp"
#include "lib/base/random.hpp"

namespace artel {
namespace {

constexpr std::size_t excerpt_bytes = std::size_t{32} * 1024;

/// A log shipper, with boards that answer only when they are told to.
struct PostOffice {
  explicit PostOffice(std::vector<Address> boards, Duration patience = 1h)
      : log_shipper(
            loop, {.boards = std::move(boards),
                   .patience = patience,
                   .backlog_bytes_max = std::size_t{3} << 20U,
                   .send = [this](const Address& to, LogBatch log_batch) { inbox[to].push_back(std::move(log_batch)); },
                   .on_ended = [this](const RunEnded& run) { ended.push_back(run.run); }}) {}

  void run(std::uint64_t number, std::size_t excerpts) {
    log_shipper.on_started({.run = RunId{number}, .subtask = SubtaskKey{number}});
    for (std::size_t index = 0; index < excerpts; ++index) {
      log_shipper.on_printed(RunId{number},
                             {OutputStream::out, {index * excerpt_bytes, std::string(excerpt_bytes, 'x')}});
    }
    log_shipper.on_ended({.run = RunId{number}});
  }

  /// Answers until nothing more comes. For each run, gives the bytes that came and the size that they tell of.
  std::map<std::uint64_t, std::pair<std::size_t, std::uint64_t>> serve(const Address& board) {
    std::map<std::uint64_t, std::pair<std::size_t, std::uint64_t>> logs;
    log_shipper.on_received({.from = board, .message = Notices{}});
    while (!inbox[board].empty()) {
      for (const LogBatch& log_batch : std::exchange(inbox[board], {})) {
        for (const LogItem& item : log_batch.items) {
          auto& log = logs[static_cast<std::uint64_t>(item.log.subtask)];
          log = {log.first + item.excerpt.bytes.size(), item.excerpt.end()};
        }
        log_shipper.on_received({.from = board, .message = LogBatchWritten{log_batch.number}});
      }
    }
    return logs;
  }

  Loop loop;
  std::map<Address, std::vector<LogBatch>> inbox;
  std::vector<RunId> ended;
  LogShipper log_shipper;
};

}  // namespace

TEST_CASE("however a log is written and taken, its head and its tail come out, in order") {
  Random random(7);
  for (int round = 0; round < 20; ++round) {
    std::string written;
    std::string seen;  // With a zero for each byte that was cut.
    Spool spool;
    const auto take = [&] {
      const Excerpt excerpt = spool.take();
      REQUIRE(excerpt.offset >= seen.size());
      REQUIRE(written.compare(excerpt.offset, excerpt.bytes.size(), excerpt.bytes) == 0);
      seen.append(excerpt.offset - seen.size(), '\0').append(excerpt.bytes);
    };
    for (const std::uint64_t size = random.between(1, 6 * log_head_bytes); written.size() < size;) {
      const std::string bytes(random.between(1, 65'536), static_cast<char>(random.between(1, 127)));
      spool.add(bytes);
      written += bytes;
      if (random.below(3) == 0) take();
    }
    while (spool.has_news()) take();
    REQUIRE(seen.size() == written.size());
    CHECK(seen.find('\0') >= log_head_bytes);
    CHECK(seen.find('\0', seen.size() - std::min(seen.size(), log_tail_bytes)) == std::string::npos);
    CHECK(spool.last(4096) == written.substr(written.size() - std::min<std::size_t>(written.size(), 4096)));
  }
}

TEST_CASE("a silent run costs no message, and a short log does not hold up its run") {
  PostOffice office({"a"});
  office.run(1, 0);
  CHECK(office.inbox["a"].empty());
  office.run(2, 1);
  CHECK(office.inbox["a"].size() == 1);
  CHECK(office.ended.size() == 2);
}

TEST_CASE("a run's end waits for its long log, but not for a board that is gone") {
  PostOffice office({"a", "b"});
  office.run(1, 10);
  CHECK(office.inbox["a"].size() == 2);
  CHECK(office.serve("a")[1].first == 10 * excerpt_bytes);
  CHECK(office.ended.empty());
  office.log_shipper.on_closed("b");
  CHECK(office.ended.size() == 1);

  office.inbox["b"].clear();
  CHECK(office.serve("b")[1].first == 10 * excerpt_bytes);
}

TEST_CASE("a board that takes no logs holds up one run, and no more") {
  PostOffice office({"a"}, 1ms);
  office.run(1, 10);
  office.loop.run_until([&] { return !office.ended.empty(); });
  office.log_shipper.on_received({.from = "a", .message = Notices{}});
  office.run(2, 10);
  CHECK(office.ended.size() == 2);
}

TEST_CASE("in an outage a flood loses its middle, and only a full backlog cuts the oldest logs") {
  PostOffice office({"a", "b"});
  office.log_shipper.on_closed("a");
  office.log_shipper.on_closed("b");
  office.run(1, 1);
  office.run(2, 1000);
  auto logs = office.serve("a");
  CHECK(logs[1].first == excerpt_bytes);
  CHECK(logs[2] == std::pair(log_head_bytes + log_tail_bytes, 1000 * excerpt_bytes));

  office.run(3, 64);
  logs = office.serve("b");
  CHECK(logs[1] == std::pair(std::size_t{0}, excerpt_bytes));
  CHECK(logs[2].first == log_tail_bytes);
  CHECK(logs[3].first == 64 * excerpt_bytes);
}

}  // namespace artel
