#include "agent/community/replica.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t grants_per_entry_max = 20'000;
constexpr std::size_t digests_per_entry_max = 20'000;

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
  view.apply(me, journals.append(me, {latest_own_time_, std::move(fact)}));
}

void Replica::write_holdings(std::span<const Digest> digests, bool held) {
  while (!digests.empty()) {
    const std::span<const Digest> part = digests.first(std::min(digests.size(), digests_per_entry_max));
    write(Holds{{part.begin(), part.end()}, held});
    digests = digests.subspan(part.size());
  }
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

void Replica::write_failure(SubtaskId subtask, Claim claim, Hash128 read, Failure failure, Duration duration) {
  failure.yields = !view.lineage().standing(subtask).is_success();
  write(Receipt{.subtask = view.graph().key(subtask),
                .claim = claim,
                .read = read,
                .failure = std::move(failure),
                .duration = duration});
  if (is_called_off()) push_to_all();
}

void Replica::grant(SeatId owner, Grounds grounds, std::span<const Grant> grants) {
  while (!grants.empty()) {
    const std::span<const Grant> part = grants.first(std::min(grants.size(), grants_per_entry_max));
    write(Claimed{owner, grounds, view.plan_edition(), {part.begin(), part.end()}});
    grants = grants.subspan(part.size());
    if (protocol().pushes_every_grant || has_ready_among(part)) push_to(owner);
  }
}

bool Replica::has_ready_among(std::span<const Grant> grants) const {
  return std::ranges::any_of(
      grants, [this](const Grant& grant) { return view.lineage().is_ready(*view.graph().find(grant.subtask)); });
}

}  // namespace artel
