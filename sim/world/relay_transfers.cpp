#include "sim/world/relay_transfers.hpp"

#include <algorithm>

#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

/// Each agent in a chain adds the time of one slice. A real one adds that of a chunk, which is less.
constexpr std::uint64_t slices_per_file = 64;
constexpr Duration passing_patience = 3 * stall_timeout;
constexpr Duration partial_expiry = 4 * stall_timeout;

}  // namespace

struct RelayTransfers::PartialFile {
  Digest digest;
  std::uint64_t life = 0;  // Its machine's.
  std::uint64_t place = 0;
  std::uint64_t size = 0;
  Duration grown{};
  bool has_writer = false;
  bool is_dropped = false;
  std::vector<std::function<void()>> watchers;  // Each is called once.

  void wake_watchers() {
    for (const auto& wake : std::exchange(watchers, {})) wake();
  }
};

struct RelayTransfers::Pass {
  Order order;
  std::shared_ptr<PartialFile> partial;
  Machine* source = nullptr;
  std::uint64_t source_life = 0;
  std::shared_ptr<PartialFile> followed;  // The source's, if it had no whole file.
  FlowId flow{};
  bool is_waiting = false;
  bool has_ended = false;
};

TransferHandle RelayTransfers::fetch(Order order) {
  std::shared_ptr<PartialFile> partial = take_up(order);
  const auto pass = std::make_shared<Pass>(Pass{std::move(order), std::move(partial)});
  pass->order.fetcher.after(2 * world_.network.faults.latency, [this, pass] {
    pass->source = world_.network.find(pass->order.from);
    if (pass->source == nullptr) return end(*pass, TransferOutcome::interrupted);
    pass->source_life = pass->source->life();
    pass->followed = partial_ahead(*pass->source, pass->order);
    step(pass);
  });
  return {[this, pass] { let_go(*pass); },
          [pass, start = pass->partial->size] {
            return pass->has_ended ? std::nullopt : std::optional(pass->partial->size - start);
          }};
}

std::shared_ptr<RelayTransfers::PartialFile> RelayTransfers::take_up(const Order& order) {
  const Duration now = world_.events.now();
  std::vector<std::shared_ptr<PartialFile>>& partials = partials_[order.fetcher.name];
  std::erase_if(partials, [&](const auto& partial) {
    return partial->life != order.fetcher.life() || (!partial->has_writer && now - partial->grown >= partial_expiry);
  });
  const auto left = std::ranges::find_if(
      partials, [&](const auto& partial) { return !partial->has_writer && partial->digest == order.blob.digest; });
  const PartialFile fresh{.digest = order.blob.digest, .life = order.fetcher.life(), .grown = now};
  std::shared_ptr<PartialFile> partial =
      left != partials.end() ? *left : partials.emplace_back(std::make_shared<PartialFile>(fresh));
  partial->has_writer = true;
  partial->place = order.place;
  partial->wake_watchers();
  return partial;
}

std::shared_ptr<RelayTransfers::PartialFile> RelayTransfers::partial_ahead(const Machine& source,
                                                                           const Order& order) const {
  const auto partials = partials_.find(source.name);
  if (partials == partials_.end() || source.disk.files.contains(order.blob.digest)) return nullptr;
  const auto found = std::ranges::find_if(partials->second, [&](const auto& partial) {
    return partial->digest == order.blob.digest && partial->life == source.life() && partial->place < order.place;
  });
  return found == partials->second.end() ? nullptr : *found;
}

void RelayTransfers::step(const PassPointer& pass) {
  if (pass->has_ended) return;
  const auto& [fetcher, from, blob, place, done] = pass->order;
  Machine& source = *pass->source;
  if (source.life() != pass->source_life) return end(*pass, TransferOutcome::interrupted);
  const double loss = world_.network.faults.loss / slices_per_file;
  if (!world_.network.is_in_touch(fetcher, source) || world_.random.chance(loss)) {
    return fetcher.after(stall_timeout, [this, pass] { end(*pass, TransferOutcome::interrupted); });
  }

  const PartialFile* const followed = pass->followed.get();
  const std::uint64_t start = pass->partial->size;
  const std::uint64_t until = std::min(start + (blob.size / slices_per_file) + 1, blob.size);
  if (followed == nullptr && !source.disk.files.contains(blob.digest))
    return end(*pass, world_.network.complete(source, fetcher, blob.digest));
  if (followed != nullptr && followed->size < blob.size) {
    const bool is_stuck = world_.events.now() - followed->grown >= passing_patience;
    if (followed->is_dropped || is_stuck || followed->place >= place) return end(*pass, TransferOutcome::interrupted);
    if (followed->size < until) return wait_for_slice(pass);
  }
  pass->flow = world_.links.open(source, fetcher, until - start, [this, pass, until] {
    Machine& machine = pass->order.fetcher;
    if (machine.life() == pass->partial->life) machine.after(0s, [this, pass, until] { on_slice(pass, until); });
  });
}

/// It also looks now and then whether the source is still there.
void RelayTransfers::wait_for_slice(const PassPointer& pass) {
  pass->is_waiting = true;
  const auto look = [this, pass, start = pass->partial->size] {
    if (pass->partial->size == start && std::exchange(pass->is_waiting, false)) step(pass);
  };
  pass->followed->watchers.emplace_back([weak = std::weak_ptr(pass), this] {
    const PassPointer woken = weak.lock();
    if (!woken || woken->order.fetcher.life() != woken->partial->life || !std::exchange(woken->is_waiting, false))
      return;
    woken->order.fetcher.after(world_.network.faults.latency, [this, woken] { step(woken); });
  });
  pass->order.fetcher.after(stall_timeout / 4, look);
}

void RelayTransfers::on_slice(const PassPointer& pass, std::uint64_t until) {
  if (pass->has_ended) return;
  const Order& order = pass->order;
  if (pass->source->life() != pass->source_life) return end(*pass, TransferOutcome::interrupted);
  const std::shared_ptr<PartialFile> partial = pass->partial;
  partial->size = until;
  partial->grown = world_.events.now();
  if (until < order.blob.size && !order.fetcher.disk.full) {
    partial->wake_watchers();
    return step(pass);
  }

  drop(order.fetcher, partial);
  if (order.fetcher.disk.full) return end(*pass, TransferOutcome::disk_full);
  // What was passed on is sound if the source kept it.
  const bool is_unsound = pass->followed && !pass->source->disk.files.contains(order.blob.digest);
  end(*pass, is_unsound ? TransferOutcome::interrupted
                        : world_.network.complete(*pass->source, order.fetcher, order.blob.digest));
}

void RelayTransfers::end(Pass& pass, TransferOutcome outcome) {
  if (pass.has_ended) return;
  let_go(pass);
  pass.order.done(outcome);
}

void RelayTransfers::let_go(Pass& pass) {
  if (std::exchange(pass.has_ended, true)) return;
  pass.partial->has_writer = false;
  world_.links.close(pass.flow);
}

void RelayTransfers::drop(const Machine& machine, const std::shared_ptr<PartialFile>& partial) {
  partial->is_dropped = true;
  std::erase(partials_[machine.name], partial);
  partial->wake_watchers();
}

}  // namespace artel::sim
