#pragma once

#include "lib/base/ids.hpp"

namespace artel {

/// Starts the name of each connection that somebody opened to us, and no host's.
inline constexpr char inbound_mark = '#';
inline bool is_inbound(const Address& address) { return address.starts_with(inbound_mark); }

}  // namespace artel
