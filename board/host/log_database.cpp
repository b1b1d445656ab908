#include "board/host/log_database.hpp"

#include "board/host/sql.hpp"

namespace artel {
namespace {

constexpr const char* log_tables = R"(
  CREATE TABLE tasks (id INTEGER PRIMARY KEY, kept INTEGER NOT NULL, revision INTEGER NOT NULL);
  CREATE TABLE logs (id INTEGER PRIMARY KEY, task INTEGER NOT NULL, subtask INTEGER NOT NULL, epoch INTEGER NOT NULL,
                     author INTEGER NOT NULL, hops INTEGER NOT NULL, outlet INTEGER NOT NULL, agent TEXT NOT NULL,
                     scant INTEGER NOT NULL, size INTEGER NOT NULL, kept INTEGER NOT NULL, revision INTEGER NOT NULL,
                     UNIQUE (task, subtask, epoch, author, hops, outlet));
  CREATE INDEX logs_by_revision ON logs (task, revision);
  CREATE TABLE excerpts (log INTEGER NOT NULL, until INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (log, until));
)";

/// A new log could take the id of one that was lost, and must not inherit its excerpts.
void reconcile_logs(SQLite::Database& /*damaged*/, SQLite::Database& salvaged) {
  salvaged.exec(
      "DELETE FROM excerpts WHERE log NOT IN (SELECT id FROM logs);"
      "INSERT OR IGNORE INTO tasks SELECT task, sum(kept), max(revision) FROM logs GROUP BY task");
}

constexpr Schema log_schema{.version = 1, .tables = log_tables, .shrinks = true, .reconcile = reconcile_logs};

constexpr const char* find_log_query =
    "SELECT id, scant, size FROM logs WHERE (task, subtask, epoch, author, hops, outlet) = (?, ?, ?, ?, ?, ?)";

constexpr std::size_t logs_listed_max = 10'000;
/// A page is closed once it has this much.
constexpr std::size_t log_page_bytes = std::size_t{1} << 20U;

auto columns_of(const LogName& log) {
  return std::tuple(log.subtask, log.claim.epoch, log.claim.author, log.claim.hops, log.output_stream);
}

/// Appends to logs, and cuts what falls out of their tails.
class LogWriter {
 public:
  explicit LogWriter(SQLite::Database& sqlite) : sqlite_(sqlite) {}

  void add(const std::string& agent, const LogItem& item) {
    const bool knows_task = find_task_.run(item.task);
    const std::int64_t task_kept = knows_task ? find_task_.number(0) : 0;
    const std::int64_t revision = (knows_task ? find_task_.number(1) : 0) + 1;
    const auto name = columns_of(item.log);
    if (!find_log_.run(item.task, name)) {
      add_log_.run(item.task, name, agent, task_kept >= task_logs_bytes_max);
      find_log_.run(item.task, name);
    }
    if (item.excerpt.end() <= find_log_.number<std::uint64_t>(2)) return;  // It has come again.

    const std::int64_t log = find_log_.number(0);
    const std::int64_t growth = append(log, find_log_.number<bool>(1), item.excerpt);
    update_log_.run(item.excerpt.end(), growth, revision, log);
    update_task_.run(item.task, task_kept + growth, revision);
  }

 private:
  /// Returns how many more bytes the log keeps.
  std::int64_t append(std::int64_t log, bool is_scant, Excerpt excerpt) {
    const std::uint64_t head = is_scant ? 0 : log_head_bytes;
    const std::uint64_t tail = is_scant ? scant_log_bytes : log_tail_bytes;
    excerpt.keep_last(tail);
    const std::uint64_t end = excerpt.end();
    std::int64_t growth = std::ssize(excerpt.bytes);
    add_excerpt_.run(log, end, Query::Bytes{std::move(excerpt.bytes)});
    if (end <= head + tail) return growth;
    for (bool found = cut_.run(log, head, end - tail); found; found = cut_.next_row()) {
      growth -= cut_.number(0);
    }
    return growth;
  }

