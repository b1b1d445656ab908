#pragma once

#include <functional>
#include <optional>

#include "lib/base/ids.hpp"
#include "lib/net/loop.hpp"

namespace artel {

/// Tries until it no longer throws ConnectionError, and logs why it waits: as a machine starts, names, routes and
/// addresses may come after a daemon. It turns the loop meanwhile, and gives nothing if that is stopped.
std::optional<Address> wait_for_network(Loop& loop, const std::function<Address()>& listen);

}  // namespace artel
