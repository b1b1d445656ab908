#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/wire/transfer.hpp"
#include "sim/world/machine.hpp"

namespace artel::sim {

struct TransferHandle {
  std::function<void()> stop = [] {};
  /// None once it has ended.
  std::function<std::optional<std::uint64_t>()> bytes_moved = [] { return std::nullopt; };
};

/// Fetches that have a place in the relay chain, as lib/store carries them out: the file moves in slices, each of which
/// can be passed on once it has arrived, and what arrived before an interruption is kept for a while.
class RelayTransfers {
 public:
  explicit RelayTransfers(World& world) : world_(world) {}

  struct Order {
    Machine& fetcher;
    Address from;
    Blob blob;
    std::uint64_t place = 0;
    std::function<void(TransferOutcome)> done;
  };

  /// `done` is not called once it has been stopped.
  TransferHandle fetch(Order order);

 private:
  struct PartialFile;
  struct Pass;
  using PassPointer = std::shared_ptr<Pass>;

  std::shared_ptr<PartialFile> take_up(const Order& order);
  std::shared_ptr<PartialFile> partial_ahead(const Machine& source, const Order& order) const;
  void step(const PassPointer& pass);
  void wait_for_slice(const PassPointer& pass);
  void on_slice(const PassPointer& pass, std::uint64_t until);
  void end(Pass& pass, TransferOutcome outcome);
  void let_go(Pass& pass);
  void drop(const Machine& machine, const std::shared_ptr<PartialFile>& partial);

  World& world_;
  std::map<std::string, std::vector<std::shared_ptr<PartialFile>>> partials_;  // By machine.
};

}  // namespace artel::sim
