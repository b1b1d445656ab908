#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace artel::task_file {

struct StringHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Owns its keys, and is searched with a view.
template <class Value>
using StringMap = std::unordered_map<std::string, Value, StringHash, std::equal_to<>>;

}  // namespace artel::task_file
