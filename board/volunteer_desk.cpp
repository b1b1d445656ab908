#include "board/volunteer_desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/task/limits.hpp"
#include "lib/trust/credibility.hpp"

namespace artel {

void VolunteerDesk::serve(Received& from_volunteer) {
  const Address& from = from_volunteer.from;
  const auto refuse = [&](std::string reason) { effects_.emplace_back(Send{from, Refused{std::move(reason)}}); };
  const auto* presence = std::get_if<Presence>(&from_volunteer.message);
  if (presence == nullptr || !presence->seats.empty()) return refuse(std::string(volunteer_refusal));

  const VolunteerKey key{from_volunteer.sender, presence->instance};
  if (!visitors_.contains(key) && is_at_agent_limit(visitors_, key.first))
    return refuse(fmt::format("{} agents already use this credential, which is the limit", agents_per_volunteer_max));
  const AgentInfo& claimed = presence->agent;
  Visitor& visitor = visitors_[key] = {from,
                                       {.name = claimed.name.substr(0, name_bytes_max),
                                        .resources = within_volunteer_limits(claimed.resources),
                                        .speed = within_volunteer_limits(claimed.speed),
                                        .mode = claimed.mode == Mode::execute ? Mode::execute : Mode::wait}};
  if (claimed.mode != Mode::execute) visitor.agent.free_cores = visitor.agent.resources.cores;
  refer(key.first, from);
}

void VolunteerDesk::on_hearsay(const Address& from, const Hearsay& hearsay) {
  if (auto changed = reputations_.merge(hearsay.changes); !changed.empty())
    effects_.emplace_back(SaveReputations{std::move(changed)});
  if (hearsay.is_answer) return reputations_.on_answer(from, hearsay);
  effects_.emplace_back(Send{from, reputations_.answer(hearsay)});
}

void VolunteerDesk::on_verifier_seen(const Address& address) {
  if (std::ranges::count(verifiers_, address) > 0) return;
  verifiers_.push_back(address);
  for (const auto& [key, visitor] : visitors_) refer(key.first, visitor.connection);
}

void VolunteerDesk::on_closed(const Address& connection) {
  std::erase_if(visitors_, [&connection](const auto& visitor) { return visitor.second.connection == connection; });
}

void VolunteerDesk::on_beat(std::uint32_t patience) {
  for (auto& [key, visitor] : visitors_) ++visitor.silent_beats;
  std::erase_if(visitors_, [=](const auto& visitor) {
    return visitor.second.silent_beats > patience + idle_beats_between_reports;
  });
  std::erase_if(verifiers_, [this](const Address& verifier) {
    return std::ranges::none_of(agents_.agents(),
                                [&](const auto& agent) { return agent.second.presence.agent.address == verifier; });
  });
}

void VolunteerDesk::compare_notes(const Address& sibling) {
  // A call goes both ways, so a board that knows of no volunteer need make none.
  if (!reputations_.empty()) effects_.emplace_back(Send{sibling, reputations_.call(sibling)});
}

bool VolunteerDesk::vouches_for(const std::vector<std::string>& voters, const Address& member) {
  Blacklist caught;
  std::ranges::copy_if(voters, std::back_inserter(caught.volunteers),
                       [this](const std::string& voter) { return is_blacklisted(voter); });
  if (caught.volunteers.empty()) return true;
  effects_.emplace_back(Send{member, std::move(caught)});
  return false;
}

void VolunteerDesk::drain(const Drain& request, Drain& answer) {
  for (const auto& [key, visitor] : visitors_) {
    if (visitor.agent.name != request.agent) continue;
    if (request.instances.empty()) effects_.emplace_back(Send{visitor.connection, Drain{request.agent}});
    if (request.instances.empty() || std::ranges::count(request.instances, key.second) > 0)
      answer.instances.push_back(key.second);
  }
}

std::vector<VolunteerInfo> VolunteerDesk::present() const {
  std::vector<VolunteerInfo> volunteers;
  for (const auto& [key, visitor] : visitors_) {
    const Reputation* known = reputations_.find(key.first);
    volunteers.push_back({key.second, visitor.agent,
                          known != nullptr ? *known : Reputation{key.first, 0, trust::credibility_after(0, {})}});
  }
  std::ranges::stable_sort(volunteers, {}, [](const VolunteerInfo& volunteer) { return volunteer.agent.name; });
  return volunteers;
}

bool VolunteerDesk::is_blacklisted(const std::string& volunteer) const {
  const Reputation* known = reputations_.find(volunteer);
  return known != nullptr && known->blacklisted;
}

void VolunteerDesk::refer(const std::string& volunteer, const Address& connection) {
  const bool blacklisted = is_blacklisted(volunteer);
  effects_.emplace_back(Send{connection, Referral{blacklisted ? std::vector<Address>() : verifiers_, blacklisted}});
}

}  // namespace artel
