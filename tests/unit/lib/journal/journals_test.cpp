#include "lib/journal/journals.hpp"

#include <doctest/doctest.h>

namespace artel {
namespace {

using Indices = std::vector<std::uint32_t>;

constexpr SeatId ann{1};
constexpr SeatId bob{2};

Journals journals_of(const std::vector<std::pair<SeatId, Fact>>& facts) {
  Journals journals;
  for (Duration at{}; const auto& [seat, fact] : facts) journals.append(seat, {at += 1ms, fact});
  return journals;
}

Indices indices_in(const Journals& journals, SeatId seat) {
  Indices indices;
  for (const KeptEntry& entry : journals.of(seat)) indices.push_back(entry.index);
  return indices;
}

/// Returns how many messages that took.
int catch_up(Journals& reader, const Journals& source, Journals::Detail detail) {
  int messages = 0;
  for (Cursors read = reader.counts(); source.has_news_for(read); ++messages) {
    for (const Span& span : source.take_news(read, detail))
      REQUIRE(reader.merge(span, [](SeatId, const KeptEntry&) {}));
    REQUIRE(reader.covers(read.all()));
  }
  return messages;
}

Indices left_of_ann(const std::vector<std::pair<SeatId, Fact>>& facts) {
  Journals journals = journals_of(facts);
  REQUIRE(journals.mark_superseded());
  journals.drop_superseded(journals.counts());
  CHECK(journals.superseded_bytes() == 0);
  return indices_in(journals, ann);
}

Claimed claimed(std::uint32_t hops, const std::vector<std::uint64_t>& subtasks, Grounds grounds = Grounds::planned) {
  Claimed entry{.grounds = grounds};
  for (const std::uint64_t subtask : subtasks) entry.grants.push_back({SubtaskKey{subtask}, {.hops = hops}});
  return entry;
}

}  // namespace

TEST_CASE("an entry is superseded only once all that it says is") {
  CHECK(left_of_ann({{ann, Planned{1}}, {ann, Wanted{1}}, {bob, Planned{2}}}) == Indices{1});
  CHECK(left_of_ann({{ann, RollCalled{1}}, {ann, RollCalled{2}}}) == Indices{1});
  CHECK(left_of_ann({{ann, Answered{bob, 1}}, {ann, Answered{bob, 2}}, {bob, RollCalled{2}}}) == Indices{1});
  CHECK(left_of_ann({{ann, claimed(1, {1, 2})}, {bob, claimed(2, {1})}}) == Indices{0});
  CHECK(left_of_ann({{ann, claimed(1, {1, 2})}, {bob, claimed(2, {1})}, {bob, Started{SubtaskKey{2}, {.hops = 1}}}})
            .empty());
  CHECK(left_of_ann({{ann, claimed(1, {1}, Grounds::backup)}, {bob, claimed(2, {1})}}) == Indices{0});
  CHECK(left_of_ann({{ann, Offered{.steps_back = true}},
                     {ann, Offered{}},
                     {ann, Offered{}},
                     {ann, Receipt{}},
                     {ann, Offered{}}}) == Indices{0, 2, 3, 4});
}

TEST_CASE("a reader of a snapshot counts the entries that it never gets, and passes the snapshot on") {
  Journals board = journals_of(
      {{ann, Joined{}}, {ann, Planned{1}}, {ann, Planned{2}}, {ann, Started{}}, {ann, Planned{3}}, {bob, Planned{4}}});
  Journals behind = journals_of({{ann, Joined{}}, {ann, Planned{1}}});
  REQUIRE(board.mark_superseded());

  Journals user;
  catch_up(user, board, Journals::Detail::history);
  CHECK(indices_in(user, ann) == Indices{0, 1, 2, 3, 4});
  Journals newcomer;
  catch_up(newcomer, board, Journals::Detail::snapshot);
  CHECK(indices_in(newcomer, ann) == Indices{0, 3});
  catch_up(behind, newcomer, Journals::Detail::history);
  CHECK(indices_in(behind, ann) == Indices{0, 1, 3});
  CHECK(behind.count(ann) == 5);
  CHECK(behind.size() == board.size());
}

TEST_CASE("a superseded entry stays until it is settled") {
  Journals journals = journals_of({{ann, Planned{1}}, {ann, Planned{2}}, {ann, Planned{3}}});
  REQUIRE(journals.mark_superseded());
  CHECK_FALSE(journals.mark_superseded());
  journals.drop_superseded(Cursors(std::array{Cursor{ann, 1}}));
  CHECK(indices_in(journals, ann) == Indices{1, 2});
}

TEST_CASE("a snapshot that is too long for one message comes whole in several") {
  Journals board;
  for (std::uint32_t round = 1; round <= 20'000; ++round) {
    const SeatId seat{1 + (round % 3)};
    board.append(seat, {round * 1ms, Started{}});
    board.append(seat, {round * 1ms + 1us, Planned{round}});
  }
  REQUIRE(board.mark_superseded());
  Journals newcomer;
  CHECK(catch_up(newcomer, board, Journals::Detail::snapshot) == 3);
  board.drop_superseded(board.counts());
  for (const Cursor& cursor : board.cursors())
    CHECK(indices_in(newcomer, cursor.seat) == indices_in(board, cursor.seat));
}

}  // namespace artel
