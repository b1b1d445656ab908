#pragma once

#include "lib/task/file/spec.hpp"
#include "lib/task/file/task_file.hpp"

namespace artel::task_file {

/// As if a task file had said the same. Throws Mistake.
Spec read_one_liner(const OneLiner& line, const SheetReader& sheets);

/// What a shell reads back as this text. Empty text stays empty, and so is no word.
std::string shell_quoted(std::string_view text);

}  // namespace artel::task_file
