#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lib/io/descriptor.hpp"

namespace artel::web {

struct Request {
  std::string method;
  std::string target;  // As sent: a path, and perhaps a query.
  std::string host;
  std::string authorization;
  bool is_from_our_account = false;
};

struct Response {
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::shared_ptr<const std::string> body;  // Shared, so that many slow readers cost no more than one.
};

struct Listening {
  Descriptor socket;
  std::uint16_t port = 0;
};

/// `host` is a literal. Throws std::system_error.
Listening listen_for_http(const std::string& host, std::uint16_t port);

/// Speaks HTTP/1.1 on a thread of its own. A request has no body and at most 8 KiB of headers. Past `connections_max`,
/// the connection that has been quiet the longest is closed.
class HttpServer {
 public:
  static constexpr std::size_t connections_max = 128;

  /// To be called once, from any thread, while the server lives.
  using Reply = std::function<void(Response)>;
  /// Called on the server's thread, so it must not block.
  using Handler = std::function<void(Request, Reply)>;

  HttpServer(Descriptor listener, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace artel::web
