#include "sim/world/trace.hpp"

#include <fmt/format.h>

#include "lib/base/overloaded.hpp"
#include "lib/base/random.hpp"

namespace artel::sim {
namespace {

std::string text_of(SeatId seat) { return fmt::format("{:04x}", index_of(seat) >> 48U); }
std::string text_of(const Digest& digest) { return fmt::format("{:04x}", digest.prefix() >> 48U); }
std::string text_of(const Blob& blob) { return text_of(blob.digest); }
std::string text_of(SubtaskKey subtask, const Claim& claim) {
  return fmt::format("#{}({},{},{})", index_of(subtask) % 100'000, claim.epoch, text_of(claim.author), claim.hops);
}
std::string text_of(const Grant& grant) { return text_of(grant.subtask, grant.claim); }

template <std::ranges::range Items>
std::string text_of(const Items& items) {
  std::string text;
  for (const auto& item : items) text += " " + text_of(item);
  return text;
}

std::string describe(const Fact& fact) {
  return std::visit(
      Overloaded{
          [](const Joined& joined) {
            return fmt::format("joined as {} with {} cores", joined.agent, joined.offer.resources.cores);
          },
          [](const Offered& offered) { return offered.reason; },
          [](const Declared& declared) {
            return fmt::format("declared of {}: {}", text_of(declared.seat), declared.reason);
          },
          [](const RollCalled& called) { return fmt::format("called roll {}", called.call); },
          [](const Answered& answered) {
            return fmt::format("answered roll {} of {}", answered.call, text_of(answered.caller));
          },
          [](const Claimed& claimed) {
            return fmt::format("granted {} on grounds {}:{}", text_of(claimed.owner), index_of(claimed.grounds),
                               text_of(claimed.grants));
          },
          [](const Planned& planned) { return fmt::format("wrote plan {}: {}", planned.epoch, planned.reason); },
          [](const Wanted& wanted) {
            return fmt::format("wants {} cores, spare {}", wanted.demand.cores, wanted.demand.spare);
          },
          [](const Started& started) { return "started " + text_of(started.subtask, started.claim); },
          [](const Receipt& receipt) {
            return fmt::format("{} {}:{}", receipt.reissued ? "re-issued" : "ended",
                               text_of(receipt.subtask, receipt.claim),
                               receipt.failure ? " " + receipt.failure->reason : text_of(receipt.wrote));
          },
          [](const Abandoned& abandoned) {
            return fmt::format("abandoned {}: {}", text_of(abandoned.subtask, abandoned.claim), abandoned.reason);
          },
          [](const Holds& holds) { return (holds.held ? "holds" : "dropped") + text_of(holds.digests); },
          [](const RelayPlace& line) { return fmt::format("takes place {} for {}", line.place, text_of(line.digest)); },
          [](const Parked& parked) { return (parked.parked ? "parked " : "unparked ") + text_of(parked.digest); },
          [](const Blacklisted& blacklisted) { return "denounced " + blacklisted.volunteer; },
          [](const Added& added) { return fmt::format("added {} subtasks", added.batch->subtasks.size()); },
          [](const PathsLacked& lack) {
            return fmt::format("{} {} paths", lack.lacked ? "lacks" : "has", lack.paths.size());
          },
          [](const Confirmed& confirmed) { return fmt::format("confirmed {} contexts", confirmed.contexts.size()); },
          [](const Omitted& omitted) { return fmt::format("has {} entries that are superseded", omitted.entries); },
          [](const Settled& settled) {
            return fmt::format("settled up to round {} of loop {} in generation {}, with {} pins",
                               number_of(settled.round), loop_of(settled.round), generation_of(settled.round),
                               settled.pins.size());
          },
          [](const Checkpointed& saved) {
            return fmt::format("has checkpoint {} of #{} in custody {}", text_of(saved.checkpoint.blob),
                               index_of(saved.subtask) % 100'000, index_of(saved.custody));
          },
      },
      fact);
}

}  // namespace

void Trace::note(Duration time, std::string_view who, std::string_view what) {
  absorb(time, who, what.size());
  if (print) print(fmt::format("{:10.4f} {}: {}", to_seconds(time), who, what));
}

void Trace::message(Duration time, std::string_view from, std::string_view to, const Message& message) {
  absorb(time, to, message.index());
  const auto* sync = std::get_if<Sync>(&message);
  if (!print || sync == nullptr) return;
  for (const Span& span : sync->spans) {
    for (std::uint32_t end = span.first; const Entry& entry : span.entries) {
      if (!printed_.emplace(span.seat, end += entry.length()).second) continue;
      print(fmt::format("{:10.4f} {} -> {}: seat {} {}", to_seconds(time), from, to, text_of(span.seat),
                        describe(entry.fact)));
    }
  }
}

void Trace::absorb(Duration time, std::string_view text, std::uint64_t detail) {
  checksum_ = scramble(checksum_ + static_cast<std::uint64_t>(time.count())) + detail;
  for (const char letter : text) checksum_ = (checksum_ * 31) + static_cast<unsigned char>(letter);
}

}  // namespace artel::sim
