#include "lib/trust/tribunal.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "lib/base/overloaded.hpp"
#include "lib/base/table.hpp"

namespace artel::trust {
namespace {

constexpr Answer right{0};
constexpr Answer wrong{1};

/// A tribunal whose volunteers are named after their hands: "1", "2", ...
struct Court {
  explicit Court(std::size_t volunteers, std::uint32_t own_cores = 1, Policy policy = {.check_rate = 0})
      : tribunal(policy, {.cores = own_cores}, 1) {
    for (std::size_t hand = 1; hand <= volunteers; ++hand)
      tribunal.enlist(HandId{hand}, std::to_string(hand), {}, 1 / static_cast<double>(hand));
  }

  void offer(std::uint64_t id, double error) {
    tribunal.offer(CaseId{id}, {.error = error});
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
        [this](const Overturn& overturn) { overturned.push_back(index_of(overturn.id)); },
    };
    for (const Ruling& ruling : tribunal.rule(now)) std::visit(note, ruling);
  }

  /// Until nobody is asked any more.
  void answer_all(const std::function<std::optional<Answer>(std::size_t hand)>& answer_of) {
    while (!pending.empty()) {
      const Ask ask = pending.front();
      pending.erase(pending.begin());
      tribunal.answer(ask.ticket, answer_of(index_of(ask.hand)), now);
      listen();
    }
  }

  std::vector<std::size_t> hands_asked() const {
    std::vector<std::size_t> hands;
    std::ranges::transform(asked, std::back_inserter(hands), [](const Ask& ask) { return index_of(ask.hand); });
    return hands;
  }

  Tribunal tribunal;
  TimePoint now;
  std::vector<Ask> pending;
  std::vector<Ask> asked;
  std::map<std::uint64_t, Accept> accepted;
  std::vector<GiveUp> given_up;
  std::set<std::string> convicted;
  std::vector<std::uint64_t> overturned;
};

Answer honestly(std::size_t /*hand*/) { return right; }
doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.000003); }
using Hands = std::vector<std::size_t>;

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
    CHECK(court.tribunal.reputation_of("1").checks_passed == 1);
  }
}

TEST_CASE("two against one") {
  Court court(3, 0);
  court.offer(1, 0.24);
  court.answer_all([](std::size_t hand) { return hand == 2 ? wrong : right; });
  CHECK(court.accepted.at(1).vote.credibility == about(0.76190));
  CHECK(court.convicted == std::set<std::string>{"2"});
}

TEST_CASE("a word that is believed alone earns no credibility") {
  Court court(2);
  court.offer(1, 0.3);
  court.answer_all(honestly);
  court.offer(2, 0.3);
  court.answer_all(honestly);
  CHECK(court.accepted.at(2).vote.ballots.size() == 1);
  CHECK(court.tribunal.reputation_of("1").checks_passed == 1);
}

TEST_CASE("each scheme has its own order") {
  const auto second_case_goes_to = [](Scheme scheme) {
    Court court(6, 1, {.scheme = scheme, .check_rate = 0});
    court.tribunal.learn({"5", 3});
    court.offer(1, 0.3);
    court.answer_all(honestly);
    court.asked.clear();
    court.offer(2, 0.3);
    return court.hands_asked();
  };
  CHECK(second_case_goes_to(Scheme::round_robin) == Hands{3});
  CHECK(second_case_goes_to(Scheme::fastest) == Hands{1});
  CHECK(second_case_goes_to(Scheme::credible) == Hands{5});
}

TEST_CASE("with three volunteers to a subtask, `fastest` gives it to the three fastest, however credible") {
  Court court(6, 1, {.scheme = Scheme::fastest, .check_rate = 0});
  for (const char* name : {"1", "2", "3", "4", "5", "6"}) court.tribunal.learn({name, 1000});
  court.tribunal.offer(CaseId{1}, {.error = 0.001});
  court.offer(2, 0.001);
  CHECK(court.hands_asked() == Hands{1, 2, 3, 4, 5, 6});
  CHECK(std::ranges::count(court.asked, CaseId{1}, &Ask::id) == 3);
}