  SQLite::Database& sqlite_;
  Query find_task_{sqlite_, "SELECT kept, revision FROM tasks WHERE id = ?"};
  Query update_task_{sqlite_, "REPLACE INTO tasks VALUES (?, ?, ?)"};
  Query find_log_{sqlite_, find_log_query};
  Query add_log_{sqlite_, "INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0)"};
  Query update_log_{sqlite_, "UPDATE logs SET size = ?, kept = kept + ?, revision = ? WHERE id = ?"};
  Query add_excerpt_{sqlite_, "INSERT INTO excerpts VALUES (?, ?, ?)"};
  Query cut_{sqlite_, "DELETE FROM excerpts WHERE log = ? AND until > ? AND until <= ? RETURNING length(bytes)"};
};

LogList list_logs(SQLite::Database& sqlite, const ListLogs& request) {
  LogList list{.revision = request.since};
  Query row(sqlite,
            "SELECT subtask, epoch, author, hops, outlet, agent, size, kept, revision FROM logs "
            "WHERE task = ? AND revision > ? ORDER BY revision");
  for (list.more = row.run(request.task, request.since); list.more; list.more = row.next_row()) {
    if (list.logs.size() == logs_listed_max) break;
    const Claim claim{row.number<SeatId>(2), row.number<std::uint32_t>(1), row.number<std::uint32_t>(3)};
    list.logs.push_back({{row.number<SubtaskKey>(0), claim, row.number<OutputStream>(4)},
                         row.text(5),
                         row.number<std::uint64_t>(6),
                         row.number<std::uint64_t>(7)});
    list.revision = row.number<std::uint64_t>(8);
  }
  return list;
}

LogPage read_logs(SQLite::Database& sqlite, const ReadLogs& request) {
  Query log(sqlite, find_log_query);
  Query row(sqlite, "SELECT until, bytes FROM excerpts WHERE log = ? AND until > ? ORDER BY until");
  LogPage page;
  std::size_t page_bytes = 0;
  for (const Bookmark& bookmark : request.bookmarks) {
    if (page_bytes >= log_page_bytes) break;
    std::vector<Excerpt>& excerpts = page.logs.emplace_back();
    if (!log.run(request.task, columns_of(bookmark.log))) continue;
    for (bool found = row.run(log.number(0), bookmark.offset); found; found = row.next_row()) {
      const std::string bytes = row.text(1);
      const std::uint64_t offset = row.number<std::uint64_t>(0) - bytes.size();
      if (excerpts.empty() || excerpts.back().end() != offset) excerpts.push_back({offset});
      excerpts.back().bytes += bytes;
      page_bytes += bytes.size();
    }
  }
  return page;
}

}  // namespace

LogDatabase::LogDatabase(std::filesystem::path file) : file_(std::move(file), log_schema) {}

void LogDatabase::write(std::span<const LogBatch> log_batches) {
  file_.use([&](SQLite::Database& sqlite) {
    SQLite::Transaction transaction(sqlite);
    {
      LogWriter writer(sqlite);
      for (const LogBatch& log_batch : log_batches) {
        for (const LogItem& item : log_batch.items) writer.add(log_batch.agent, item);
      }
    }
    transaction.commit();
  });
}

LogList LogDatabase::list(const ListLogs& request) {
  if (!file_.exists()) return {.revision = request.since};
  return file_.read([&](SQLite::Database& sqlite) { return list_logs(sqlite, request); });
}

LogPage LogDatabase::read(const ReadLogs& request) {
  return file_.read([&](SQLite::Database& sqlite) { return read_logs(sqlite, request); });
}

std::vector<TaskId> LogDatabase::tasks() {
  if (!file_.exists()) return {};
  return file_.read([](SQLite::Database& sqlite) {
    std::vector<TaskId> tasks;
    for_each_row(sqlite, "SELECT id FROM tasks", [&](Query& row) { tasks.push_back(row.number<TaskId>(0)); });
    return tasks;
  });
}

void LogDatabase::forget(std::span<const TaskId> tasks) {
  for (const TaskId task : tasks) {
    file_.use([task](SQLite::Database& sqlite) {
      SQLite::Transaction transaction(sqlite);
      for (const char* text : {"DELETE FROM excerpts WHERE log IN (SELECT id FROM logs WHERE task = ?)",
                               "DELETE FROM logs WHERE task = ?", "DELETE FROM tasks WHERE id = ?"}) {
        Query(sqlite, text).run(task);
      }
      transaction.commit();
    });
  }
}

}  // namespace artel
