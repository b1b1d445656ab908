#include "lib/net/port_probe.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "lib/base/error.hpp"

namespace artel {
namespace {

std::string cause_for(int error) {
  switch (error) {
    case 0:
      return "the port is open, and no board answers there; look whether the board is frozen, or a tunnel is down";
    case ECONNREFUSED:
      return "the connection is refused; start `artel board` there, with a --listen that covers this address";
    case ETIMEDOUT:
      return "no packet comes back; look whether that machine is up, and its firewall lets the port through";
    default:
      return describe_errno(error) + "; check the address, and the network between";
  }
}

}  // namespace

PortProbe::PortProbe(Loop& loop, const Resolver& resolver, const HostPort& place,
                     std::function<void(std::string)> on_cause)
    : loop_(loop), cause_(cause_for(ETIMEDOUT)), reporting_(loop, [this, on_cause = std::move(on_cause)] {
        close();
        on_cause(cause_);
      }) {
  const std::vector<std::string> literals = resolver.literals_of(place);
  if (literals.empty()) {
    cause_ = resolver.problem_of(place);
    reporting_.set_after({});
  } else if (const int error = connect({literals.front(), place.port}); error != EINPROGRESS) {
    on_outcome(error);
  } else {
    reporting_.set_after(patience);
    loop_.watch_writable(socket_.get(), [this] {
      int outcome = 0;
      socklen_t size = sizeof outcome;
      ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &outcome, &size);
      on_outcome(outcome);
    });
  }
}

int PortProbe::connect(const HostPort& literal) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(literal.host.c_str(), std::to_string(literal.port).c_str(), &hints, &found) != 0) return EINVAL;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, ::freeaddrinfo);
  Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int error = socket && ::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0 ? 0 : errno;
  if (error == EINPROGRESS) socket_ = std::move(socket);
  return error;
}

void PortProbe::on_outcome(int error) {
  close();
  cause_ = cause_for(error);
  reporting_.set_after({});
}

void PortProbe::close() {
  if (socket_) loop_.unwatch(socket_.get());
  socket_.close();
}

}  // namespace artel
