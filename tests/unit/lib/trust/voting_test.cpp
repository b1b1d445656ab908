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

/// Voting whose volunteers are named after their hands: "1", "2", ...
struct Court {
  explicit Court(std::size_t volunteers, std::uint32_t own_cores = 1, Policy policy = {.check_rate = 0},
                 std::uint64_t seed = 1)
      : voting(policy, {.cores = own_cores}, seed) {
    for (std::size_t hand = 1; hand <= volunteers; ++hand)
      voting.enlist(HandId{hand}, std::to_string(hand), {}, 1 / static_cast<double>(hand));
  }

  void offer(std::uint64_t id, double error, std::uint64_t command = 0, std::uint32_t repeats = 0) {
    voting.offer(CaseId{id}, {.error = error, .command = command, .repeats = repeats});
    listen();
  }

  void listen() {
    const Overloaded note{
        [this](const Ask& ask) { asked.push_back(pending.emplace_back(ask)); },
        [this](const CallOff& off) {
          std::erase_if(pending, [&](const Ask& ask) { return ask.ticket == off.ticket; });
        },
        [this](const Accept& accept) { accepted[index_of(accept.id)] = accept; },
        [this](const GiveUp& give_up) { given_up.push_back(give_up); },
        [this](const Convict& convict) { convicted.insert(convict.volunteer); },
        [this](const Bar& bar) { barred.insert(bar.volunteer); },
    };
    for (const Ruling& ruling : voting.rule(now)) std::visit(note, ruling);
  }

  /// Until nobody is asked any more.
  void answer_all(const std::function<std::optional<Answer>(std::size_t hand)>& answer_of) {
    while (!pending.empty()) {
      const Ask ask = pending.front();
      pending.erase(pending.begin());
      voting.answer(ask.ticket, answer_of(index_of(ask.hand)), now);
      listen();
    }
  }

  std::set<std::size_t> hands_asked() const {
    std::set<std::size_t> hands;
    for (const Ask& ask : asked) hands.insert(index_of(ask.hand));
    return hands;
  }

  Voting voting;
  TimePoint now;
  std::vector<Ask> pending;
  std::vector<Ask> asked;
  std::map<std::uint64_t, Accept> accepted;
  std::vector<GiveUp> given_up;
  std::set<std::string> convicted;
  std::multiset<std::string> barred;
};

Answer honestly(std::size_t /*hand*/) { return right; }
doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.000003); }
Answer second_differs(std::size_t hand) { return hand == 2 ? wrong : right; }
using Hands = std::set<std::size_t>;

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
    Court court(10);
    court.offer(1, error);
    court.answer_all(honestly);
    CHECK(court.asked.size() == count);
    CHECK(newcomers_needed(error, {}) == count);
    CHECK(court.accepted.at(1).vote.credibility == about(credibility));
    CHECK(court.voting.reputation_of(court.accepted.at(1).vote.ballots.at(0).volunteer).checks_passed == 1);
  }
}

TEST_CASE("two against one") {
  Court court(2, 0);
  court.offer(1, 0.24);
  court.answer_all(second_differs);
  CHECK(court.accepted.empty());
  court.voting.enlist(HandId{3}, "3", {}, 1);
  court.listen();
  court.answer_all(second_differs);
  CHECK(court.accepted.at(1).vote.credibility == about(0.76190));
  CHECK(court.barred == std::multiset<std::string>{"2"});
}

TEST_CASE("a word that is believed alone earns no credibility") {
  Court court(2);
  court.offer(1, 0.3);
  court.answer_all(honestly);
  court.offer(2, 0.3);
  court.answer_all(honestly);
  CHECK(court.accepted.at(2).vote.ballots.size() == 1);
  CHECK(court.voting.reputation_of("1").checks_passed == 1);
}

TEST_CASE("no record lessens the number of answers") {
  Court court(10);
  for (int name = 1; name <= 10; ++name) court.voting.learn({std::to_string(name), 1'000'000});
  court.offer(1, 0.001);
  court.answer_all(honestly);
  CHECK(court.accepted.at(1).vote.ballots.size() == 5);
}

