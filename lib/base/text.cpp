#include "lib/base/text.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

namespace artel {
namespace {

constexpr double seconds_max = 100.0 * 365 * 24 * 3600;  // Far from where a Duration overflows.
constexpr double bytes_max = 0x1p63;

/// Removes the leading characters that are in `alphabet` from `text`, and returns them.
std::string_view take(std::string_view& text, std::string_view alphabet) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(alphabet));
  text.remove_prefix(taken.size());
  return taken;
}

struct Quantity {
  double number = 0;
  std::string_view unit;
};

/// Removes a number and its unit, such as `1.5 h`, from the front of lower-case text.
std::optional<Quantity> take_quantity(std::string_view& text) {
  Quantity quantity;
  take(text, " ");
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), quantity.number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  take(text, " ");
  quantity.unit = take(text, "abcdefghijklmnopqrstuvwxyz");
  take(text, " ");
  return quantity;
}

std::optional<double> seconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 8> units{
      {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}}};
  for (const auto& [name, seconds] : units) {
    if (name == unit) return seconds;
  }
  return std::nullopt;
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgtp").find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "i" || rest == "ib")) {
    return std::nullopt;
  }
  return std::ldexp(1024, static_cast<int>(10 * power));
}

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 0;
};

/// The first character of text that is not empty, if it is well-formed UTF-8.
std::optional<Character> decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Character{lead, 1};
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return std::nullopt;
  std::uint32_t code = lead & (0x7fU >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0U) != 0x80) return std::nullopt;
    code = code << 6U | (byte & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest.at(bytes) || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return std::nullopt;
  return Character{code, bytes};
}

/// Control codes, line separators, and the marks that reorder the text around them.
bool steers_display(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escape(std::uint32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  double seconds = 0;
  for (bool first = true; first || !rest.empty(); first = false) {
    const auto quantity = take_quantity(rest);
    if (!quantity) return std::nullopt;
    const bool bare = first && rest.empty() && quantity->unit.empty();
    const auto unit = seconds_in(bare ? "s" : quantity->unit);
    if (!unit) return std::nullopt;
    seconds += quantity->number * *unit;
  }
  if (seconds > seconds_max) return std::nullopt;
  return from_seconds(seconds);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const auto quantity = take_quantity(rest);
  if (!quantity || !rest.empty()) return std::nullopt;
  const auto unit = bytes_in(quantity->unit);
  if (!unit || quantity->number * *unit >= bytes_max) return std::nullopt;
  return static_cast<std::uint64_t>(std::round(quantity->number * *unit));
}

std::string format_duration(Duration duration) {
  const double signed_seconds = to_seconds(duration);
  const double seconds = std::abs(signed_seconds);
  const std::string_view sign = signed_seconds < 0 ? "-" : "";
  if (duration == 0s) return "0s";
  // Each bound is where rounding would reach the next unit.
  if (seconds < 0.9995) return fmt::format("{:.0f}ms", signed_seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f}s", signed_seconds);
  if (const auto whole = std::llround(seconds); whole < 3600) {
    return fmt::format("{}{}m{:02}s", sign, whole / 60, whole % 60);
  }
  const auto minutes = std::llround(seconds / 60);
  return fmt::format("{}{}h{:02}m", sign, minutes / 60, minutes % 60);
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  double size = static_cast<double>(bytes) / 1024;
  std::size_t prefix = 0;
  for (; size >= 1023.95; ++prefix) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, prefixes[prefix]);
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const auto character = decode(text);
    if (!character) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (steers_display(character->code)) {
      shown += escape(character->code);
    } else {
      shown += text.substr(0, character->bytes);
    }
    text.remove_prefix(character ? character->bytes : 1);
  }
  return shown;
}

}  // namespace artel
