#pragma once

#include <string>
#include <string_view>

// Some macros, such as $(RETRY), have no value until the command runs. In text, such a late value is the name of a
// shell variable between two NULs, which no user's text can hold.
namespace artel::task_file {

inline constexpr std::string_view retry_variable = "retry";

std::string late_value(std::string_view variable);
bool has_late_value(std::string_view text);

/// With `$variable` for each late value, to be checked or shown.
std::string with_late_names(std::string_view text);

/// One word that a shell reads back as this text, with its late values filled in.
std::string shell_word(std::string_view text);

}  // namespace artel::task_file