TEST_CASE("each scheme leaves its own quarter of the volunteers out of a draw") {
  const auto never_asked = [](Scheme scheme) {
    Hands left_out{1, 2, 3, 4};
    for (std::uint64_t seed = 1; seed <= 40; ++seed) {
      Court court(4, 1, {.scheme = scheme, .check_rate = 0}, seed);
      for (const char* name : {"1", "3", "4"}) court.voting.learn({name, 3});
      court.offer(1, 0.3);
      for (const std::size_t hand : court.hands_asked()) left_out.erase(hand);
    }
    return left_out;
  };
  CHECK(never_asked(Scheme::fastest) == Hands{4});
  CHECK(never_asked(Scheme::credible) == Hands{2});

  Court court(4, 1, {.scheme = Scheme::round_robin, .check_rate = 0});
  for (std::uint64_t id = 1; id <= 40; ++id) {
    court.offer(id, 0.3);
    court.answer_all(honestly);
  }
  for (std::size_t turn = 3; turn < court.asked.size(); ++turn)
    CHECK(court.asked[turn].hand != court.asked[turn - 1].hand);
}

TEST_CASE("a case waits for the busy volunteers that it drew, though others are free") {
  Court court(20, 0);
  for (std::uint64_t id = 1; id <= 100; ++id) court.offer(id, 0.001);
  const auto is_fast = [](const Ask& ask) { return index_of(ask.hand) <= 4; };
  while (std::ranges::any_of(court.pending, is_fast)) {
    const auto ask = std::ranges::find_if(court.pending, is_fast);
    court.voting.answer(ask->ticket, wrong, court.now);
    court.pending.erase(ask);
    court.listen();
  }
  CHECK(court.asked.size() < 200);
  court.answer_all(honestly);
  CHECK(court.accepted.size() == 100);
  for (const auto& [id, accept] : court.accepted) CHECK(accept.answer == right);
}

TEST_CASE("a volunteer who is late may be the honest one, so more than one takes its place") {
  Court court(100);
  court.offer(1, 0.001);
  REQUIRE(court.pending.size() == 5);
  const Ask slow = court.pending.front();
  court.pending.erase(court.pending.begin());
  court.answer_all(honestly);
  court.voting.look_for_stalls(court.now += 1min);
  court.listen();
  CHECK(court.pending.size() > 1);
  SUBCASE("it stays silent") { court.answer_all(honestly); }
  SUBCASE("it answers after all") {
    court.voting.answer(slow.ticket, right, court.now);
    court.listen();
  }
  CHECK(court.accepted.contains(1));
  CHECK(court.pending.empty());
}

TEST_CASE("what is queued for a volunteer who stalls goes to others") {
  Court court(6, 0);
  for (std::uint64_t id = 1; id <= 20; ++id) court.offer(id, 0.01);
  for (; court.accepted.size() < 20 && court.now < TimePoint(1min); court.now += 1s) {
    std::erase_if(court.pending, [](const Ask& ask) { return ask.hand == HandId{1}; });
    for (const Ask& ask : std::exchange(court.pending, {})) court.voting.answer(ask.ticket, right, court.now);
    court.voting.look_for_stalls(court.now);
    court.listen();
  }
  CHECK(court.accepted.size() == 20);
}

TEST_CASE("a subtask that is done again takes more answers") {
  Court court(100);
  court.offer(1, 0.001, 0, 1);
  CHECK(court.asked.size() > 5);
}

TEST_CASE("saboteurs who have earned trust cannot outvote an honest volunteer") {
  Court court(3);
  court.voting.learn({"2", 1000});
  court.offer(1, 0.02);
  court.answer_all([](std::size_t hand) { return hand > 1 ? wrong : right; });
  CHECK(court.accepted.at(1).answer == right);
  CHECK(court.accepted.at(1).vote.trusted);
  CHECK(court.barred == std::multiset<std::string>{"2", "3"});
}

TEST_CASE("a spot-check catches volunteers who all lie") {
  Court court(2, 1, {.check_rate = 1});
  court.offer(1, 0.1);
  court.answer_all([](std::size_t hand) { return hand == 0 ? right : wrong; });
  CHECK(court.accepted.at(1).answer == right);
  CHECK(court.barred.size() == 2);
}

TEST_CASE("a volunteer who differs on one command is barred from that one only") {
  Court court(2);
  for (std::uint64_t id = 1; id <= 10; ++id) court.offer(id, 0.1, 7);
  court.answer_all(second_differs);
  CHECK(court.barred == std::multiset<std::string>{"2"});
  CHECK(court.convicted.empty());

  court.asked.clear();
  court.offer(11, 0.1, 7);
  court.answer_all(second_differs);
  CHECK(court.hands_asked() == Hands{0, 1});
  court.offer(12, 0.1, 8);
  court.answer_all(honestly);
  CHECK(court.accepted.at(12).vote.ballots.size() == 2);
}

