#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "lib/base/ids.hpp"
#include "lib/io/loop.hpp"

namespace artel {

// What a daemon that waits for the network logs. `launch ssh` looks for these.
inline constexpr std::string_view cannot_listen_remark = "cannot listen on";
inline constexpr std::string_view still_trying_remark = "; still trying";

/// Tries until it no longer throws ConnectionError, and logs why it waits: as a machine starts, names, routes and
/// addresses may come after a daemon. It turns the loop meanwhile, and gives nothing if that is stopped.
std::optional<Address> wait_for_network(Loop& loop, const std::function<Address()>& listen);

}  // namespace artel
