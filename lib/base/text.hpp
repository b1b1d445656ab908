#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/time.hpp"

namespace artel {

/// Reads `90`, `1.5s`, `250ms`, `10m`, `1h30m` or `2d`. A bare number is seconds.
std::optional<Duration> parse_duration(std::string_view text);

/// Reads `512`, `64K`, `1.5G`, `4GB` or `4 GiB`, in either letter case. Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// `12ms`, `3.4s`, `2m05s`, `1h12m`.
std::string format_duration(Duration duration);

/// `17 B`, `3.2 MiB`.
std::string format_size(std::uint64_t bytes);

/// Users' text, made safe for one line of a terminal or log: control characters and bad UTF-8 are shown as escapes.
std::string printable(std::string_view text);

/// Of ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace artel
