#pragma once

#include "lib/task/file/spec.hpp"
#include "lib/task/load/task_file.hpp"

namespace artel::task_file {

/// As if a task file had said the same. Throws Mistake.
Spec read_one_liner(const OneLiner& line, const SheetReader& sheets);

}  // namespace artel::task_file
