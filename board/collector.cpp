#include "board/collector.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace artel {
namespace {

constexpr std::uint32_t upload_failures_max = 3;

}  // namespace

void Collector::on_request(const Address& user, Collect request) {
  if (request.files.size() > collected_files_max)
    return context_.send(user, Refused{fmt::format("ask for at most {} files at a time", collected_files_max)});
  const auto has_failed = [this](const Blob& file) {
    const auto uploader = uploaders_.find(file.digest);
    return uploader != uploaders_.end() && uploader->second.failures >= upload_failures_max;
  };
  if (std::ranges::any_of(request.files, has_failed)) {
    for (const Blob& file : request.files) uploaders_.erase(file.digest);
    return context_.send(user,
                         Refused{"an agent has the file, but cannot put it on the board, whose disk may be full"});
  }
  for (const auto& [instance, agent] : directory_.agents()) context_.send(agent.connection, Collect{request.files});
  std::erase_if(request.files, [this](const Blob& file) { return !uploaders_.contains(file.digest); });
  context_.send(user, std::move(request));
}

void Collector::on_offer(const Address& agent, Collect offer) {
  std::erase_if(offer.files, [&](const Blob& file) {
    Uploader& uploader = uploaders_.try_emplace(file.digest, Uploader{agent}).first->second;
    if (uploader.agent == agent) uploader.heard_at_beat = context_.beat;
    if (offer.has_failed) ++uploader.failures;
    return uploader.agent != agent || offer.has_failed;
  });
  if (!offer.files.empty()) context_.send(agent, Collect{std::move(offer.files), true});
}

void Collector::on_beat() {
  std::erase_if(uploaders_, [this](const auto& entry) {
    return context_.beat > entry.second.heard_at_beat + context_.config.timing.patience;
  });
}

}  // namespace artel
