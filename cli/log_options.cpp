#include "cli/log_options.hpp"

#include <array>

#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::array<std::string_view, 3> log_levels{"debug", "info", "warning"};
constexpr std::array<std::string_view, 2> log_formats{"text", "json"};

}  // namespace

Option log_level_option() { return {"--log-level", "LEVEL", "The least to log: debug, info (the default) or warning"}; }

Option log_format_option() { return {"--log-format", "FORMAT", "text (the default), or json for an object a line"}; }

Logging logging_of(const Arguments& arguments) {
  const bool says_warn = lower_case(arguments.text("--log-level").value_or("")) == "warn";
  return {
      says_warn ? LogLevel::warning : arguments.choice<LogLevel>("--log-level", log_levels).value_or(LogLevel::info),
      arguments.choice<LogFormat>("--log-format", log_formats).value_or(LogFormat::text)};
}

void set_up_logging(const Arguments& arguments) {
  const auto [level, format] = logging_of(arguments);
  set_log_level(level);
  set_log_format(format);
}

}  // namespace artel::cli
