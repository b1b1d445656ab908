#pragma once

#include <vector>

#include "agent/community/replica.hpp"

namespace artel {

/// The files that only we have and that others wait for, which they could make again long before our slow link has
/// carried them.
std::vector<FileId> files_quicker_to_remake(const Replica& replica);

}  // namespace artel
