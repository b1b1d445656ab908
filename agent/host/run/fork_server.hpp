#pragma once

#include <string_view>

namespace artel {

/// The text of fork_server.py, which the build puts here.
extern const std::string_view fork_server_source;

}  // namespace artel
