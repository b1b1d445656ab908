#include "lib/wire/codec.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <set>

#include "lib/wire/packing.hpp"
#include "sim/world/workload.hpp"

// The linker sends this program's calls to malloc and operator new through here, so that decoders can be held to a
// limit.
namespace {
std::size_t allocated = 0;
}
// NOLINTBEGIN
extern "C" {
void* __real_malloc(std::size_t size);
void* __real__Znwm(std::size_t size);
void* __wrap_malloc(std::size_t size) { return allocated += size, __real_malloc(size); }
void* __wrap__Znwm(std::size_t size) { return allocated += size, __real__Znwm(size); }
}
// NOLINTEND

namespace artel {
namespace {

using Decoder = std::function<void(std::string_view)>;

/// True if the bytes were accepted.
bool decodes_within_limit(const Decoder& decode, std::string_view bytes) {
  allocated = 0;
  bool accepted = true;
  try {
    decode(bytes);
  } catch (const InputError&) {
    accepted = false;
  }
  const std::size_t used = allocated;
  if (used > unpack_bytes_fixed + (unpack_bytes_per_byte * bytes.size()))
    FAIL(used, " bytes allocated for ", bytes.size());
  return accepted;
}

void abuse(const Decoder& decode, const std::string& valid) {
  REQUIRE(decodes_within_limit(decode, valid));
  REQUIRE(allocated > 0);
  for (std::size_t size = 0; size < valid.size(); ++size) {
    if (decodes_within_limit(decode, valid.substr(0, size))) FAIL("accepted when cut to ", size);
  }
  Random random(valid.size());
  for (int round = 0; round < 1000; ++round) {
    std::string bytes = valid;
    const std::uint64_t changes = round % 10 == 0 ? bytes.size() : random.between(1, 4);
    for (std::uint64_t change = 0; change < changes; ++change)
      bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    decodes_within_limit(decode, bytes);
  }
}

/// A message of each kind, and a Sync with each kind of entry.
std::vector<Message> samples() {
  const Summary summary{.name = "heat"};
  std::vector<Message> messages{
      Audit{},
      Accounts{{{"ann", 2, 1.5, 2'500'000}}, 2},
      market::Trade{market::Proposal{.sale = {.award = market::Award{.booking = {{{1, {1s}}}, {{}}}}, .bids = {{}}}}},
      market::Trade{market::Tender{.lots = {{}}}},
      market::Trade{market::Queues{.queues = {{.machines = {{.free_in = {1s}}}}}}},
      Refused{"no"},
      Ask{},
      Suspect{},
      SuspectAnswer{},
      Ended{},
      Cancel{},
      Accepted{summary},
      List{"ab", 1},
      Listing{{summary}},
      WhoIsThere{3},
      Drain{"a", {1}},
      Directory{{{"a"}}},
      Lacking{.digests = {{}}, .manifest = ListCursor{}},
      Read{.cursors = {{}}},
      Admission{},
      Presence{.seats = {{}}},
      Notices{{{.vacancy = {{{}}}}}},
      Post{.files = {.items = {{}}}},
      Conclude{.manifest = {.items = {{}}}},
      Page{.ending = Ending{}},
      LogBatch{.items = {{.excerpt = {1, "bytes"}}}},
      LogBatchWritten{1},
      ListLogs{},
      LogList{.logs = {{.agent = "a"}}},
      ReadLogs{.bookmarks = {{}}},
      LogPage{{{Excerpt{1, "bytes"}}}},
      PullChanges{},
      CacheQuery{{1}, 2},
      CachedRuns{{{.wrote = {{}}, .pieces = {{}}}}},
      PullTask{.cursors = {{}}},
      ChangeList{.mentions = {{.ended_for = 1s}}},
      TaskCopy{.post = Post{}},
      Referral{{"a:1"}},
      Blacklist{{"eve"}},
      ReputationSync{.changes = {{"ann", 3, 0.9}}},
      VolunteerHeartbeat{.tickets = {1}},
      Assignment{.command = {.inputs = {{"in"}}}},
      ResultReport{.outputs = {{}}, .pieces = {{}}},
      UploadRequest{1, {{}}},
      TicketsClosed{{1}},
      Repost{.files = {.items = {{}}}},
      FetchRate{},
      RateDisputed{},
      Withhold{},
      Park{.files = {{}}},
      Collect{{{}}},
      QueueQuery{},
      QueueReport{{{}}},
      Forget{{TaskId{1}}},
      KeepFiles{.digests = {{}}},
      Add{.added = Added{encoded({.rules = {{}}, .files = {{}}, .subtasks = {{}}})}},
      Batches{},
      BackupRequest{},
      BackupState{Blob{}},
  };
  const std::vector<Fact> facts{Joined{"a", "b:1"},
                                Offered{},
                                Declared{},
                                RollCalled{},
                                Answered{.cursors = {{}}},
                                Claimed{.grants = {{}}},
                                Planned{.lanes = {{.subtasks = {{}}}}, .moves = {{}}},
                                Wanted{},
                                Started{},
                                Receipt{.wrote = {{}}, .failure = Failure{}, .vote = Vote{{{"ann", 0.8}}}},
                                Abandoned{},
                                Holds{{{}}},
                                Parked{},
                                RelayPlace{},
                                Blacklisted{"eve"},
                                Confirmed{{{1}, {2, 3}}},
                                Omitted{3},
                                Settled{.last_rounds = {"7"},
                                        .subtasks = {{}},
                                        .pins = {{.receipt = Receipt{}}},
                                        .parked = {{}},
                                        .shares = {{"ann"}}},
                                Checkpointed{},
                                PathsLacked{{1}},
                                Added{encoded({.closes = true})}};
  REQUIRE(facts.size() == std::variant_size_v<Fact>);
  for (const Fact& fact : facts)
    messages.emplace_back(Sync{.spans = {{.entries = {{1s, fact}}}}, .inline_files = {{{}, "bytes"}}});
  return messages;
}

}  // namespace

TEST_CASE("no cut or garbled message crashes the decoder, or makes it allocate past its limit") {
  std::set<std::size_t> kinds;
  for (const Message& message : samples()) {
    kinds.insert(message.index());
    CHECK(encode(decode_message(encode(message))) == encode(message));
    abuse(decode_message, encode(message));
  }
  CHECK(kinds.size() == std::variant_size_v<Message>);
}

TEST_CASE("nor does a cut or garbled task or record") {
  abuse(decode_task, encode(sim::strips(3, 3, true, {}).task));
  abuse(decode_posting, encode(Posting{.name = "heat", .demand = {{{}}}}));
  abuse(decode_ending, encode(Ending{.reason = "why", .manifest = {{}}}));
  abuse(decode_span, encode(Span{.entries = {{1s, Holds{{{}}}}}}));
}

TEST_CASE("lengths that lie, deep nesting and swarms of empty values are refused") {
  CHECK_FALSE(decodes_within_limit(decode_span, "\xdd\xff\xff\xff\xff"));
  CHECK_FALSE(decodes_within_limit(decode_span, "\xdf\x7f\xff\xff\xff"));
  CHECK_FALSE(decodes_within_limit(decode_span, std::string(1'000'000, '\x91')));
  const std::string swarm = std::string("\x93\x01\x01\xdc\xff\xff") + std::string(0xffff, '\x90');
  CHECK_FALSE(decodes_within_limit(decode_span, swarm));
}

TEST_CASE("a field that is unknown is skipped, and one that is absent keeps its default") {
  const Ending ending = decode_ending("\x82\xa5novel\x01\xa6reason\xa3why");
  CHECK(ending.reason == "why");
  CHECK(ending.state == TaskStatus::failed);
}

TEST_CASE("another version of the protocol is refused by name") {
  std::string bytes = encode(Message(Ended{}));
  bytes.front() = 7;
  CHECK_THROWS_WITH_AS(decode_message(bytes),
                       "the other side speaks protocol 7 and this program speaks 2; run one release on both",
                       InputError);
}

}  // namespace artel
