#pragma once

#include <string>

#include "lib/client/results.hpp"
#include "lib/client/submit.hpp"

// What `run`, `submit` and `get` share at the two ends of a task.
namespace artel::cli {

/// Cancels a task whose user interrupted its posting or its run, and says so.
void cancel_interrupted(Connection& connection, const Submission& submission);

/// Gets the results, and tells of the files among them that are not this task's. Then it throws, if one is missing.
Delivery deliver_results(Connection& connection, const Follower& follower, const std::string& folder);

/// Tells the user what else has become of the folder, and throws the problem if there is one.
Delivery report_delivery(Delivery delivery, const std::string& folder);

}  // namespace artel::cli