TEST_CASE("barring honest volunteers leaves the saboteurs a larger share, so a vote takes more answers") {
  Court court(50);
  std::uint64_t id = 0;
  while (court.barred.size() < 25) {
    court.offer(++id, 0.001);
    court.answer_all([](std::size_t hand) { return hand > 25 ? wrong : right; });
  }
  court.offer(++id, 0.001);
  CHECK(court.pending.size() == 7);  // Ten of the other 25 may be saboteurs.
}

TEST_CASE("three commands in a row blacklist a volunteer, and a right answer between them does not") {
  Court court(2);
  std::uint64_t command = 0;
  for (const bool differs : {true, true, false, true, true, true}) {
    CHECK(court.convicted.empty());
    ++command;
    court.offer(command, 0.1, command);
    court.answer_all(differs ? second_differs : honestly);
  }
  CHECK(court.convicted == std::set<std::string>{"2"});
}

TEST_CASE("a blacklisting waits while many results have been repeats") {
  Court court(2);
  court.offer(100, 0.1, 0, 1);
  court.answer_all(honestly);
  for (std::uint64_t id = 1; id < 25; ++id) {
    CHECK(court.convicted.empty());
    court.offer(id, 0.1, id % strikes_max);
    court.answer_all(second_differs);
  }
  CHECK(court.convicted == std::set<std::string>{"2"});
}

TEST_CASE("a blacklisting that is heard of strikes that volunteer's word from an open vote") {
  Court court(3);
  court.offer(1, 0.1);
  const Ask first = court.pending.front();
  court.pending.erase(court.pending.begin());
  court.voting.answer(first.ticket, wrong, court.now);
  court.voting.learn({.name = std::to_string(index_of(first.hand)), .blacklisted = true});
  court.listen();
  court.answer_all(honestly);
  CHECK(!court.accepted.at(1).vote.trusted);
  CHECK(std::ranges::all_of(court.accepted.at(1).vote.ballots, &Ballot::agreed));
}

TEST_CASE("an erratic command is given up after a bounded number of runs, and bars nobody") {
  for (const std::uint32_t own_cores : {0U, 1U}) {
    for (const bool by_machine : {false, true}) {
      Court court(100, own_cores);
      court.offer(1, 0.001);
      std::uint64_t runs = 0;
      court.answer_all([&](std::size_t hand) { return Answer{by_machine ? hand : ++runs}; });
      REQUIRE(court.given_up.size() == 1);
      CHECK(court.given_up.front().is_erratic);
      CHECK(court.given_up.front().runs <= fruitless_runs_max + 2);
      CHECK(court.barred.empty());
    }
  }
}

TEST_CASE("a command that fails everywhere is given up, and one that fails on some is not") {
  for (const std::uint32_t own_cores : {0U, 1U}) {
    Court everywhere(100, own_cores);
    everywhere.offer(1, 0.001);
    everywhere.answer_all([](std::size_t) { return std::nullopt; });
    REQUIRE(everywhere.given_up.size() == 1);
    CHECK(!everywhere.given_up.front().is_erratic);
    CHECK(everywhere.asked.size() < 2 * fruitless_runs_max);

    Court some(100, own_cores);
    some.offer(1, 0.001);
    some.answer_all([](std::size_t hand) { return hand % 2 == 1 ? std::nullopt : std::optional(right); });
    CHECK(some.accepted.contains(1));
    CHECK(some.barred.empty());
  }
}

TEST_CASE("a run that stalls is given to others, ever more slowly") {
  Court court(100);
  court.offer(1, 0.1);
  for (; court.now < TimePoint(1h); court.now += 1s) {
    court.voting.look_for_stalls(court.now);
    court.listen();
  }
  CHECK(court.asked.size() > 2);
  CHECK(court.asked.size() < 20);
}

TEST_CASE("copies of the reputations agree after loss, in either order, and after a restart") {
  Reputations caller(1);
  caller.merge({{"ann", 5, 0.98}, {"eve", 9, 0.99}});
  for (const std::uint64_t instance : {2, 3}) {
    Reputations callee(instance);
    callee.merge({{"ann", 2, 0.95}, {"eve", 1, 0.9, true}});
    caller.call("board");  // Lost.
    for (int round = 0; round < 3; ++round) {
      const Hearsay call = caller.call("board");
      callee.merge(call.changes);
      const Hearsay answer = callee.answer(call);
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
