#include "lib/io/descriptor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/error.hpp"

namespace artel {

void Descriptor::close() {
  if (number_ >= 0) ::close(release());
}

std::string describe_errno(int code) {
  std::string text = std::generic_category().message(code);
  if (code == EMFILE) text += "; raise `ulimit -n`";
  if (code == EAGAIN) text += "; too many processes and threads are running, so raise `ulimit -u`";
  return text;
}

int checked(int result, std::string_view action) {
  if (result >= 0) return result;
  const std::string cause = describe_errno(errno);
  throw Error(fmt::format("cannot {}: {}", action, cause));
}

}  // namespace artel
