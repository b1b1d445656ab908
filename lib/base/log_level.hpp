#pragma once

#include <cstdint>

namespace artel {

enum class LogLevel : std::uint8_t { debug, info, warning };

}  // namespace artel
