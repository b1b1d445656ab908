#include "lib/trust/voting.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "lib/base/overloaded.hpp"
#include "lib/base/table.hpp"

namespace artel::trust {
namespace {

constexpr Answer right{0};
constexpr Answer wrong{1};

/// Voting whose volunteers are named after their machines: "1", "2", ...
struct Harness {
  explicit Harness(std::size_t volunteers, std::uint32_t own_cores = 1, Policy policy = {.check_rate = 0},
                   std::uint64_t seed = 1)
      : voting(policy, {.cores = own_cores}, seed) {
    for (std::size_t machine = 1; machine <= volunteers; ++machine)
      voting.add_machine(MachineId{machine}, std::to_string(machine), {}, 1 / static_cast<double>(machine));
  }

  void offer(std::uint64_t id, double error, std::uint64_t command = 0, std::uint32_t repeats = 0) {
    voting.offer(WorkunitId{id}, {.error = error, .command = command, .repeats = repeats});
    listen();
  }

  void listen() {
    const Overloaded note{
        [this](const Assign& assign) { asked.push_back(pending.emplace_back(assign)); },
        [this](const Abort& abort) {
          std::erase_if(pending, [&](const Assign& assign) { return assign.ticket == abort.ticket; });
        },
        [this](const Accept& accept) { accepted[index_of(accept.id)] = accept; },
        [this](const GiveUp& give_up) { given_up.push_back(give_up); },
        [this](const AddToBlacklist& addition) { blacklisted.insert(addition.volunteer); },
        [this](const Bar& bar) { barred.insert(bar.volunteer); },
    };
    for (const Decision& decision : voting.decide(now)) std::visit(note, decision);
  }

  /// Until nobody is asked any more.
  void answer_all(const std::function<std::optional<Answer>(std::size_t machine)>& answer_of) {
    while (!pending.empty()) {
      const Assign assign = pending.front();
      pending.erase(pending.begin());
      voting.answer(assign.ticket, answer_of(index_of(assign.machine)), now);
      listen();
    }
  }

  std::set<std::size_t> machines_asked() const {
    std::set<std::size_t> machines;
    for (const Assign& assign : asked) machines.insert(index_of(assign.machine));
    return machines;
  }

  Voting voting;
  TimePoint now;
  std::vector<Assign> pending;
  std::vector<Assign> asked;
  std::map<std::uint64_t, Accept> accepted;
  std::vector<GiveUp> given_up;
  std::set<std::string> blacklisted;
  std::multiset<std::string> barred;
};

Answer honestly(std::size_t /*machine*/) { return right; }
doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.000003); }
Answer second_differs(std::size_t machine) { return machine == 2 ? wrong : right; }
using Machines = std::set<std::size_t>;

}  // namespace

TEST_CASE("the credibility of a volunteer") {
  CHECK(credibility_after(0, {}) == about(0.8));
  CHECK(credibility_after(1, {}) == about(0.90803));
  CHECK(credibility_after(10, {}) == about(0.99080));
  CHECK(credibility_after(10, {.saboteurs_return = true}) == about(0.98));
}

TEST_CASE("newcomers who agree are asked in just the number that the error calls for") {
  for (const auto& [error, count, credibility] :
       {std::tuple(0.06, 2U, 0.94118), std::tuple(0.02, 3U, 0.98462), std::tuple(0.001, 5U, 0.99902)}) {
    Harness harness(10);
    harness.offer(1, error);
    harness.answer_all(honestly);
    CHECK(harness.asked.size() == count);
    CHECK(newcomers_needed(error, {}) == count);
    CHECK(harness.accepted.at(1).vote.credibility == about(credibility));
    CHECK(harness.voting.reputation_of(harness.accepted.at(1).vote.ballots.at(0).volunteer).checks_passed == 1);
  }
}

TEST_CASE("two against one") {
  Harness harness(2, 0);
  harness.offer(1, 0.24);
  harness.answer_all(second_differs);
  CHECK(harness.accepted.empty());
  harness.voting.add_machine(MachineId{3}, "3", {}, 1);
  harness.listen();
  harness.answer_all(second_differs);
  CHECK(harness.accepted.at(1).vote.credibility == about(0.76190));
  CHECK(harness.barred == std::multiset<std::string>{"2"});
}

TEST_CASE("an answer that is believed alone earns no credibility") {
  Harness harness(2);
  harness.offer(1, 0.3);
  harness.answer_all(honestly);
  harness.offer(2, 0.3);
  harness.answer_all(honestly);
  CHECK(harness.accepted.at(2).vote.ballots.size() == 1);
  CHECK(harness.voting.reputation_of("1").checks_passed == 1);
}

TEST_CASE("no record lessens the number of answers") {
  Harness harness(10);
  for (int name = 1; name <= 10; ++name) harness.voting.learn({std::to_string(name), 1'000'000});
  harness.offer(1, 0.001);
  harness.answer_all(honestly);
  CHECK(harness.accepted.at(1).vote.ballots.size() == 5);
}

