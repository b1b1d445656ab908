#pragma once

#include <string>

#include "lib/client/results.hpp"
#include "lib/client/submit.hpp"

// What `run`, `submit` and `get` share at the two ends of a task.
namespace artel::cli {

/// Cancels a task whose user interrupted its posting or its run, and says so.
void cancel_interrupted(Connection& connection, const Submission& submission);

/// Tells of the files among the results that are not this task's.
void note_other_files(const Delivery& delivery, const std::string& folder);

}  // namespace artel::cli
