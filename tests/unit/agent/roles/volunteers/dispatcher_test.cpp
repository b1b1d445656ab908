#include "agent/roles/volunteers/dispatcher.hpp"

#include <doctest/doctest.h>

#include "sim/world/workload.hpp"

namespace artel::sim {
namespace {

/// Ann and Eve each have in hand one run with two outputs.
struct TwoAssignedRuns {
  TwoAssignedRuns() {
    run.verification = Verification{};
    for (const char* name : {"ann", "eve"}) hear(name, VolunteerHeartbeat{});
    voting.offer(trust::WorkunitId{1}, {.error = 0.1, .needs = {.volunteers = true}});
    for (const trust::Decision& decision : voting.decide({})) {
      const auto& assign = std::get<trust::Assign>(decision);
      dispatcher.assign(assign, run);
      tickets[std::get<Send>(node.effects.pending.back()).to] = assign.ticket;
    }
  }

  void hear(const std::string& name, Message message) {
    Received received{name, Role::volunteer, std::move(message), name};
    REQUIRE(dispatcher.serve(received, true));
  }
  void send_result(const std::string& name, std::vector<Blob> outputs) {
    hear(name, ResultReport{index_of(tickets.at(name)), std::move(outputs)});
  }
  /// Those whose answers have counted since the last call.
  std::vector<trust::Ticket> answered() {
    std::vector<trust::Ticket> found;
    for (const Dispatcher::Returned& returned : dispatcher.take_returned()) {
      if (!returned.failure) found.push_back(returned.ticket);
    }
    return found;
  }

  const Blob output{digest_from(1), 100};
  const Blob misstated{output.digest, 99};
  StartRun run{.command = {.outputs = {"a", "b"}}};
  Node node{AgentConfig{}};
  trust::Voting voting{{.check_rate = 0}, {.cores = 0}, 1};
  Dispatcher dispatcher{node, voting, 1000};
  std::map<std::string, trust::Ticket> tickets;
};

}  // namespace

TEST_CASE_FIXTURE(TwoAssignedRuns,
                  "a file that the verifier has does not vouch for an answer that misstates its size") {
  node.stored.insert(output);
  send_result("eve", {misstated, misstated});
  send_result("ann", {output, output});
  CHECK(answered() == std::vector{tickets.at("ann")});
}

TEST_CASE_FIXTURE(TwoAssignedRuns, "another's upload does not vouch for an answer that misstates the file's size") {
  send_result("eve", {misstated, misstated});
  send_result("ann", {output, output});
  CHECK(!dispatcher.may_upload("eve", output));
  REQUIRE(dispatcher.may_upload("ann", output));
  dispatcher.on_arrived(output);
  CHECK(answered() == std::vector{tickets.at("ann")});
}

TEST_CASE_FIXTURE(TwoAssignedRuns, "an answer that gives one file two sizes is a failure") {
  send_result("eve", {misstated, output});
  const std::vector<Dispatcher::Returned> returned = dispatcher.take_returned();
  REQUIRE(returned.size() == 1);
  CHECK(returned.front().failure.value().reason == "a volunteer misstated a file's size");
}

}  // namespace artel::sim