TEST_CASE("each scheme leaves its own quarter of the volunteers out of a draw") {
  const auto never_asked = [](Scheme scheme) {
    Machines left_out{1, 2, 3, 4};
    for (std::uint64_t seed = 1; seed <= 40; ++seed) {
      Harness harness(4, 1, {.scheme = scheme, .check_rate = 0}, seed);
      for (const char* name : {"1", "3", "4"}) harness.voting.learn({name, 3});
      harness.offer(1, 0.3);
      for (const std::size_t machine : harness.machines_asked()) left_out.erase(machine);
    }
    return left_out;
  };
  CHECK(never_asked(Scheme::fastest) == Machines{4});
  CHECK(never_asked(Scheme::credible) == Machines{2});

  Harness harness(4, 1, {.scheme = Scheme::round_robin, .check_rate = 0});
  for (std::uint64_t id = 1; id <= 40; ++id) {
    harness.offer(id, 0.3);
    harness.answer_all(honestly);
  }
  for (std::size_t turn = 3; turn < harness.asked.size(); ++turn)
    CHECK(harness.asked[turn].machine != harness.asked[turn - 1].machine);
}

TEST_CASE("a workunit waits for the busy volunteers that it drew, though others are free") {
  Harness harness(20, 0);
  for (std::uint64_t id = 1; id <= 100; ++id) harness.offer(id, 0.001);
  const auto is_fast = [](const Assign& assign) { return index_of(assign.machine) <= 4; };
  while (std::ranges::any_of(harness.pending, is_fast)) {
    const auto assign = std::ranges::find_if(harness.pending, is_fast);
    harness.voting.answer(assign->ticket, wrong, harness.now);
    harness.pending.erase(assign);
    harness.listen();
  }
  CHECK(harness.asked.size() < 200);
  harness.answer_all(honestly);
  CHECK(harness.accepted.size() == 100);
  for (const auto& [id, accept] : harness.accepted) CHECK(accept.answer == right);
}

TEST_CASE("a volunteer who is late may be the honest one, so more than one takes its place") {
  Harness harness(100);
  harness.offer(1, 0.001);
  REQUIRE(harness.pending.size() == 5);
  const Assign slow = harness.pending.front();
  harness.pending.erase(harness.pending.begin());
  harness.answer_all(honestly);
  harness.voting.look_for_stalls(harness.now += 1min);
  harness.listen();
  CHECK(harness.pending.size() > 1);
  SUBCASE("it stays silent") { harness.answer_all(honestly); }
  SUBCASE("it answers after all") {
    harness.voting.answer(slow.ticket, right, harness.now);
    harness.listen();
  }
  CHECK(harness.accepted.contains(1));
  CHECK(harness.pending.empty());
}

TEST_CASE("what is queued for a volunteer who stalls goes to others") {
  Harness harness(6, 0);
  for (std::uint64_t id = 1; id <= 20; ++id) harness.offer(id, 0.01);
  for (; harness.accepted.size() < 20 && harness.now < TimePoint(1min); harness.now += 1s) {
    std::erase_if(harness.pending, [](const Assign& assign) { return assign.machine == MachineId{1}; });
    for (const Assign& assign : std::exchange(harness.pending, {}))
      harness.voting.answer(assign.ticket, right, harness.now);
    harness.voting.look_for_stalls(harness.now);
    harness.listen();
  }
  CHECK(harness.accepted.size() == 20);
}

TEST_CASE("a subtask that is done again takes more answers") {
  Harness harness(100);
  harness.offer(1, 0.001, 0, 1);
  CHECK(harness.asked.size() > 5);
}

TEST_CASE("saboteurs who have earned trust cannot outvote an honest volunteer") {
  Harness harness(3);
  harness.voting.learn({"2", 1000});
  harness.offer(1, 0.02);
  harness.answer_all([](std::size_t machine) { return machine > 1 ? wrong : right; });
  CHECK(harness.accepted.at(1).answer == right);
  CHECK(harness.accepted.at(1).vote.trusted);
  CHECK(harness.barred == std::multiset<std::string>{"2", "3"});
}

TEST_CASE("a spot-check catches volunteers who all lie") {
  Harness harness(2, 1, {.check_rate = 1});
  harness.offer(1, 0.1);
  harness.answer_all([](std::size_t machine) { return machine == 0 ? right : wrong; });
  CHECK(harness.accepted.at(1).answer == right);
  CHECK(harness.barred.size() == 2);
}

TEST_CASE("a volunteer who differs on one command is barred from that one only") {
  Harness harness(2);
  for (std::uint64_t id = 1; id <= 10; ++id) harness.offer(id, 0.1, 7);
  harness.answer_all(second_differs);
  CHECK(harness.barred == std::multiset<std::string>{"2"});
  CHECK(harness.blacklisted.empty());

  harness.asked.clear();
  harness.offer(11, 0.1, 7);
  harness.answer_all(second_differs);
  CHECK(harness.machines_asked() == Machines{0, 1});
  harness.offer(12, 0.1, 8);
  harness.answer_all(honestly);
  CHECK(harness.accepted.at(12).vote.ballots.size() == 2);
}

