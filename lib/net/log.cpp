#include "lib/net/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "lib/base/text.hpp"
#include "lib/net/loop.hpp"

namespace artel {
namespace {

constexpr Duration rare_warning_interval = 10s;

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

}  // namespace

void log(LogLevel level, std::string_view text) {
  if (!logger().should_log(to_spdlog(level))) return;
  const std::string line = printable(text);
  logger().log(to_spdlog(level), spdlog::string_view_t(line));
}

void set_log_level(LogLevel level) { logger().set_level(to_spdlog(level)); }

void RareWarning::operator()(std::string_view text) {
  const TimePoint now = Loop::now();
  if (now < quiet_until_) return;
  quiet_until_ = now + rare_warning_interval;
  log(LogLevel::warning, text);
}

}  // namespace artel
