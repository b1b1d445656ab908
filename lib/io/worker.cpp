#include "lib/io/worker.hpp"

#include <exception>

#include "lib/io/process_limits.hpp"

namespace artel {

Worker::Worker(Loop& loop) : loop_(loop), thread_(start_thread([this] { work(); })) {}

Worker::~Worker() {
  *alive_ = false;
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Worker::submit(Action job, Action completion) {
  {
    const std::scoped_lock lock(mutex_);
    orders_.push_back({std::move(job), std::move(completion)});
  }
  changed_.notify_one();
}

std::optional<Worker::Order> Worker::next_order() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closing_ || !orders_.empty(); });
  if (orders_.empty()) return std::nullopt;
  Order order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

void Worker::work() {
  while (std::optional<Order> order = next_order()) {
    try {
      order->job();
    } catch (...) {
      order->completion = [thrown = std::current_exception()] { std::rethrow_exception(thrown); };
    }
    order->job = nullptr;  // What it held is let go before the completion runs.
    if (!order->completion) continue;
    loop_.post([alive = alive_, completion = std::move(order->completion)] {
      if (*alive) completion();
    });
  }
}

}  // namespace artel
