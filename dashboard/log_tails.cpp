#include "dashboard/log_tails.hpp"

#include <fmt/format.h>

#include <limits>

#include "cli/json.hpp"

namespace artel::cli {

bool LogTails::read(LogReader::Filter is_wanted) {
  if (is_full_) return false;
  LogReader reader(connection_, task_.id(), task_.view(), std::move(is_wanted), bytes_each_,
                   std::bind_front(&LogTails::take_in, this));
  reader.read_while([this] { return !is_full_; }, true);
  return !is_full_;
}

void LogTails::take_in(const LogChunk& chunk) {
  constexpr std::size_t bytes_of_a_heading = 100;
  if (chunk.bytes.empty()) return;
  const std::size_t cost = chunk.bytes.size() + bytes_of_a_heading;
  is_full_ |= cost > bytes_left_;
  if (is_full_) return;
  bytes_left_ -= cost;

  std::vector<Tail>& tails = by_subtask_[chunk.subtask];
  if (tails.empty() || tails.back().of.log != chunk.log) tails.emplace_back(Tail{chunk}).of.bytes = {};
  if (tails.size() > logs_max) tails.erase(tails.begin());
  Excerpt& excerpt = tails.back().excerpt;
  if (chunk.cut > 0) excerpt = {excerpt.end() + chunk.cut};
  excerpt.bytes += chunk.bytes;
  excerpt.keep_last(bytes_each_);
}

std::map<std::string, std::string> LogTails::json() const {
  std::map<std::string, std::string> all;
  for (const auto& [subtask, tails] : by_subtask_) {
    std::vector<std::string> logs;
    logs.reserve(tails.size());
    for (const Tail& tail : tails) logs.push_back(log_json(tail.of, tail.excerpt.bytes, tail.excerpt.offset));
    all[subtask] = fmt::format("[{}]", fmt::join(logs, ","));
  }
  return all;
}

std::string logs_json(Connection& connection, const WatchedTask& task, const std::string& subtask) {
  constexpr std::size_t log_bytes_shown_max = std::size_t{64} * 1024;
  const SubtaskId wanted = task.subtask_named(subtask);
  LogTails tails(connection, task, log_bytes_shown_max, std::numeric_limits<std::size_t>::max());
  tails.read([wanted](SubtaskId each) { return each == wanted; });
  const std::map<std::string, std::string> found = tails.json();
  return found.empty() ? "[]" : found.begin()->second;
}

}  // namespace artel::cli