TEST_CASE("saboteurs who have earned trust cannot outvote an honest volunteer") {
  Court court(3, 1, {.scheme = Scheme::round_robin, .check_rate = 0});
  court.tribunal.learn({"2", 1000});
  court.offer(1, 1e-6);
  court.answer_all([](std::size_t hand) { return hand > 1 ? wrong : right; });
  CHECK(court.accepted.at(1).answer == right);
  CHECK(court.accepted.at(1).vote.trusted);
  CHECK(court.convicted == std::set<std::string>{"2", "3"});
}

TEST_CASE("a spot-check repeats a known case, and whoever fails it has its word struck out") {
  Court court(2, 1, {.check_rate = 0.5});
  court.offer(1, 0.1);
  court.answer_all(honestly);
  court.tribunal.enlist(HandId{3}, "3", {}, 1);
  court.tribunal.learn({"3", 1000});
  court.asked.clear();
  std::uint64_t id = 1;
  while (court.convicted.empty() && id < 100) {
    court.offer(++id, 0.1);
    court.answer_all([](std::size_t hand) { return hand == 3 ? wrong : right; });
  }
  CHECK(court.convicted == std::set<std::string>{"3"});
  CHECK(std::ranges::count(court.asked, CaseId{1}, &Ask::id) > 0);
  for (const auto& [number, accept] : court.accepted)
    CHECK((accept.answer == wrong) == (std::ranges::count(court.overturned, number) == 1));
  CHECK(court.tribunal.in_doubt().empty());
}

TEST_CASE("a blacklisting that is heard of overturns what rested on it, and nothing else") {
  Court court(4, 1, {.scheme = Scheme::round_robin, .check_rate = 0});
  court.offer(1, 0.1);
  court.offer(2, 0.1);
  court.answer_all(honestly);
  court.tribunal.learn({.name = "3", .blacklisted = true});
  court.listen();
  CHECK(court.overturned == std::vector<std::uint64_t>{2});
}

TEST_CASE("an erratic command is given up after a bounded number of runs, and blacklists nobody") {
  for (const std::uint32_t own_cores : {0U, 1U}) {
    for (const bool by_machine : {false, true}) {
      Court court(100, own_cores);
      court.offer(1, 0.001);
      std::uint64_t runs = 0;
      court.answer_all([&](std::size_t hand) { return Answer{by_machine ? hand : ++runs}; });
      REQUIRE(court.given_up.size() == 1);
      CHECK(court.given_up.front().is_erratic);
      CHECK(court.given_up.front().runs <= fruitless_runs_max + 2);
      CHECK(court.convicted.empty());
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
    CHECK(some.convicted.empty());
  }
}

TEST_CASE("a run that stalls is given to one more, ever more slowly") {
  Court court(100);
  court.offer(1, 0.1);
  for (; court.now < TimePoint(1h); court.now += 1s) {
    court.tribunal.look_for_stalls(court.now);
    court.listen();
  }
  CHECK(court.asked.size() > 2);
  CHECK(court.asked.size() < 10);
}

TEST_CASE("a spot-check that stalls does not keep its hand for ever") {
  Court court(2, 0, {.check_rate = 1});
  court.offer(1, 0.1);
  court.answer_all(honestly);
  court.tribunal.discharge(HandId{2});
  court.tribunal.enlist(HandId{3}, "3", {}, 0.1);
  court.offer(2, 0.1);
  REQUIRE(court.pending.back().id == CaseId{1});
  const Ticket check = court.pending.back().ticket;
  court.tribunal.look_for_stalls(court.now += 1min);
  court.listen();
  CHECK(std::ranges::count(court.pending, check, &Ask::ticket) == 0);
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
