// usage: test_petitioner POOL_FILE ADDRESS REQUEST ARGUMENT
// Makes one request of a daemon with whatever credential it is given, and prints `served`, or `refused: REASON`.
// ARGUMENT is a task's id; for `fetch` and `upload`, a file with the content in question.

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "lib/net/messenger.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/transfers.hpp"

namespace {

using namespace artel;

Message request_named(const std::string& name, TaskId task) {
  const SeatId seat{7};
  const std::map<std::string, Message> requests{
      {"post", Post{{.task = task}}},
      {"cancel", Cancel{task}},
      {"list", List{}},
      {"read", Read{task}},
      {"logs", ListLogs{task}},
      {"research", CacheQuery{{1}}},
      {"nodes", WhoIsThere{}},
      {"accounts", Audit{}},
      {"drain", Drain{"nobody"}},
      {"seat", Presence{.instance = 1, .seats = {{task, seat, 1, true}}}},
      {"journal", Sync{.task = task, .from = seat, .spans = {{seat, 0, {{1s, Joined{"petitioner"}}}}}, .ping = true}},
      {"conclude", Conclude{.task = task, .from = seat, .ending = {.state = TaskStatus::done}}},
      {"reputation", ReputationSync{.instance = 1, .changes = {{"petitioner", 1'000'000, 1}}}},
      {"oversized", Presence{.agent = {.name = std::string(volunteer_message_bytes_max, 'x')}}},
  };
  return requests.at(name);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const Address& address = words.at(2);
  const std::string& request = words.at(3);
  const std::string& argument = words.at(4);

  Loop loop;
  const auto report = [&loop](bool served, const std::string& reason) {
    fmt::print("{}\n", served ? "served" : "refused: " + reason);
    loop.stop();
  };
  Messenger messenger(loop, load_pool(words.at(1)), {.on_received = [&report](const Received& received) {
                        const auto* refused = std::get_if<Refused>(&received.message);
                        report(refused == nullptr, refused == nullptr ? "" : refused->reason);
                      }});
  Transfers transfers(loop, messenger, {});
  const auto on_end = [&report](TransferOutcome outcome, const std::string& problem) {
    report(outcome == TransferOutcome::done, problem);
  };
  if (request == "fetch") {
    transfers.fetch_to_file({}, blob_of_file(argument), address, std::filesystem::absolute("fetched"), on_end);
  } else if (request == "upload") {
    transfers.upload_file({}, blob_of_file(argument), address, argument, on_end);
  } else {
    messenger.send(address, request_named(request, TaskId{std::stoull(argument, nullptr, 16)}));
    if (request == "oversized") messenger.send(address, List{});  // Its answer comes first if that one is dropped.
  }
  loop.run();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
