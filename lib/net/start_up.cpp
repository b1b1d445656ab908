#include "lib/net/start_up.hpp"

#include <fmt/core.h>

#include "lib/base/error.hpp"
#include "lib/io/log.hpp"

namespace artel {
namespace {

constexpr Duration start_up_retry_interval = 250ms;

}  // namespace

std::optional<Address> wait_for_network(Loop& loop, const std::function<Address()>& listen) {
  RareWarning warn;
  for (; !loop.is_stopping(); loop.run_for(start_up_retry_interval)) {
    try {
      Address address = listen();
      if (!loop.is_stopping()) return address;
    } catch (const ConnectionError& error) {
      if (!loop.is_stopping()) warn(fmt::format("{}{}", error.what(), still_trying_remark));
    }
  }
  return std::nullopt;
}

}  // namespace artel
