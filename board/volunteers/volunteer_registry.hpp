#pragma once

#include <map>
#include <string>
#include <vector>

#include "board/agent_directory.hpp"
#include "board/context.hpp"

namespace artel {

/// All that a board does about volunteers. It tells them where the verifiers are and refuses them everything else, and
/// it keeps their reputations.
class VolunteerRegistry {
 public:
  VolunteerRegistry(BoardContext& context, const AgentDirectory& directory)
      : context_(context), directory_(directory), reputations_(context.config.instance) {}

  void on_opened(const std::vector<Reputation>& stored) { reputations_.merge(stored); }
  void serve(Received& from_volunteer);
  /// From a verifier or a sibling.
  void on_reputation_sync(const Address& from, const ReputationSync& sync);
  void on_agent_seen(const AgentInfo& agent);
  void on_closed(const Address& connection);
  void on_beat();
  void sync_reputations(const Address& sibling);

  /// False if one of them is blacklisted; the member is then told.
  bool check_voters(const std::vector<std::string>& voters, const Address& member);
  /// Tells the agents of this name to leave, and adds their instances to the answer.
  void drain(const Drain& request, Drain& answer);
  /// Those that are present, by name, and the blacklist.
  Directory list() const;

 private:
  struct Entry {
    Address connection;
    AgentInfo agent;
    std::uint32_t silent_beats = 0;
  };

  bool is_blacklisted(const std::string& volunteer) const;
  void refer(const std::string& volunteer, const Address& connection);

  BoardContext& context_;
  const AgentDirectory& directory_;
  Reputations reputations_;
  std::map<VolunteerKey, Entry> entries_;
  std::vector<Address> verifiers_;
};

}  // namespace artel
