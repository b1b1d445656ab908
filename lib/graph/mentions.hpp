#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "lib/task/task.hpp"

namespace artel {

/// What a command's text shows that it does with a path.
enum class Use : std::uint8_t { unknown, written, appended };

using Mentions = std::map<std::string, Use>;

/// Whatever a command might mean outside its folder: the absolute paths, and the words that could be programs, in its
/// text and in its variables' values. What only running it could tell becomes a `*`. It errs on the side of too many,
/// since a name that stands for nothing does no harm.
///
/// `others` are further variables, which are filled in but not searched.
Mentions mentions_in(std::string_view run, std::span<const std::string> shell, std::span<const Variable> variables,
                     const std::map<std::string, std::string>& others);

}  // namespace artel
