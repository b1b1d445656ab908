#pragma once

#include <optional>
#include <string_view>

namespace artel::task_file {

/// What to do instead, if this submit command or `my.` attribute would change what runs, where, or what comes of it.
/// Any other name that the importer does not read is a harmless command, or a macro.
std::optional<std::string_view> remedy_for_command(std::string_view name);

}  // namespace artel::task_file
