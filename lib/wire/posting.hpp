#pragma once

#include "lib/wire/records.hpp"

namespace artel {

/// With no seal yet. `blob` is the encoded task.
Posting posting_for(TaskId id, const Graph& graph, const Blob& blob);

}  // namespace artel
