#pragma once

#include <string>

#include "lib/wire/user_messages.hpp"

namespace artel::cli {

/// `sweep (3f9c1e07) of ann, with 8 cores; 2 waiting: ...`. Empty if nothing is ahead.
std::string describe_ahead(const QueueReport& queue);

/// `in about 4.0s, when the next run ends`. Empty if nothing is ahead, or the task has cores already.
std::string describe_start(const QueueReport& queue);

/// Both, as what the task waits for.
std::string describe_wait(const QueueReport& queue);

}  // namespace artel::cli
