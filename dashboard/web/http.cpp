// All of Boost.Beast stays in this file, which is compiled apart.
#include "dashboard/web/http.hpp"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <optional>
#include <system_error>
#include <thread>

#include "dashboard/web/peer_account.hpp"
#include "lib/io/process_limits.hpp"

namespace artel::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Failure = boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr std::uint32_t header_bytes_max = 8192;
constexpr std::chrono::seconds reading_time_max{30};
constexpr std::chrono::seconds writing_time_max{120};
/// For when the process has no descriptor left.
constexpr std::chrono::milliseconds pause_after_failed_accept{100};

class Session;
using Sessions = std::list<Session*>;  // The longest quiet first.

/// One connection, which has one request at a time.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Tcp::socket socket, Sessions& sessions, const HttpServer::Handler& handler)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        sessions_(sessions),
        place_(sessions.insert(sessions.end(), this)),
        handler_(handler) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { close(); }

  void read() {
    parser_.emplace().header_limit(header_bytes_max);
    close_after(reading_time_max);
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](Failure failure, std::size_t) { self->on_read(failure); });
  }

  void close() {
    if (!socket_.is_open()) return;
    sessions_.erase(place_);
    Failure ignored;
    socket_.close(ignored);
  }

 private:
  void close_after(std::chrono::seconds time) {
    timer_.expires_after(time);
    timer_.async_wait([weak = weak_from_this()](Failure cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  void on_read(Failure failure) {
    if (!socket_.is_open() || failure == http::error::end_of_stream) return;
    if (failure) return write({.status = failure == http::error::header_limit ? 431U : 400U}, false);
    sessions_.splice(sessions_.end(), sessions_, place_);
    close_after(writing_time_max);
    const auto& request = parser_->get();
    handler_(
        {std::string(request.method_string()), std::string(request.target()), std::string(request[http::field::host]),
         std::string(request[http::field::authorization]), is_peer_our_account(socket_.native_handle())},
        [self = shared_from_this(), executor = socket_.get_executor()](Response response) mutable {
          // The session must end on the server's thread, so no other keeps a share in it.
          asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
            self->write(std::move(response), self->parser_->keep_alive());
          });
        });
  }

  void write(Response response, bool keeps_alive) {
    body_ = std::move(response.body);
    message_ = {};
    message_.result(response.status);
    message_.keep_alive(keeps_alive);
    for (const auto& [name, value] : response.headers) message_.set(name, value);
    message_.content_length(body_ ? body_->size() : 0);
    if (body_ && parser_->get().method() != http::verb::head) message_.body() = {body_->data(), body_->size()};
    http::async_write(socket_, message_, [self = shared_from_this(), keeps_alive](Failure failure, std::size_t) {
      self->body_.reset();
      if (!failure && keeps_alive) self->read();
    });
  }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  Sessions& sessions_;
  Sessions::iterator place_;
  const HttpServer::Handler& handler_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::span_body<const char>> message_;
  std::shared_ptr<const std::string> body_;
};

}  // namespace

Listening listen_for_http(const std::string& host, std::uint16_t port) try {
  asio::io_context context;
  Tcp::acceptor acceptor(context, Tcp::endpoint(asio::ip::make_address(host), port));
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  const std::uint16_t bound = acceptor.local_endpoint().port();
  return {Descriptor(acceptor.release()), bound};
} catch (const boost::system::system_error& error) {
  throw std::system_error(error.code().value(), std::generic_category());
}

class HttpServer::Engine {
 public:
  Engine(Descriptor listener, Handler handler) : handler_(std::move(handler)) {
    acceptor_.assign(Tcp::v6(), listener.release());  // To accept, the family does not matter.
    accept();
    thread_ = start_thread([this] { context_.run(); });
  }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { context_.stop(); }

 private:
  void accept() {
    acceptor_.async_accept([this](Failure failure, Tcp::socket socket) {
      if (failure) {
        pause_.expires_after(pause_after_failed_accept);
        return pause_.async_wait([this](Failure) { accept(); });
      }
      socket.set_option(Tcp::no_delay(true), failure);
      if (sessions_.size() >= connections_max) sessions_.front()->close();
      std::make_shared<Session>(std::move(socket), sessions_, handler_)->read();
      accept();
    });
  }

  Handler handler_;
  Sessions sessions_;
  asio::io_context context_{1};
  Tcp::acceptor acceptor_{context_};
  asio::steady_timer pause_{context_};
  std::jthread thread_;
};

HttpServer::HttpServer(Descriptor listener, Handler handler)
    : engine_(std::make_unique<Engine>(std::move(listener), std::move(handler))) {}

HttpServer::~HttpServer() = default;

}  // namespace artel::web
