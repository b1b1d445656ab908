#include "lib/io/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

#include "lib/base/text.hpp"
#include "lib/io/loop.hpp"

namespace artel {
namespace {

constexpr Duration rare_warning_interval = 10s;

LogFormat log_format = LogFormat::text;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("artel", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::debug) return spdlog::level::debug;
  return level == LogLevel::info ? spdlog::level::info : spdlog::level::warn;
}

void write_line(spdlog::level::level_enum level, std::string_view text) {
  if (!logger().should_log(level)) return;
  const std::string line = log_format == LogFormat::text
                               ? printable(text)
                               : nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  logger().log(level, spdlog::string_view_t(line));
}

}  // namespace

void log(LogLevel level, std::string_view text) { write_line(to_spdlog(level), text); }

bool is_logged(LogLevel level) { return logger().should_log(to_spdlog(level)); }

void set_log_format(LogFormat format) {
  log_format = format;
  if (format == LogFormat::text) return;
  logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})", spdlog::pattern_time_type::utc);
}

bool log_error_as_json(std::string_view text) {
  if (log_format == LogFormat::json) write_line(spdlog::level::err, text);
  return log_format == LogFormat::json;
}

void set_log_level(LogLevel level) { logger().set_level(to_spdlog(level)); }

void RareWarning::operator()(std::string_view text) {
  const TimePoint now = Loop::now();
  if (now < quiet_until_) return;
  quiet_until_ = now + rare_warning_interval;
  log(LogLevel::warning, text);
}

}  // namespace artel
