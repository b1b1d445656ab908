#include "sim/world/simulated_transfers.hpp"

#include "lib/transfer/errors.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

/// A larger file has larger chunks, so that it costs the simulator no more.
constexpr std::uint64_t chunks_per_file_max = 64;

std::string bytes_of(bool is_sound) { return is_sound ? "" : "damaged"; }

class SimulatedWholeFile final : public WholeFile {
 public:
  SimulatedWholeFile(Disk& disk, const Blob& blob) : disk_(disk), blob_(blob) {}

  std::uint64_t open() override {
    if (!disk_.files.contains(blob_.digest)) throw BlobMissing("there is no such file");
    was_sound_ = !disk_.damaged.contains(blob_.digest);
    return blob_.size;
  }
  std::optional<std::string> read(std::uint64_t /*offset*/, std::size_t /*count*/) const override {
    return bytes_of(was_sound_ && !disk_.damaged.contains(blob_.digest));
  }
  std::optional<std::string> verify_slice() override { return disk_.read(blob_.digest) ? "" : "it is gone"; }
  bool renew() override { return disk_.files.contains(blob_.digest); }
  void close() override {}

 private:
  Disk& disk_;
  Blob blob_;
  bool was_sound_ = true;  // An open file outlasts its removal.
};

class SimulatedPartialFile final : public PartialFile {
 public:
  SimulatedPartialFile(Disk& disk, const Blob& blob, const FetchTerms& terms) : PartialFile(blob, terms), disk_(disk) {}

  std::optional<std::string> read(std::uint64_t offset, std::size_t /*count*/) const override {
    return bytes_of(offset < first_damaged_.value_or(offset + 1));
  }

 private:
  std::uint64_t open() override {
    if (disk_.full) throw DiskFull("the disk is full");
    return size();
  }
  void write(std::string_view bytes) override {
    open();
    if (bytes != bytes_of(true) && !first_damaged_) first_damaged_ = size();
  }
  bool keep() override { return !first_damaged_ && disk_.write(blob.digest); }
  void close(bool /*is_cut_short*/) override {}

  Disk& disk_;
  std::optional<std::uint64_t> first_damaged_;
};

}  // namespace

SimulatedTransfers::SimulatedTransfers(World& world, Machine& machine)
    : exchange(*this, {.serves_as = machine.role,
                       .stall = world.timing.longest_silence(),
                       .on_file_lost = [&machine](const FileLost& lost) { machine.on_file_lost(lost.digest); },
                       .may_volunteer = std::bind_front(&Machine::allows, &machine),
                       .on_arrived = std::bind_front(&Machine::on_file_arrived, &machine)}),
      world_(world),
      machine_(machine) {}

void SimulatedTransfers::send(const Address& to, bulk::Envelope envelope) {
  world_.bulk.send(machine_, to, std::move(envelope));
}

void SimulatedTransfers::hang_up(const Address& address) { world_.bulk.hang_up(machine_, address); }

std::uint64_t SimulatedTransfers::traffic(const Address& address) const {
  return world_.bulk.traffic(machine_, address);
}

std::uint64_t SimulatedTransfers::chunk_bytes(const Blob& blob) const {
  return std::max(bulk::chunk_bytes, (blob.size / chunks_per_file_max) + 1);
}

bool SimulatedTransfers::has(const Digest& digest) const { return machine_.disk.files.contains(digest); }

std::unique_ptr<WholeFile> SimulatedTransfers::whole_file(const LocalFile& file) {
  return std::make_unique<SimulatedWholeFile>(machine_.disk, file.blob);
}

std::shared_ptr<PartialFile> SimulatedTransfers::partial_file(const LocalFile& file, const FetchTerms& terms) {
  return std::make_shared<SimulatedPartialFile>(machine_.disk, file.blob, terms);
}

void SimulatedTransfers::submit(std::function<void()> job, std::function<void()> then) {
  machine_.after(0s, [job = std::move(job), then = std::move(then)] {
    job();
    then();
  });
}

void SimulatedTransfers::set_timer(Duration delay) {
  machine_.after(delay, [this] { exchange.sweep(); });
}

void SimulatedTransfers::warn(const std::string& text) { world_.trace.note(world_.events.now(), machine_.name, text); }

}  // namespace artel::sim
