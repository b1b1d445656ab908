#include "agent/host/store_io.hpp"

#include <fmt/core.h>

#include "agent/host/probe/machine.hpp"
#include "lib/io/log.hpp"
#include "lib/store/digest.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// A store that takes no write is as good as full. Its agent would otherwise fetch the same file for ever.
TransferOutcome outcome_of_failure(const Store& store) {
  return has_room(store.partials()) ? TransferOutcome::interrupted : TransferOutcome::disk_full;
}

TransferOutcome store_inline_file(const Store& store, const InlineFile& inline_file) {
  if (digest_of(inline_file.bytes) != inline_file.digest) return TransferOutcome::interrupted;
  try {
    store.put(inline_file.bytes);
    return TransferOutcome::done;
  } catch (const DiskFull&) {
    return TransferOutcome::disk_full;
  } catch (const Error& error) {
    log(LogLevel::warning, error.what());
    return outcome_of_failure(store);
  }
}

GraphLoaded read_graph(const Store& store, const LoadGraph& load) {
  if (load.blob.size > task_bytes_max) return {.seat = load.seat, .problem = "the task is too large to load; split it"};
  try {
    return {.seat = load.seat, .graph = std::make_shared<const Graph>(decode_task(store.read(load.blob.digest)))};
  } catch (const Error& error) {
    return {.seat = load.seat, .problem = error.what()};
  }
}

void remove_from(const Store& store, const std::vector<Digest>& expendable) {
  try {
    for (const Digest& digest : expendable) store.remove(digest);
  } catch (const Error& error) {
    log(LogLevel::warning, error.what());
  }
}

void remove_unfinished_from(const Store& store) try { store.remove_unfinished({}); } catch (const Error& error) {
  log(LogLevel::warning, error.what());
}

}  // namespace

StoreIo::StoreIo(Loop& loop, Messenger& messenger, const Store& store, Timing timing,
                 std::function<void(AgentEvent)> deliver, Transfers::Permission may_volunteer)
    : messenger_(messenger),
      store_(store),
      deliver_(std::move(deliver)),
      transfers_(loop, messenger,
                 {.store = store,
                  .stall = timing.longest_silence(),
                  .on_file_lost = deliver_,
                  .may_volunteer = std::move(may_volunteer),
                  .on_arrived = [this](const Blob& blob) { deliver_(FileArrived{blob}); }}),
      heartbeat_(timing.heartbeat),
      progress_(loop, [this] { report_progress(); }),
      writer_(loop),
      decoder_(loop) {}

void StoreIo::carry_out(const Fetch& fetch) {
  transfers_.fetch(fetch.transfer, fetch.blob, fetch.from, answer_to(fetch.transfer, fetch.from, true), fetch.terms);
}

void StoreIo::carry_out(const Upload& upload) {
  transfers_.upload(upload.transfer, upload.blob, upload.to, answer_to(upload.transfer, upload.to, false));
}

void StoreIo::carry_out(StoreInline store_inline) {
  writer_.compute(
      [this, store_inline = std::move(store_inline)] {
        return Transferred{store_inline.transfer, store_inline_file(store_, store_inline.inline_file)};
      },
      deliver_);
}

void StoreIo::carry_out(const LoadGraph& load) {
  try {
    messenger_.signer_of(load.seal, load.task, load.blob.digest);
  } catch (const InputError& error) {
    return decoder_.submit([] {}, std::bind_front(deliver_, GraphLoaded{.seat = load.seat, .problem = error.what()}));
  }
  const auto on_fetched = [this, load](TransferOutcome outcome, const std::string& problem) {
    if (outcome == TransferOutcome::done)
      return decoder_.compute([this, load] { return read_graph(store_, load); }, deliver_);
    deliver_(GraphLoaded{.seat = load.seat, .problem = problem, .disk_full = outcome == TransferOutcome::disk_full});
  };
  transfers_.fetch(TransferId{graph_transfer_--}, load.blob, load.from, on_fetched);
}

void StoreIo::carry_out(MakeRoom make_room) {
  const auto remove_and_look = [this, digests = std::move(make_room.expendable)] {
    remove_from(store_, digests);
    if (!has_room(store_.partials())) remove_unfinished_from(store_);
    return RoomMade{.enough = has_room(store_.partials())};
  };
  writer_.compute(remove_and_look, deliver_);
}

void StoreIo::carry_out(Discard discard) {
  decoder_.submit([this, digests = std::move(discard.digests)] { remove_from(store_, digests); });
}

void StoreIo::set_timing(Timing timing) {
  heartbeat_ = timing.heartbeat;
  transfers_.set_stall(timing.longest_silence());
}

void StoreIo::remove_unfinished() {
  decoder_.submit([this] { remove_unfinished_from(store_); });
}

void StoreIo::report_progress() {
  TransferProgress progress{transfers_.progress()};
  if (progress.transfers.empty()) return;
  progress_.set_after(heartbeat_);
  deliver_(std::move(progress));
}

Transfers::Completion StoreIo::answer_to(TransferId transfer, const Address& peer, bool is_fetch) {
  if (!progress_.is_set()) progress_.set_after(heartbeat_);
  return [this, transfer, peer, is_fetch](TransferOutcome outcome, const std::string& problem) {
    if (outcome != TransferOutcome::done)
      log(LogLevel::debug, fmt::format("a transfer with {} failed: {}", peer, problem));
    if (!is_fetch || outcome != TransferOutcome::interrupted) return deliver_(Transferred{transfer, outcome});
    writer_.compute([this, transfer] { return Transferred{transfer, outcome_of_failure(store_)}; }, deliver_);
  };
}

}  // namespace artel
