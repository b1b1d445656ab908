#pragma once

#include "lib/journal/view.hpp"

namespace artel {

/// The next plan for what the view says is left, with a lane for each live member that has cores.
Planned draft_plan(const View& view, Duration now);

}  // namespace artel