TEST_CASE("barring honest volunteers leaves the saboteurs a larger share, so a vote takes more answers") {
  Harness harness(50);
  std::uint64_t id = 0;
  while (harness.barred.size() < 25) {
    harness.offer(++id, 0.001);
    harness.answer_all([](std::size_t machine) { return machine > 25 ? wrong : right; });
  }
  harness.offer(++id, 0.001);
  CHECK(harness.pending.size() == 7);  // Ten of the other 25 may be saboteurs.
}

TEST_CASE("three commands in a row blacklist a volunteer, and a right answer between them does not") {
  Harness harness(2);
  std::uint64_t command = 0;
  for (const bool differs : {true, true, false, true, true, true}) {
    CHECK(harness.blacklisted.empty());
    ++command;
    harness.offer(command, 0.1, command);
    harness.answer_all(differs ? second_differs : honestly);
  }
  CHECK(harness.blacklisted == std::set<std::string>{"2"});
}

TEST_CASE("a blacklisting waits while many results have been repeats") {
  Harness harness(2);
  harness.offer(100, 0.1, 0, 1);
  harness.answer_all(honestly);
  for (std::uint64_t id = 1; id < 25; ++id) {
    CHECK(harness.blacklisted.empty());
    harness.offer(id, 0.1, id % strikes_max);
    harness.answer_all(second_differs);
  }
  CHECK(harness.blacklisted == std::set<std::string>{"2"});
}

TEST_CASE("a blacklisting that is heard of removes that volunteer's answer from an open vote") {
  Harness harness(3);
  harness.offer(1, 0.1);
  const Assign first = harness.pending.front();
  harness.pending.erase(harness.pending.begin());
  harness.voting.answer(first.ticket, wrong, harness.now);
  harness.voting.learn({.name = std::to_string(index_of(first.machine)), .blacklisted = true});
  harness.listen();
  harness.answer_all(honestly);
  CHECK(!harness.accepted.at(1).vote.trusted);
  CHECK(std::ranges::all_of(harness.accepted.at(1).vote.ballots, &Ballot::agreed));
}

TEST_CASE("an erratic command is given up after a bounded number of runs, and bars nobody") {
  for (const std::uint32_t own_cores : {0U, 1U}) {
    for (const bool by_machine : {false, true}) {
      Harness harness(100, own_cores);
      harness.offer(1, 0.001);
      std::uint64_t runs = 0;
      harness.answer_all([&](std::size_t machine) { return Answer{by_machine ? machine : ++runs}; });
      REQUIRE(harness.given_up.size() == 1);
      CHECK(harness.given_up.front().is_erratic);
      CHECK(harness.given_up.front().runs <= fruitless_runs_max + 2);
      CHECK(harness.barred.empty());
    }
  }
}

TEST_CASE("a command that fails everywhere is given up, and one that fails on some is not") {
  for (const std::uint32_t own_cores : {0U, 1U}) {
    Harness everywhere(100, own_cores);
    everywhere.offer(1, 0.001);
    everywhere.answer_all([](std::size_t) { return std::nullopt; });
    REQUIRE(everywhere.given_up.size() == 1);
    CHECK(!everywhere.given_up.front().is_erratic);
    CHECK(everywhere.asked.size() < 2 * fruitless_runs_max);

    Harness some(100, own_cores);
    some.offer(1, 0.001);
    some.answer_all([](std::size_t machine) { return machine % 2 == 1 ? std::nullopt : std::optional(right); });
    CHECK(some.accepted.contains(1));
    CHECK(some.barred.empty());
  }
}

TEST_CASE("a run that stalls is given to others, ever more slowly") {
  Harness harness(100);
  harness.offer(1, 0.1);
  for (; harness.now < TimePoint(1h); harness.now += 1s) {
    harness.voting.look_for_stalls(harness.now);
    harness.listen();
  }
  CHECK(harness.asked.size() > 2);
  CHECK(harness.asked.size() < 20);
}

TEST_CASE("copies of the reputations agree after loss, in either order, and after a restart") {
  Reputations caller(1);
  caller.merge({{"ann", 5, 0.98}, {"eve", 9, 0.99}});
  for (const std::uint64_t instance : {2, 3}) {
    Reputations callee(instance);
    callee.merge({{"ann", 2, 0.95}, {"eve", 1, 0.9, true}});
    caller.call("board");  // Lost.
    for (int round = 0; round < 3; ++round) {
      const ReputationSync call = caller.call("board");
      callee.merge(call.changes);
      const ReputationSync answer = callee.answer(call);
      caller.on_answer("board", answer);
      caller.merge(answer.changes);
    }
    for (const Reputations* copy : {&caller, &callee}) {
      CHECK(*copy->find("ann") == Reputation{"ann", 5, 0.98});
      CHECK(*copy->find("eve") == Reputation{"eve", 9, 0.99, true});
    }
    CHECK(caller.call("board").changes.empty());
  }
}

}  // namespace artel::trust
