#include "lib/journal/view.hpp"

#include "lib/journal/journals.hpp"
#include "lib/plan/pace.hpp"
#include "tests/unit/storm.hpp"
#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

using Written = std::map<SeatId, std::vector<const KeptEntry*>>;

Written entries_of(const Journals& journals, Journals::Detail detail) {
  Written written;
  for (const Cursor& cursor : journals.cursors()) {
    for (const KeptEntry& entry : journals.of(cursor.seat)) {
      if (detail == Journals::Detail::history || !entry.is_superseded) written[cursor.seat].push_back(&entry);
    }
  }
  return written;
}

auto state_after_shuffled_reading(const Ledger& ledger, const Written& written, Random& random) {
  View view(ledger.graph);
  std::vector<std::pair<SeatId, std::span<const KeptEntry* const>>> unread(written.begin(), written.end());
  while (!unread.empty()) {
    auto& [seat, entries] = unread[random.below(unread.size())];
    for (std::uint64_t burst = random.between(1, 30); burst > 0 && !entries.empty(); --burst) {
      view.add(seat, *entries.front());
      entries = entries.subspan(1);
    }
    view.settle();
    std::erase_if(unread, [](const auto& journal) { return journal.second.empty(); });
    if (unread.empty() || random.chance(0.5)) view.take_changes();
  }

  std::map<SubtaskKey, std::tuple<const Receipt*, bool, bool, Claim, SeatId, ClaimUse, bool, SeatId>> state;
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.graph().is_command(subtask)) continue;
    const Ownership& ownership = view.claims()[subtask];
    state.try_emplace(view.graph().key(subtask), view.lineage().standing(subtask).receipt,
                      view.lineage().is_needed(subtask), view.lineage().is_ready(subtask), ownership.claim,
                      ownership.owner, ownership.use, view.orphans().contains(subtask), view.placement(subtask).seat);
  }
  return state;
}

}  // namespace

TEST_CASE("a view is the same in whichever order the journals are read, and without their superseded entries") {
  std::size_t superseded_bytes = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    Storm storm(seed);

    Journals journals;
    for (const Span& span : storm.board.journals(storm.task)) {
      journals.merge(span, [](SeatId, const KeptEntry&) {});
      journals.mark_superseded();
    }
    superseded_bytes += journals.superseded_bytes();
    const auto state_after = [&](Journals::Detail detail) {
      return state_after_shuffled_reading(storm.ledger(storm.task), entries_of(journals, detail), storm.world.random);
    };
    const auto first = state_after(Journals::Detail::history);
    for (int again = 0; again < 3; ++again) {
      CHECK((state_after(Journals::Detail::history) == first));
      CHECK((state_after(Journals::Detail::snapshot) == first));
    }
  }
  CHECK(superseded_bytes > 60 * 1000);
}

TEST_CASE("an entry that does not fit its task is ignored") {
  View view(std::make_shared<const Graph>(bag(1, {}).task));
  const std::array<KeptEntry, 2> entries{Entry{0s, Started{SubtaskKey{1}}}, Entry{0s, Receipt{.wrote = {{}, {}}}}};
  for (const KeptEntry& entry : entries) view.apply(SeatId{1}, entry);
  CHECK(view.claims().open_runs().empty());
  CHECK(view.lineage().needed_count() == 1);
}

TEST_CASE("a demand is the widest level, and seats fill it") {
  Workload workload = strips(3, 4, true, {});
  workload.add("train", {SubtaskId{11}});
  workload.task.rules.back().needs = {.cores = 2, .gpus = 1};
  const Demand demand = demand_of(Graph(workload.task));
  CHECK(demand.cores == 3);
  CHECK(useful_cores(demand, {.cores = 8}) == 3);
  CHECK(useful_cores(demand, {.cores = 8, .gpus = 1}) == 3);

  const Demand open = vacancy_in(demand, {{.cores = 3}});
  CHECK(useful_cores(open, {.cores = 8}) == 0);
  CHECK(useful_cores(open, {.cores = 1, .gpus = 1}) == 0);
  CHECK(useful_cores(open, {.cores = 8, .gpus = 1}) == 2);
}

}  // namespace artel::sim
