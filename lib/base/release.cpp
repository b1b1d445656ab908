#include "lib/base/release.hpp"

namespace artel {

std::string own_release() { return ARTEL_VERSION; }

}  // namespace artel
