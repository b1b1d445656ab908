#pragma once

#include "lib/task/import/submit_file.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// The most that HTCondor, with its default configuration, would give this job. Throws InputError.
Resources take_requests(Macros& macros);

}  // namespace artel::task_file
