#include "board/host/log_server.hpp"

#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

constexpr TaskId noisy{0xfedcba9876543210};

LogName log_number(std::uint64_t number) { return {SubtaskKey{~number}, {SeatId{~0ULL}, 1, 2}, OutputStream::err}; }

/// A LogServer, with calls that wait for its answers.
class Counter {
 public:
  explicit Counter(const fs::path& folder)
      : desk(loop_, folder, [this](const Address& to, const Message& message) { answers_[to] = message; }) {}

  void log_batch(std::uint64_t number, std::uint64_t follows, LogItem item) {
    Received received{"agent", Role::agent, LogBatch{"ann", number, follows, {std::move(item)}}};
    REQUIRE(desk.serve(received));
  }

  template <class Answer>
  Answer ask(Message request) {
    Received received{"user", Role::user, std::move(request)};
    REQUIRE(desk.serve(received));
    await(loop_, [this] { return answers_.contains("user"); });
    return std::get<Answer>(answers_.extract("user").mapped());
  }

  std::vector<Excerpt> read(std::uint64_t log, TaskId task = noisy) {
    return ask<LogPage>(ReadLogs{task, {{log_number(log)}}}).logs.at(0);
  }

  std::uint64_t answered() const { return std::get<LogBatchWritten>(answers_.at("agent")).number; }

 private:
  Loop loop_;
  std::map<Address, Message> answers_;

 public:
  LogServer desk;
};

}  // namespace

TEST_CASE("a log batch that comes twice counts once, and one that overtakes a lost one is ignored") {
  const Scratch scratch;
  Counter counter(scratch.path());
  counter.log_batch(1, 0, {noisy, log_number(1), {0, "one "}});
  counter.log_batch(3, 2, {noisy, log_number(1), {8, "three"}});
  CHECK(counter.read(1).back().bytes == "one ");
  CHECK(counter.answered() == 1);

  counter.log_batch(1, 0, {noisy, log_number(1), {0, "one "}});
  counter.log_batch(2, 1, {noisy, log_number(1), {4, "two "}});
  counter.log_batch(3, 2, {noisy, log_number(1), {8, "three"}});
  counter.log_batch(4, 3, {noisy, log_number(1), {100, ""}});
  const std::vector<Excerpt> excerpts = counter.read(1);
  REQUIRE(excerpts.size() == 2);
  CHECK(excerpts[0].bytes == "one two three");
  CHECK(excerpts[1].offset == 100);
  CHECK(counter.answered() == 4);
}

TEST_CASE("once a task's logs are at their limit a new one keeps only its end, and other tasks lose nothing") {
  const Scratch scratch;
  Counter counter(scratch.path());
  const std::string text = std::string(log_head_bytes - 3, 'x') + "end";
  const std::uint64_t fitting = task_logs_bytes_max / log_head_bytes;
  for (std::uint64_t log = 1; log <= fitting + 1; ++log) {
    counter.log_batch(log, 0, {noisy, log_number(log), {0, text}});
    CHECK(counter.ask<LogList>(ListLogs{noisy, log - 1}).logs.size() == 1);
  }
  counter.log_batch(fitting + 2, 0, {TaskId{1}, log_number(1), {0, text}});

  CHECK(counter.read(fitting).at(0).offset == 0);
  CHECK(counter.read(fitting + 1).at(0).bytes == text.substr(text.size() - scant_log_bytes));
  CHECK(counter.read(1, TaskId{1}).at(0).offset == 0);
}

TEST_CASE("a database of logs that cannot be read is kept, and a new one takes further logs") {
  const Scratch scratch;
  write_file(scratch / "logs.db", std::string(4096, 'x'));
  Counter counter(scratch.path());
  CHECK(counter.ask<LogList>(ListLogs{noisy}).logs.empty());
  counter.log_batch(1, 0, {noisy, log_number(1), {0, "one"}});
  CHECK(counter.read(1).at(0).bytes == "one");
  CHECK(read_file(scratch / "logs.db.damaged-1") == std::string(4096, 'x'));
}

}  // namespace artel::test
