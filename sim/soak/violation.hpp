#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace artel::sim {

/// A broken promise.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
void require(bool kept, int promise, fmt::format_string<Arguments...> what, Arguments&&... arguments) {
  if (kept) return;
  throw Violation(fmt::format("promise {}: {}", promise, fmt::format(what, std::forward<Arguments>(arguments)...)));
}

}  // namespace artel::sim
