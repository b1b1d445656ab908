#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/task/task.hpp"

namespace artel {

/// What a task may do, and yet seldom means: each as a printable `cause; remedy`. `folder` holds the files that it
/// ships, and `is_given` says which variables its commands get from elsewhere.
std::vector<std::string> find_pitfalls(const Task& task, const std::filesystem::path& folder,
                                       const std::function<bool(std::string_view)>& is_given);

}  // namespace artel
