#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "lib/base/time.hpp"

// What a board's two databases have in common.
namespace artel {

struct Schema {
  int version = 0;
  const char* tables = nullptr;
  bool shrinks = false;  // The file gives back the room of what is deleted.
  /// Makes the tables agree again, once the readable rows of a damaged file are in a new one.
  void (*reconcile)(SQLite::Database& damaged, SQLite::Database& salvaged) = nullptr;
};

/// Makes the file if there is none, and keeps it locked. Throws InputError if it has another version.
std::unique_ptr<SQLite::Database> open_database(const std::filesystem::path& file, const Schema& schema);

/// Whether the error is about the file's bytes, so that no second try can succeed.
bool is_corruption(const SQLite::Exception& error);

/// False if the action met a blob that cannot be decoded.
bool decodes(const std::function<void()>& action);

/// A statement that may be run many times.
class Query {
 public:
  /// Is stored as a BLOB, where a string is stored as TEXT.
  struct Bytes {
    std::string bytes;
  };

  Query(SQLite::Database& sqlite, const std::string& text) : statement_(sqlite, text) {}

  /// Runs it up to its first row. False if it has none. A tuple fills one parameter with each of its values.
  template <class... Values>
  bool run(const Values&... values) {
    statement_.tryReset();  // It would only repeat the error of the run before.
    bound_ = 0;
    (bind(values), ...);
    return next_row();
  }
  bool next_row() { return statement_.executeStep(); }

  bool has(int column) const { return !statement_.isColumnNull(column); }
  template <class Number = std::int64_t>
  Number number(int column) {
    return static_cast<Number>(statement_.getColumn(column).getInt64());
  }
  double real(int column) { return statement_.getColumn(column).getDouble(); }
  TimePoint time(int column) { return TimePoint(Duration(number(column))); }
  std::string text(int column) { return statement_.getColumn(column).getString(); }

 private:
  template <class Number>
  void bind(Number number) {
    statement_.bind(++bound_, static_cast<std::int64_t>(number));
  }
  void bind(double real) { statement_.bind(++bound_, real); }
  void bind(TimePoint time) { bind(time.time_since_epoch().count()); }
  void bind(const std::string& text) { statement_.bind(++bound_, text); }
  void bind(const Bytes& blob) { statement_.bind(++bound_, blob.bytes.data(), static_cast<int>(blob.bytes.size())); }
  void bind(const std::optional<Bytes>& blob) { blob ? bind(*blob) : statement_.bind(++bound_); }
  template <class... Values>
  void bind(const std::tuple<Values...>& values) {
    std::apply([this](const Values&... value) { (this->bind(value), ...); }, values);
  }

  SQLite::Statement statement_;
  int bound_ = 0;
};

/// Calls `read` on each row.
template <class Read, class... Values>
void for_each_row(SQLite::Database& sqlite, const char* text, const Read& read, const Values&... values) {
  Query row(sqlite, text);
  for (bool found = row.run(values...); found; found = row.next_row()) read(row);
}

}  // namespace artel
