#pragma once

#include "dashboard/web/site.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {

/// Throws Interrupted as soon as the other end of the lifeline, if there is one, is closed. After a message on it, it
/// returns once those who were following a task have had a moment to see it end.
void serve_dashboard(Descriptor listener, const web::Access& access, const Pool& pool, const Descriptor& lifeline);

}  // namespace artel::cli
