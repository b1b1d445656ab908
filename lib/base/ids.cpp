#include "lib/base/ids.hpp"

#include <fmt/core.h>

namespace artel {

std::string to_string(TaskId id) { return fmt::format("{:016x}", static_cast<std::uint64_t>(id)); }

}  // namespace artel
