#pragma once

#include <unordered_map>

#include "board/agent_directory.hpp"
#include "board/context.hpp"

namespace artel {

/// Has agents upload the files that a user asks for, one agent for each. The user asks again until they are here.
class Collector {
 public:
  Collector(BoardContext& context, const AgentDirectory& directory) : context_(context), directory_(directory) {}

  void on_request(const Address& user, Collect request);
  void on_offer(const Address& agent, Collect offer);
  void on_beat();

 private:
  struct Uploader {
    Address agent;
    std::uint64_t heard_at_beat = 0;
    std::uint32_t failures = 0;
  };

  BoardContext& context_;
  const AgentDirectory& directory_;
  std::unordered_map<Digest, Uploader> uploaders_;
};

}  // namespace artel
