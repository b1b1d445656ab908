#pragma once

#include "lib/transfer/exchange.hpp"

namespace artel::sim {

class Machine;
struct World;

/// Hosts the real Exchange for one life of a machine. A file's bytes say only whether they are sound.
class SimulatedTransfers final : TransferHost {
 public:
  SimulatedTransfers(World& world, Machine& machine);

  Exchange exchange;

 private:
  void send(const Address& to, bulk::Envelope envelope) override;
  void hang_up(const Address& address) override;
  std::uint64_t traffic(const Address& address) const override;
  std::uint64_t chunk_bytes(const Blob& blob) const override;
  bool has(const Digest& digest) const override;
  std::unique_ptr<WholeFile> whole_file(const LocalFile& file) override;
  std::shared_ptr<PartialFile> partial_file(const LocalFile& file, const FetchTerms& terms) override;
  void submit(std::function<void()> job, std::function<void()> then) override;
  void set_timer(Duration delay) override;
  void warn(const std::string& text) override;

  World& world_;
  Machine& machine_;
};

}  // namespace artel::sim
