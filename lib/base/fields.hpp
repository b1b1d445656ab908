#pragma once

#include <string_view>
#include <tuple>

/// Lists the members that are sent and stored, keyed by name. A reader skips names that it does not know and leaves
/// absent members at their defaults. The names are the format: add to them, and never rename or reuse one.
#define ARTEL_FIELDS(...)                                       \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  ARTEL_POSITIONS(__VA_ARGS__)

/// The same for values that come in great numbers, keyed by position. Only ever append to the list.
#define ARTEL_POSITIONS(...)                      \
  auto fields() { return std::tie(__VA_ARGS__); } \
  auto fields() const { return std::tie(__VA_ARGS__); }
