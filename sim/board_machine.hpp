#pragma once

#include <map>
#include <memory>

#include "board/board.hpp"
#include "sim/machine.hpp"

namespace artel::sim {

/// Hosts the real Board, with a make-believe database.
class BoardMachine : public Machine {
 public:
  explicit BoardMachine(World& world);

  void start();
  /// A power cut takes the spans that no commit has made safe.
  void crash(bool power_cut) override;
  const std::vector<Span>& journals(TaskId task) { return saved_[task].spans; }

  void on_received(Received received) override { handle(std::move(received)); }
  void on_closed(const Address& closed) override { handle(Closed{closed}); }
  void on_file_lost(const Digest& digest) override { handle(FileLost{digest}); }

 private:
  struct Saved {
    std::optional<TaskRecord> record;
    std::vector<Span> spans;
    std::size_t safe_spans = 0;
  };

  void handle(BoardEvent event);
  void commit(const Commit& commit);

  std::unique_ptr<Board> board_;
  std::map<TaskId, Saved> saved_;
};

}  // namespace artel::sim
