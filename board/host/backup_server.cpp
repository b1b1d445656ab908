#include "board/host/backup_server.hpp"

#include <algorithm>

#include "lib/store/files.hpp"

namespace artel {
namespace {

/// A client that was killed never says that its backup is over, so a further one displaces the oldest.
constexpr std::size_t backups_max = 4;

}  // namespace

Message BackupServer::answer(const BackupRequest& request) {
  const auto found = std::ranges::find(backups_, request.number, &Backup::number);
  if (found == backups_.end()) {
    if (!request.is_over && !is_copying_) begin(request.number);
  } else if (request.is_over) {
    discard(found->state);
    backups_.erase(found);
  } else {
    return found->state;
  }
  return BackupState{};
}

void BackupServer::begin(std::uint64_t number) {
  if (backups_.size() == backups_max) {
    discard(backups_.front().state);
    backups_.pop_front();
  }
  backups_.push_back({number});
  is_copying_ = true;
  const std::filesystem::path copy = partial_in(partials_);
  const auto end = [this, number, copy](Message state) {
    is_copying_ = false;
    std::error_code ignored;
    std::filesystem::remove_all(copy, ignored);
    if (auto* refused = std::get_if<Refused>(&state)) refused->reason.insert(0, "it cannot copy its databases: ");
    const auto asked = std::ranges::find(backups_, number, &Backup::number);
    asked == backups_.end() ? discard(state) : void(asked->state = std::move(state));
  };
  logs_.copy_into(copy, [this, copy, end](const std::optional<std::string>& problem) {
    problem ? end(Refused{*problem}) : storage_.copy_for_backup(copy, end);
  });
}

void BackupServer::discard(const Message& state) {
  if (const auto* made = std::get_if<BackupState>(&state); made != nullptr && made->copy)
    storage_.discard(made->copy->digest);
}

}  // namespace artel
