#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

Workload paying(double reward, std::size_t subtasks, Duration each) {
  Workload workload = bag(subtasks, {.work = each});
  workload.task.reward = reward;
  workload.task.rules.front().estimate = each;
  return workload;
}

std::map<std::string, Amount> earnings_on(Story& story, const BoardMachine& board) {
  std::optional<Accounts> answer;
  story.world.network.filter = [&](const Machine& /*from*/, const Machine& /*to*/, const Message& message) {
    if (const auto* accounts = std::get_if<Accounts>(&message)) answer = *accounts;
    return true;
  };
  story.world.network.send(story.user, board.address, Audit{});
  REQUIRE(story.run_until([&] { return answer.has_value(); }, 1s));
  story.world.network.filter = {};
  std::map<std::string, Amount> earnings;
  for (const Account& account : answer->accounts) {
    if (account.party == Party::agent) earnings[account.name] = account.earned;
  }
  return earnings;
}

}  // namespace

TEST_CASE("an agent takes the best reward for the work, not for the subtask") {
  Story story(0);
  const TaskId rich = story.user.submit(paying(10, 1, 100s));
  story.submit(paying(2, 4, 1s));
  story.run_for(1s);
  story.start_agents(1);
  CHECK(story.finish().elapsed < 6s);
  CHECK(story.ledger(rich).ending->elapsed > 104s);
}

TEST_CASE("a reward goes to the work that stands, and none to a run that was lost") {
  Story story(2);
  story.submit(paying(8, 4, 10s));
  story.run_for(15s);
  story.kill(story.agents[0]);
  REQUIRE(story.run_until([&] { return story.board.has_ended(story.task); }, 1min));
  CHECK(earnings_on(story, story.board) ==
        std::map<std::string, Amount>{{"agent-1", 2'000'000}, {"agent-2", 6'000'000}});
}

TEST_CASE("shares add up to the reward exactly, and a task that is not done pays nothing") {
  TaskRecord record{.posting = {.reward = 1}, .ending = Ending{.state = TaskStatus::done}};
  record.ending->shares = {{"a", 1s}, {"b", 1s}, {"c", 1s}};
  CHECK(settlement_of(record)->earnings ==
        std::vector<Earning>{{"a", 1s, 333'333}, {"b", 1s, 333'334}, {"c", 1s, 333'333}, {"", 3s, 0, Party::user}});
  record.ending->state = TaskStatus::failed;
  CHECK(settlement_of(record)->earnings ==
        std::vector<Earning>{{"a", 1s, 0}, {"b", 1s, 0}, {"c", 1s, 0}, {"", 3s, 0, Party::user}});
}

TEST_CASE("a sale is charged for the part that was not waived") {
  TaskRecord record{.posting = {.user = "ann", .budget = 100}, .ending = Ending{.state = TaskStatus::done}};
  record.ending->sale = market::Sale{.broker = "broker", .award = market::Award{{.provider = "provider", .price = 60}}};
  record.ending->waived = 0.75;
  CHECK(settlement_of(record)->earnings == std::vector<Earning>{{"ann", 0s, 25, Party::user},
                                                                {"provider", 0s, 15, Party::provider},
                                                                {"broker", 0s, 10, Party::broker}});
}

TEST_CASE("a task that is cancelled counts for its user with all that ran") {
  Story story(2);
  Workload workload = bag(2, {.work = 1h});
  workload.user = "ann";
  story.submit(std::move(workload));
  story.run_for(100s);
  story.user.cancel(story.task);
  story.finish(TaskStatus::cancelled);
  const std::vector<Account> accounts = story.board.account_book().accounts().accounts;
  REQUIRE(accounts.size() == 3);
  CHECK(accounts[0].core_seconds == doctest::Approx(100).epsilon(0.02));
  CHECK(accounts[2].name == "ann");
  CHECK(accounts[2].core_seconds == doctest::Approx(200).epsilon(0.02));
}

TEST_CASE("boards that each accepted an ending of their own agree on one settlement") {
  const Settlement one{TaskId{1}, {{"a", 1s, 5}}};
  const Settlement other{TaskId{1}, {{"b", 1s, 5}}};
  for (const auto& order : {std::vector{one, other, one}, std::vector{other, one, other}}) {
    AccountBook book;
    for (const Settlement& settlement : order) book.enter(settlement);
    REQUIRE(book.accounts().accounts.size() == 1);
    CHECK(book.accounts().accounts.front().name == "a");
    CHECK(book.accounts().accounts.front().earned == 5);
  }
}

TEST_CASE("accounts outlive their tasks, and reach a board that was away all the while") {
  Story story(1, {}, 2, 10s);
  story.run_for(1s);
  story.kill(story.boards[1]);
  story.submit(paying(2.5, 2, 1s));
  REQUIRE(story.run_until([&] { return story.board.has_forgotten(story.task); }, 1min));
  story.kill(story.board);
  story.heal();
  story.run_for(5s);
  for (const BoardMachine& board : story.boards) {
    CHECK(earnings_on(story, board) == std::map<std::string, Amount>{{"agent-1", 2'500'000}});
  }
}

}  // namespace artel::sim
