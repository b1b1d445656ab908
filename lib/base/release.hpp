#pragma once

#include <string>

namespace artel {

/// This program's, such as `0.2.0`.
std::string own_release();

}  // namespace artel
