#include <sys/eventfd.h>

#include <csignal>

#include "lib/base/error.hpp"
#include "lib/io/worker.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {

TEST_CASE("timers fire in order, never early, and not once cancelled") {
  Loop loop;
  std::string fired;
  const TimePoint start = Loop::now();
  Timer late(loop, [&] { fired += 'b'; });
  Timer early(loop, [&] { fired += 'a'; });
  Timer cancelled(loop, [&] { fired += 'x'; });
  late.set(start + 1h);
  late.set(start + 5ms);
  early.set(start + 2ms);
  cancelled.set(start);
  cancelled.cancel();
  await(loop, [&] { return fired.size() == 2; });
  CHECK(fired == "ab");
  CHECK(Loop::now() >= start + 5ms);
}

TEST_CASE("what is waiting comes before a due timer, which no flood can starve") {
  Loop loop;
  const Descriptor always_readable(::eventfd(1, EFD_CLOEXEC));
  std::string order;
  Timer timer(loop, [&] { order += 't'; });
  timer.set({});
  loop.watch(always_readable.get(), [&] {
    order += 'd';
    timer.set({});
  });
  const Action renew = [&] { loop.defer(renew); };
  renew();
  await(loop, [&] { return order.ends_with('t'); });
  CHECK(order == "dt");
}

TEST_CASE("a worker's results, and its exceptions, come back on the loop in order") {
  Loop loop;
  Worker worker(loop);
  const std::thread::id here = std::this_thread::get_id();
  std::vector<int> results;
  for (int job = 0; job < 3; ++job) {
    worker.compute([=] { return std::this_thread::get_id() == here ? -1 : job; },
                   [&](int result) { results.push_back(result); });
  }
  worker.submit([] { throw Error("from the worker"); });
  CHECK(complaint<Error>([&] { loop.run(); }) == "from the worker");
  CHECK(results == std::vector{0, 1, 2});
}

TEST_CASE("a worker that is destroyed finishes its jobs and calls no completion") {
  Loop loop;
  bool worked = false;
  bool completed = false;
  Worker(loop).submit([&] { worked = true; }, [&] { completed = true; });
  loop.post([&] { loop.stop(); });
  loop.run();
  CHECK(worked);
  CHECK_FALSE(completed);
}

TEST_CASE("signals arrive as events") {
  Loop loop;
  std::vector<int> caught;
  loop.on_signal([&](int signal) { caught.push_back(signal); });
  std::raise(SIGTERM);
  std::raise(SIGINT);
  await(loop, [&] { return caught.size() == 2; });
  CHECK(caught == std::vector{SIGTERM, SIGINT});
}

}  // namespace artel::test
