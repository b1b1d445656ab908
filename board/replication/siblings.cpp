#include "board/replication/siblings.hpp"

#include <algorithm>

namespace artel {

void Siblings::follow_the_pool() {
  const std::vector<Address>& boards = context_.config.boards;
  std::erase_if(siblings_, [&](const auto& sibling) {
    const bool is_removed = std::ranges::count(boards, sibling.first) == 0;
    if (is_removed) context_.emit(HangUp{sibling.first});
    return is_removed;
  });
  if (boards.size() < 2) return;
  for (const Address& address : boards) siblings_.try_emplace(address, context_.config.timing.patience);
}

Sibling* Siblings::find(const Address& address) {
  const auto found = siblings_.find(address);
  return found == siblings_.end() ? nullptr : &found->second;
}

void Siblings::pull_changes(bool has_news) {
  for (const auto& [address, sibling] : siblings_) {
    PullChanges request = sibling.request();
    request.has_news = has_news;
    context_.send(address, request);
  }
}

bool Siblings::may_know_better(TaskId task) const {
  return std::ranges::any_of(siblings_, [task](const auto& sibling) { return sibling.second.may_know_better(task); });
}

bool Siblings::all_lack(TaskId task) const {
  return std::ranges::all_of(siblings_, [task](const auto& sibling) { return sibling.second.lacks(task); });
}

bool Siblings::are_silent_from(std::uint32_t place) const {
  const std::vector<Address>& boards = context_.config.boards;
  const bool knows_its_address = siblings_.size() < boards.size();
  for (std::size_t step = 0; step < boards.size(); ++step) {
    const auto sibling = siblings_.find(boards[(place + step) % boards.size()]);
    if (sibling == siblings_.end()) break;
    if (sibling->second.is_answering()) return false;
    if (!knows_its_address) break;
  }
  return true;
}

std::vector<Address> Siblings::sources(const std::optional<Address>& first) const {
  std::vector<Address> sources;
  if (first) sources.push_back(*first);
  for (const auto& [address, sibling] : siblings_) {
    if (sibling.is_answering() && address != first) sources.push_back(address);
  }
  return sources;
}

}  // namespace artel
