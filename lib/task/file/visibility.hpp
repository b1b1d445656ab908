#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace artel {

/// To globs and patterns. A folder that is partly hidden stands for the things in it, and is not shipped whole.
enum class Visibility : std::uint8_t { shown, partly_hidden, hidden };

/// Is given a path from the task's folder, which ends with '/' for a directory.
using PathFilter = std::function<Visibility(const std::string&)>;

}  // namespace artel
