#include "lib/net/descriptor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/error.hpp"

namespace artel {

void Descriptor::close() {
  if (number_ >= 0) ::close(release());
}

int checked(int result, std::string_view action) {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {}: {}", action, cause));
}

}  // namespace artel
