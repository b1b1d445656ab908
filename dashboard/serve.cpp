#include "dashboard/serve.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <deque>

#include "dashboard/routes.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/io/log.hpp"

namespace artel::cli {
namespace {

constexpr Duration tidying_interval = 60s;
constexpr Duration farewell_time_max = 5s;

/// Takes requests from the server's thread, and answers them one by one on the thread that talks to the boards.
class Dashboard {
 public:
  Dashboard(Descriptor listener, web::Access access, const Pool& pool)
      : access_(std::move(access)),
        pool_cache_(loop_, pool),
        server_(std::move(listener), std::bind_front(&Dashboard::on_request, this)) {}
  Dashboard(const Dashboard&) = delete;
  Dashboard& operator=(const Dashboard&) = delete;

  void serve(const Descriptor& lifeline) {
    std::optional<TimePoint> cut_at;
    if (lifeline) {
      loop_.watch(lifeline.get(), [&] {
        loop_.unwatch(lifeline.get());
        // A board that is started again at once needs the port.
        if (char word = 0; read(lifeline.get(), &word, 1) <= 0) throw Interrupted();
        cut_at = Loop::now();
      });
    }
    for (Timer alarm(loop_, [] {});;) {
      const bool is_leaving = cut_at.has_value();
      const TimePoint due = is_leaving ? std::min(*cut_at + farewell_time_max, pool_cache_.awaited_until())
                                       : Loop::now() + tidying_interval;
      if (due <= Loop::now()) return;
      alarm.set(due);
      loop_.run_until([&] { return !queue_.empty() || !alarm.is_set() || cut_at.has_value() != is_leaving; });
      if (!queue_.empty()) answer_next();
      pool_cache_.forget_unused();
    }
  }

 private:
  struct Waiting {
    std::string target;
    web::HttpServer::Reply reply;
  };

  void on_request(web::Request request, web::HttpServer::Reply reply) {
    if (auto response = web::answer_unless_api(access_, request)) return reply(std::move(*response));
    if (waiting_ >= web::HttpServer::connections_max) return reply(web::refuse(429, "too many requests are waiting"));
    ++waiting_;
    loop_.post([this, waiting = Waiting{std::move(request.target), std::move(reply)}]() mutable {
      queue_.push_back(std::move(waiting));
    });
  }

  /// Not from inside the loop, which the questions to the boards turn.
  void answer_next() {
    const Waiting waiting = std::move(queue_.front());
    queue_.pop_front();
    --waiting_;
    web::Response response = routes_.answer(web::parse_target(waiting.target));
    log(LogLevel::debug, fmt::format("dashboard: {} {}", response.status, waiting.target));
    waiting.reply(std::move(response));
  }

  web::Access access_;
  Loop loop_;
  PoolCache pool_cache_;
  Routes routes_{pool_cache_};
  std::atomic<std::size_t> waiting_ = 0;
  std::deque<Waiting> queue_;
  web::HttpServer server_;
};

}  // namespace

void serve_dashboard(Descriptor listener, const web::Access& access, const Pool& pool, const Descriptor& lifeline) {
  Dashboard(std::move(listener), access, pool).serve(lifeline);
}

}  // namespace artel::cli
