#pragma once

#include <deque>

#include "board/host/log_server.hpp"
#include "board/host/storage.hpp"

namespace artel {

/// Makes the copies of a board's databases that `artel backup` asks for. They are fetched as any stored file is.
class BackupServer {
 public:
  BackupServer(const std::filesystem::path& folder, Storage& storage, LogServer& logs)
      : partials_(Store(folder).partials()), storage_(storage), logs_(logs) {}

  Message answer(const BackupRequest& request);

 private:
  struct Backup {
    std::uint64_t number = 0;
    Message state = BackupState{};
  };

  void begin(std::uint64_t number);
  void discard(const Message& state);

  std::filesystem::path partials_;
  Storage& storage_;
  LogServer& logs_;
  std::deque<Backup> backups_;  // Oldest first.
  bool is_copying_ = false;
};

}  // namespace artel
