#pragma once

#include <functional>
#include <string>

#include "lib/io/loop.hpp"
#include "lib/net/resolver.hpp"

namespace artel {

/// Finds out why a board does not answer, which ZeroMQ does not tell, by opening a plain connection to its port.
class PortProbe {
 public:
  static constexpr Duration patience = 2s;

  /// The handler is called once, from the loop, with the cause and its remedy.
  PortProbe(Loop& loop, const Resolver& resolver, const HostPort& place, std::function<void(std::string)> on_cause);
  PortProbe(const PortProbe&) = delete;
  PortProbe& operator=(const PortProbe&) = delete;
  ~PortProbe() { close(); }

 private:
  /// Zero or an errno.
  int connect(const HostPort& literal);
  void on_outcome(int error);
  void close();

  Loop& loop_;
  std::string cause_;
  Descriptor socket_;
  Timer reporting_;
};

}  // namespace artel
