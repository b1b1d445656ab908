#include "agent/node/board_links.hpp"

#include <algorithm>

namespace artel {
namespace {

/// One may begin right after the question.
constexpr std::uint32_t unanswered_beats_excused = 1;

}  // namespace

BoardLinks::BoardLinks(std::vector<Address> addresses) { replace(std::move(addresses)); }

void BoardLinks::replace(std::vector<Address> addresses) {
  addresses_ = std::move(addresses);
  std::erase_if(links_, [this](const auto& link) { return std::ranges::count(addresses_, link.first) == 0; });
  for (const Address& address : addresses_) links_[address];
}

void BoardLinks::on_heard(const Address& board) {
  if (const auto link = links_.find(board); link != links_.end()) link->second = {};
}

void BoardLinks::on_asked(const Address& board) { links_.at(board).asked = true; }

bool BoardLinks::on_closed(const Address& address) {
  const auto link = links_.find(address);
  if (link != links_.end()) link->second.closed = true;
  return link != links_.end();
}

std::vector<Address> BoardLinks::on_beat(std::uint32_t patience) {
  std::vector<Address> silent;
  for (auto& [address, link] : links_) {
    if (link.asked && ++link.unanswered_beats % patience == 0) silent.push_back(address);
  }
  return silent;
}

bool BoardLinks::is_answering(const Address& board) const {
  const auto link = links_.find(board);
  return link != links_.end() && !link->second.closed && link->second.unanswered_beats <= unanswered_beats_excused;
}

const Address& BoardLinks::speaker_for(std::uint32_t home) const {
  const Address& board = addresses_[home % addresses_.size()];
  return is_answering(board) ? board : after(board);
}

const Address& BoardLinks::after(const Address& board) const {
  if (!contains(board)) return is_answering(addresses_.front()) ? addresses_.front() : after(addresses_.front());
  const auto place = static_cast<std::size_t>(std::ranges::find(addresses_, board) - addresses_.begin());
  for (std::size_t step = 1; step < addresses_.size(); ++step) {
    const Address& next = addresses_[(place + step) % addresses_.size()];
    if (is_answering(next)) return next;
  }
  return addresses_[place];
}

}  // namespace artel
