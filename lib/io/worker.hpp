#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

#include "lib/io/loop.hpp"

namespace artel {

/// A thread that does slow jobs for a loop, one at a time and in order.
class Worker {
 public:
  explicit Worker(Loop& loop);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Finishes the jobs that are queued. No more completions are called.
  ~Worker();

  /// Runs `job` on the thread, then `completion` on the loop. What a job throws leaves the loop's `run`.
  void submit(Action job, Action completion = {});

  /// The same, handing the job's result to the completion.
  template <class Job, class Completion>
  void compute(Job job, Completion completion) {
    auto result = std::make_shared<std::optional<std::invoke_result_t<Job&>>>();
    submit([result, job = std::move(job)]() mutable { result->emplace(job()); },
           [result, completion = std::move(completion)]() mutable { completion(std::move(**result)); });
  }

 private:
  struct Order {
    Action job;
    Action completion;
  };

  std::optional<Order> next_order();
  void work();

  Loop& loop_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);  // Read and written on the loop alone.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Order> orders_;
  bool closing_ = false;
  std::jthread thread_;
};

}  // namespace artel
