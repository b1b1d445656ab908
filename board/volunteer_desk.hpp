#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "board/agent_directory.hpp"
#include "board/effects.hpp"

namespace artel {

/// All that a board does about volunteers. It tells them where the verifiers are and refuses them everything else, and
/// it keeps their reputations.
class VolunteerDesk {
 public:
  VolunteerDesk(BoardEffects& effects, const AgentDirectory& agents, std::uint64_t instance)
      : effects_(effects), agents_(agents), reputations_(instance) {}

  void on_opened(const std::vector<Reputation>& stored) { reputations_.merge(stored); }
  void serve(Received& from_volunteer);
  /// From a verifier or a sibling.
  void on_hearsay(const Address& from, const Hearsay& hearsay);
  void on_verifier_seen(const Address& address);
  void on_closed(const Address& connection);
  void on_beat(std::uint32_t patience);
  void compare_notes(const Address& sibling);

  /// False if one of them is blacklisted; the member is then told.
  bool vouches_for(const std::vector<std::string>& voters, const Address& member);
  /// Tells the agents of this name to leave, and adds their instances to the answer.
  void drain(const Drain& request, Drain& answer);
  /// By name.
  std::vector<VolunteerInfo> present() const;
  std::vector<std::string> blacklist() const { return reputations_.blacklist(); }

 private:
  struct Visitor {
    Address connection;
    AgentInfo agent;
    std::uint32_t silent_beats = 0;
  };

  bool is_blacklisted(const std::string& volunteer) const;
  void refer(const std::string& volunteer, const Address& connection);

  BoardEffects& effects_;
  const AgentDirectory& agents_;
  Reputations reputations_;
  std::map<VolunteerKey, Visitor> visitors_;
  std::vector<Address> verifiers_;
};

}  // namespace artel
