#include "lib/base/error.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace artel {

void assertion_failed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "artel: bug at {}:{}: expected {}\n", file, line, condition);
  std::abort();
}

}  // namespace artel
