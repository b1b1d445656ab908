#include "cli/log_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/log.hpp"

namespace artel::cli {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 3> log_levels{"debug", "info", "warning"};
constexpr std::array<std::string_view, 2> log_formats{"text", "json"};

template <class Choice>
Choice choice_of(const Arguments& arguments, const std::string& option, std::span<const std::string_view> names,
                 Choice usual) {
  if (!arguments.has(option)) return usual;
  const std::string typed = arguments.required(option);
  std::string word = typed;
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto found = std::ranges::find_if(names, [&word](std::string_view name) { return name.starts_with(word); });
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  throw InputError(fmt::format("{}: expected {}, not '{}'", option, fmt::join(names, " or "), printable(typed)));
}

std::pair<LogLevel, LogFormat> logging_of(const Arguments& arguments) {
  return {choice_of(arguments, "--log-level", log_levels, LogLevel::info),
          choice_of(arguments, "--log-format", log_formats, LogFormat::text)};
}

}  // namespace

Option log_level_option() { return {"--log-level", "LEVEL", "The least to log: debug, info (the default) or warning"}; }

Option log_format_option() { return {"--log-format", "FORMAT", "text (the default), or json for an object a line"}; }

void check_logging(const Arguments& arguments) { logging_of(arguments); }

void set_up_logging(const Arguments& arguments) {
  const auto [level, format] = logging_of(arguments);
  set_log_level(level);
  set_log_format(format);
}

}  // namespace artel::cli
