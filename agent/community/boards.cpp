#include "agent/community/boards.hpp"

namespace artel {
namespace {

/// One may begin right after the question.
constexpr std::uint32_t unanswered_beats_excused = 1;

}  // namespace

Boards::Boards(const std::vector<Address>& addresses) {
  for (const Address& address : addresses) links_[address];
}

void Boards::on_heard(const Address& board) {
  if (const auto link = links_.find(board); link != links_.end()) link->second = {};
}

void Boards::on_asked(const Address& board) { links_.at(board).asked = true; }

bool Boards::on_closed(const Address& address) {
  const auto link = links_.find(address);
  if (link != links_.end()) link->second.closed = true;
  return link != links_.end();
}

std::vector<Address> Boards::on_beat(std::uint32_t patience) {
  std::vector<Address> silent;
  for (auto& [address, link] : links_) {
    if (link.asked && ++link.unanswered_beats % patience == 0) silent.push_back(address);
  }
  return silent;
}

bool Boards::is_answering(const Address& board) const {
  const auto link = links_.find(board);
  return link != links_.end() && !link->second.closed && link->second.unanswered_beats <= unanswered_beats_excused;
}

}  // namespace artel
