#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "lib/io/loop.hpp"
#include "lib/net/address.hpp"

namespace artel::test {

/// Stands in the middle of one loopback connection, and passes on only as many bytes as it is allowed.
class Relay {
 public:
  Relay(Loop& loop, const Address& target) : loop_(loop), listener_(tcp_socket()) {
    Endpoint own(0);
    socklen_t size = sizeof own.address;
    checked(::bind(listener_.get(), own.raw(), size), "bind");
    checked(::listen(listener_.get(), 1), "listen");
    checked(::getsockname(listener_.get(), own.raw(), &size), "name a socket");
    address_ = to_address({"127.0.0.1", ntohs(own.address.sin_port)});
    loop_.watch(listener_.get(), [this, port = parse_address(target).port] { join(port); });
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() {
    loop_.unwatch(listener_.get());
    pause();
  }

  const Address& address() const { return address_; }
  std::size_t passed() const { return passed_; }

  void allow(std::size_t bytes) {
    allowed_ += bytes;
    if (!ends_[0]) return;
    loop_.watch(ends_[0].get(), [this] { pass(ends_[0], ends_[1]); });
    loop_.watch(ends_[1].get(), [this] { pass(ends_[1], ends_[0]); });
  }

  void cut() {
    pause();
    ends_ = {};
  }

 private:
  struct Endpoint {
    explicit Endpoint(std::uint16_t port) : address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}} {}
    sockaddr* raw() { return reinterpret_cast<sockaddr*>(&address); }
    sockaddr_in address;
  };

  static Descriptor tcp_socket() { return Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

  void join(std::uint16_t port) {
    cut();
    ends_ = {Descriptor(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)), tcp_socket()};
    checked(::connect(ends_[1].get(), Endpoint(port).raw(), sizeof(sockaddr_in)), "connect");
    allow(0);
  }

  void pause() {
    for (const Descriptor& end : ends_) loop_.unwatch(end.get());
  }

  void pass(const Descriptor& from, const Descriptor& to) {
    if (passed_ == allowed_) return pause();
    std::array<char, 65536> buffer{};
    const ssize_t count = ::recv(from.get(), buffer.data(), std::min(buffer.size(), allowed_ - passed_), 0);
    if (count <= 0 || ::send(to.get(), buffer.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL) != count)
      return cut();
    passed_ += static_cast<std::size_t>(count);
  }

  Loop& loop_;
  Descriptor listener_;
  Address address_;
  std::array<Descriptor, 2> ends_;
  std::size_t allowed_ = 0;
  std::size_t passed_ = 0;
};

}  // namespace artel::test
