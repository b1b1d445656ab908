#include "agent/community/replica.hpp"
#include "lib/base/overloaded.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t grants_per_entry_max = 20'000;
constexpr std::size_t digests_per_entry_max = 20'000;

/// No entry holds both what goes with a round and what lasts.
template <class Item>
void in_entries(std::span<const Item> items, std::size_t most, const auto& is_passing, const auto& write) {
  for (const bool passing : {false, true}) {
    std::vector<Item> part;
    for (const Item& item : items) {
      if (is_passing(item) == passing) part.push_back(item);
      if (part.size() == most) write(std::exchange(part, {}));
    }
    if (!part.empty()) write(std::move(part));
  }
}

}  // namespace

Replica::Replica(const AgentClock& clock, const Admission& admission, TimePoint admitted,
                 std::shared_ptr<const Graph> graph)
    : clock(clock),
      task(admission.task),
      me(admission.seat),
      posting(admission.posting),
      view(std::move(graph)),
      posted_(admitted - admission.age) {}

void Replica::write(Fact fact) {
  latest_own_time_ = std::max(time(), view.latest_time() + 1us);
  const Round round = view.task().loops.empty() ? Round{} : stamp_of(fact);
  view.apply(me, journals.append(me, {latest_own_time_, std::move(fact), round}));
}

Round Replica::stamp_of(const Fact& fact) const {
  const auto of_subtask = [this](SubtaskKey key) { return view.loops().stamp_of(*view.graph().find(key)); };
  const auto of_file = [this](const Digest& digest) {
    return view.holdings().is_lasting(digest) ? Round{} : view.loops().horizon();
  };
  const auto of_the_rest = [&](const auto& other) {
    if constexpr (requires { other.subtask; }) return of_subtask(other.subtask);
    if constexpr (requires { other.digest; }) return of_file(other.digest);
    return Round{};
  };
  const auto of_grants = [&](const Claimed& claimed) {
    Round latest{};
    for (const Grant& grant : claimed.grants) latest = std::max(latest, of_subtask(grant.subtask));
    return latest;
  };
  return std::visit(
      Overloaded{of_grants, [&](const Holds& holds) { return of_file(holds.digests.front()); }, of_the_rest}, fact);
}

bool Replica::is_in_a_round(const Grant& grant) const {
  return view.graph()[*view.graph().find(grant.subtask)].round != Round{};
}

void Replica::write_holdings(std::span<const Digest> digests, bool held) {
  const auto is_passing = [this](const Digest& digest) {
    return !view.task().loops.empty() && !view.holdings().is_lasting(digest);
  };
  in_entries(digests, digests_per_entry_max, is_passing,
             [&](std::vector<Digest> part) { write(Holds{std::move(part), held}); });
}

bool Replica::merge(std::vector<Span> spans) {
  const std::size_t before = journals.size();
  for (Span& span : spans) {
    if (span.seat != me)
      journals.merge(std::move(span), [this](SeatId author, const KeptEntry& entry) { view.add(author, entry); });
  }
  view.settle();
  posted_ = std::min(posted_, clock.now - view.latest_time());
  return journals.size() > before;
}

void Replica::push_to(SeatId seat, const InlineFile& inline_file) {
  std::vector<InlineFile>& inline_files = push_[seat];
  const bool packed = std::ranges::find(inline_files, inline_file.digest, &InlineFile::digest) != inline_files.end();
  if (!packed && !view.holdings().holds(seat, inline_file.digest)) inline_files.push_back(inline_file);
}

void Replica::push_to_all() {
  flood_ = protocol().keeps_to_the_tree;
  if (flood_) return;
  for (const Member* member : view.roster().live()) push_to(member->seat);
  push_to(board_seat);
}

bool Replica::is_ours_to_start(SubtaskId subtask) const {
  return view.claims()[subtask].owner == me && view.lineage().is_needed(subtask) && view.awaits_start(subtask);
}

void Replica::give_up(SubtaskId subtask, Failure failure) {
  failure.will_retry = failure.in_doubt = false;
  write_failure(subtask, view.claims()[subtask].claim, *view.lineage().fingerprint(subtask), std::move(failure), 0s);
}

void Replica::write_failure(SubtaskId subtask, Claim claim, Hash128 read, Failure failure, Duration duration,
                            RunUsage usage) {
  failure.yields = !view.lineage().standing(subtask).is_success();
  write(Receipt{.subtask = view.graph().key(subtask),
                .claim = claim,
                .read = read,
                .failure = std::move(failure),
                .duration = duration,
                .usage = usage});
  if (is_called_off()) push_to_all();
}

void Replica::grant(SeatId owner, Grounds grounds, std::span<const Grant> grants) {
  const auto is_passing = [this](const Grant& grant) { return !view.task().loops.empty() && is_in_a_round(grant); };
  in_entries(grants, grants_per_entry_max, is_passing, [&](const std::vector<Grant>& part) {
    write(Claimed{owner, grounds, view.plan_edition(), part});
    if (protocol().pushes_every_grant || has_ready_among(part)) push_to(owner);
  });
}

bool Replica::has_ready_among(std::span<const Grant> grants) const {
  return std::ranges::any_of(
      grants, [this](const Grant& grant) { return view.lineage().is_ready(*view.graph().find(grant.subtask)); });
}

}  // namespace artel
