#include "board/volunteers/volunteer_registry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/task/limits.hpp"
#include "lib/trust/credibility.hpp"

namespace artel {

void VolunteerRegistry::serve(Received& from_volunteer) {
  const Address& from = from_volunteer.from;
  const auto refuse = [&](std::string reason) { context_.send(from, Refused{std::move(reason)}); };
  const auto* presence = std::get_if<Presence>(&from_volunteer.message);
  if (presence == nullptr || !presence->seats.empty()) return refuse(std::string(volunteer_refusal));

  const VolunteerKey key{from_volunteer.sender, presence->instance};
  if (!entries_.contains(key) && is_at_agent_limit(entries_, key.first))
    return refuse(fmt::format("{} agents already use this credential, which is the limit", agents_per_volunteer_max));
  const AgentInfo& claimed = presence->agent;
  Entry& entry = entries_[key] = {from,
                                  {.name = claimed.name.substr(0, name_bytes_max),
                                   .resources = within_volunteer_limits(claimed.resources),
                                   .speed = within_volunteer_limits(claimed.speed),
                                   .mode = claimed.mode == Mode::execute ? Mode::execute : Mode::wait}};
  if (claimed.mode != Mode::execute) entry.agent.free_cores = entry.agent.resources.cores;
  refer(key.first, from);
}

void VolunteerRegistry::on_reputation_sync(const Address& from, const ReputationSync& sync) {
  if (auto changed = reputations_.merge(sync.changes); !changed.empty())
    context_.emit(SaveReputations{std::move(changed)});
  if (sync.is_answer) return reputations_.on_answer(from, sync);
  context_.send(from, reputations_.answer(sync));
}

void VolunteerRegistry::on_agent_seen(const AgentInfo& agent) {
  if (!agent.resources.volunteers || std::ranges::count(verifiers_, agent.address) > 0) return;
  verifiers_.push_back(agent.address);
  for (const auto& [key, entry] : entries_) refer(key.first, entry.connection);
}

void VolunteerRegistry::on_closed(const Address& connection) {
  std::erase_if(entries_, [&connection](const auto& entry) { return entry.second.connection == connection; });
}

void VolunteerRegistry::on_beat() {
  for (auto& [key, entry] : entries_) ++entry.silent_beats;
  std::erase_if(entries_, [this](const auto& entry) {
    return entry.second.silent_beats > context_.config.timing.patience + idle_beats_between_reports;
  });
  std::erase_if(verifiers_, [this](const Address& verifier) {
    return std::ranges::none_of(directory_.agents(),
                                [&](const auto& agent) { return agent.second.presence.agent.address == verifier; });
  });
}

void VolunteerRegistry::sync_reputations(const Address& sibling) {
  // A call goes both ways, so a board that knows of no volunteer need make none.
  if (!reputations_.empty()) context_.send(sibling, reputations_.call(sibling));
}

bool VolunteerRegistry::check_voters(const std::vector<std::string>& voters, const Address& member) {
  Blacklist blacklisted;
  std::ranges::copy_if(voters, std::back_inserter(blacklisted.volunteers),
                       [this](const std::string& voter) { return is_blacklisted(voter); });
  if (blacklisted.volunteers.empty()) return true;
  context_.send(member, std::move(blacklisted));
  return false;
}

void VolunteerRegistry::drain(const Drain& request, Drain& answer) {
  for (const auto& [key, entry] : entries_) {
    if (entry.agent.name != request.agent) continue;
    if (request.instances.empty()) context_.send(entry.connection, Drain{request.agent});
    if (request.instances.empty() || std::ranges::count(request.instances, key.second) > 0)
      answer.instances.push_back(key.second);
  }
}

Directory VolunteerRegistry::list() const {
  std::vector<VolunteerInfo> volunteers;
  for (const auto& [key, entry] : entries_) {
    const Reputation* known = reputations_.find(key.first);
    volunteers.push_back({key.second, entry.agent,
                          known != nullptr ? *known : Reputation{key.first, 0, trust::credibility_after(0, {})}});
  }
  std::ranges::stable_sort(volunteers, {}, [](const VolunteerInfo& volunteer) { return volunteer.agent.name; });
  return {.volunteers = std::move(volunteers), .blacklist = reputations_.blacklist()};
}

bool VolunteerRegistry::is_blacklisted(const std::string& volunteer) const {
  const Reputation* known = reputations_.find(volunteer);
  return known != nullptr && known->blacklisted;
}

void VolunteerRegistry::refer(const std::string& volunteer, const Address& connection) {
  const bool blacklisted = is_blacklisted(volunteer);
  context_.send(connection, Referral{blacklisted ? std::vector<Address>() : verifiers_, blacklisted});
}

}  // namespace artel
