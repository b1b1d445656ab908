#include "lib/net/board_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "lib/net/bytes.hpp"

namespace artel {
namespace {

constexpr std::uint8_t board_changes_version = 1;
constexpr std::string_view board_changes_heading = "artel boards\n";

}  // namespace

bool BoardChanges::has_removed(const Address& board) const {
  return std::ranges::any_of(changes_,
                             [&](const Change& change) { return !change.is_addition && change.board == board; });
}

void BoardChanges::append(Change change, const Key& pool_seed) {
  if (changes_.size() >= board_changes_max)
    throw InputError(fmt::format("a pool's boards can be changed {} times; make a new pool", board_changes_max));
  changes_.push_back(std::move(change));
  signature_ = sign(pool_seed, std::string(board_changes_heading) + signed_bytes());
}

void BoardChanges::apply(std::vector<Address>& boards, std::uint32_t had) const {
  for (const Change& change : std::span(changes_).subspan(std::min(had, size()))) {
    auto found = std::ranges::find(boards, change.board);
    if (change.is_addition) {
      if (found == boards.end()) boards.push_back(change.board);
      continue;
    }
    if (found == boards.end() && change.place < boards.size()) found = boards.begin() + change.place;
    if (found != boards.end() && boards.size() > 1) boards.erase(found);
  }
}

std::string BoardChanges::signed_bytes() const {
  ByteWriter writer;
  writer.number(board_changes_version).number(size());
  for (const Change& change : changes_)
    writer.number(static_cast<std::uint8_t>(change.is_addition)).number(change.place).text(change.board);
  return writer.take();
}

std::string BoardChanges::encode() const { return ByteWriter().raw(signed_bytes()).array(signature_).take(); }

BoardChanges BoardChanges::decode(std::string_view encoded, const Key& pool_key) {
  ByteReader reader(encoded);
  if (const auto version = reader.number<std::uint8_t>(); version != board_changes_version) {
    throw InputError(fmt::format("the changes to the boards have format {}, and this release reads {}", version,
                                 board_changes_version));
  }
  BoardChanges read;
  for (auto left = reader.number<std::uint32_t>(); left > 0; --left) {
    Change& change = read.changes_.emplace_back();
    change.is_addition = reader.number<std::uint8_t>() != 0;
    change.place = reader.number<std::uint8_t>();
    change.board = reader.text();
  }
  reader.array(read.signature_);
  if (!is_signed(pool_key, std::string(board_changes_heading) + read.signed_bytes(), read.signature_))
    throw InputError("the changes to the boards are not signed by this pool's key");
  return read;
}

}  // namespace artel
