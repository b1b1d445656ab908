#pragma once

namespace artel {

/// Which roles an agent hosts, and how it plays them.
struct RoleOptions {};

}  // namespace artel
