#include "lib/trust/reputations.hpp"

#include <algorithm>
#include <tuple>

namespace artel {

std::vector<Reputation> Reputations::merge(const std::vector<Reputation>& heard) {
  std::vector<Reputation> changed;
  for (const Reputation& news : heard) {
    Record& record = records_[news.name];
    const Reputation& known = record.reputation;
    const bool is_ahead =
        std::tie(news.checks_passed, news.credibility) >= std::tie(known.checks_passed, known.credibility);
    Reputation merged = is_ahead ? news : known;
    merged.name = news.name;
    merged.blacklisted = news.blacklisted || known.blacklisted;
    if (merged != known) record = {changed.emplace_back(std::move(merged)), ++revision_};
  }
  return changed;
}

const Reputation* Reputations::find(const std::string& name) const {
  const auto found = records_.find(name);
  return found == records_.end() ? nullptr : &found->second.reputation;
}

std::vector<std::string> Reputations::blacklist() const {
  std::vector<std::string> names;
  for (const auto& [name, record] : records_) {
    if (record.reputation.blacklisted) names.push_back(name);
  }
  return names;
}

ReputationSync Reputations::call(const Address& peer) {
  const Peer& known = peers_[peer];
  return {instance_, revision_, changed_since(known.told), known.instance, known.heard};
}

ReputationSync Reputations::answer(const ReputationSync& call) const {
  // A call that was meant for an earlier life of ours left out what that one had.
  if (call.heard_instance != instance_) return {instance_, revision_, changed_since(0), call.instance, 0, true};
  return {instance_, revision_, changed_since(call.heard_revision), call.instance, call.revision, true};
}

void Reputations::on_answer(const Address& peer, const ReputationSync& answer) {
  if (answer.heard_instance != instance_) return;
  Peer& known = peers_[peer];
  if (known.instance != answer.instance) {
    known = {answer.instance, answer.revision};
    return;
  }
  known.heard = std::max(known.heard, answer.revision);
  known.told = std::max(known.told, answer.heard_revision);
}

std::vector<Reputation> Reputations::changed_since(std::uint64_t revision) const {
  std::vector<Reputation> changed;
  if (revision >= revision_) return changed;
  for (const auto& [name, record] : records_) {
    if (record.revision > revision) changed.push_back(record.reputation);
  }
  return changed;
}

}  // namespace artel
