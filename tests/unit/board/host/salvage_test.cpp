#include "board/host/salvage.hpp"

#include "board/host/database.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

constexpr std::size_t tasks_stored = 120;
constexpr std::size_t page_bytes = 4096;

/// Stores ended tasks with sparse ids and a span each, a few to a page, and returns the file's bytes.
std::string store_tasks(const fs::path& folder) {
  {
    Database database(folder);
    Random random(1);
    for (std::size_t count = 0; count < tasks_stored; ++count) {
      const TaskId task{random.next()};
      database.add({{task, Span{SeatId{1}, 0, {{1s, Blacklisted{std::string(300, 'x')}}}}}});
      database.commit({.posting = {.task = task, .name = std::string(200, 'n')}, .ending = Ending{}}, {});
    }
  }
  return read_file(folder / "board.db");
}

/// Of the tasks in a database with these bytes.
struct PoolCounts {
  explicit PoolCounts(const std::string& bytes) {
    const Scratch folder;
    write_file(folder / "board.db", bytes);
    Database database(folder.path());
    const Opened opened = database.open();
    damaged = opened.damaged.size();
    for (const TaskRecord& record : opened.records) {
      const TaskLoaded loaded = database.load(record.posting.task);
      ++(loaded.damage == Damage::none ? sound : damaged);
    }
    database.commit({.posting = {.task = TaskId{1}}}, {});
    is_kept = has_damaged_copy(folder / "board.db");
    knows_its_files = database.for_each_file([](TaskId, const Digest&, TimePoint) {});
  }

  std::size_t sound = 0;
  std::size_t damaged = 0;
  bool is_kept = false;
  bool knows_its_files = false;
};

}  // namespace

TEST_CASE_FIXTURE(Scratch, "a lost page costs only the tasks on it, and each of those is known to be damaged") {
  const std::string whole = store_tasks(path());
  std::size_t costly_pages = 0;
  for (std::size_t start = 0; start < whole.size(); start += page_bytes) {
    CAPTURE(start);
    const PoolCounts census(std::string(whole).replace(start, page_bytes, page_bytes, '\xff'));
    CHECK(census.sound + census.damaged == tasks_stored);
    if (census.damaged > 0) CHECK(census.is_kept);
    if (census.is_kept) CHECK_FALSE(census.knows_its_files);
    if (start == 0) CHECK(census.sound == tasks_stored);
    costly_pages += census.damaged > 15 ? 1 : 0;
  }
  CHECK(costly_pages == 2);  // The roots of the tasks and of the spans.
}

TEST_CASE_FIXTURE(Scratch, "a database that is cut short is salvaged") {
  const std::string whole = store_tasks(path());
  const PoolCounts census(whole.substr(0, whole.size() - page_bytes));
  CHECK(census.is_kept);
  CHECK(census.sound >= tasks_stored - 15);
  CHECK(census.sound + census.damaged == tasks_stored);
}

TEST_CASE_FIXTURE(Scratch, "an open task's journal goes on from the span before a damaged one") {
  const TaskId task{7};
  const auto span = [](std::uint32_t first) { return SaveSpan{task, {SeatId{1}, first, std::vector<Entry>(1)}}; };
  {
    Database database(path());
    database.add({span(0), span(1), span(2)});
    database.commit({.posting = {.task = task}}, {});
  }
  SQLite::Database(*this / "board.db", SQLite::OPEN_READWRITE).exec("UPDATE spans SET span = x'c1' WHERE position = 2");
  Database database(path());
  CHECK(database.load(task).damage == Damage::journal);
  CHECK(database.load(task).spans.size() == 1);
  database.add({span(1)});
  database.save();
  CHECK(database.load(task).damage == Damage::none);
  CHECK(database.load(task).spans.size() == 2);
}

}  // namespace artel::test
