#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& value, const std::string& expected) {
  throw InputError(fmt::format("{}: expected {}, not '{}'", name, expected, printable(value)));
}

template <class Number>
std::optional<Number> parse_number(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

template <class Value>
bool is_within(const std::optional<Value>& value, Value low, Value high) {
  return value && *value >= low && *value <= high;
}

}  // namespace

std::size_t place_among(std::span<const std::string_view> names, const std::string& option, const std::string& value) {
  const auto found = std::ranges::find(names, lower_case(value));
  if (found == names.end()) refuse(option, value, fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(required(name)) : std::nullopt;
}

std::string Arguments::required(const std::string& name) const {
  const std::string& value = values_.at(name).back();
  if (value.empty()) throw InputError(fmt::format("{}: expected a value, not an empty string", name));
  return value;
}

template <class Whole>
std::optional<Whole> Arguments::whole_number(const std::string& name, Whole low, Whole high) const {
  if (!has(name)) return std::nullopt;
  const auto value = parse_number<Whole>(required(name));
  if (!is_within(value, low, high))
    refuse(name, required(name), fmt::format("a whole number from {} to {}", low, high));
  return value;
}

std::optional<std::uint32_t> Arguments::count(const std::string& name, std::uint32_t low, std::uint32_t high) const {
  return whole_number(name, low, high);
}

std::optional<std::int32_t> Arguments::integer(const std::string& name, std::int32_t low, std::int32_t high) const {
  return whole_number(name, low, high);
}

std::optional<double> Arguments::number(const std::string& name, double low, double high) const {
  if (!has(name)) return std::nullopt;
  const auto value = parse_number<double>(required(name));
  if (!is_within(value, low, high)) refuse(name, required(name), fmt::format("a number from {} to {}", low, high));
  return value;
}

std::optional<Duration> Arguments::duration(const std::string& name, Duration low, Duration high) const {
  if (!has(name)) return std::nullopt;
  const auto value = parse_duration(required(name));
  if (!is_within(value, low, high)) {
    refuse(name, required(name),
           fmt::format("a duration such as 2s or 10m, from {} to {}", format_duration(low), format_duration(high)));
  }
  return value;
}

std::optional<std::uint64_t> Arguments::size(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto value = parse_size(required(name));
  if (!value) refuse(name, required(name), "a size such as 512M or 4G");
  return value;
}

}  // namespace artel::cli
