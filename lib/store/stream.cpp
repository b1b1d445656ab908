#include "lib/store/stream.hpp"

#include <algorithm>

#include "lib/base/text.hpp"

namespace artel {
namespace {

/// About ten milliseconds of hashing.
constexpr int pieces_per_slice = 64;

}  // namespace

struct Stream::Inspection {
  std::function<void(const std::string&)> then;
  std::optional<VerifiedReader> reader;
  std::string loss;
  bool finished = false;
};

void Stream::start() {
  if (ended_) return;
  started_ = true;
  ++setting_.windows.streams;
  prepare();
}

void Stream::handle(bulk::Message message) {
  if (ended_) return;
  if (const auto* verdict = std::get_if<bulk::Verdict>(&message)) {
    const bool credible =
        verdict->outcome == TransferOutcome::done ? can_be_told_done() : verdict->outcome <= TransferOutcome::disk_full;
    end({credible ? verdict->outcome : TransferOutcome::interrupted, printable(verdict->problem)});
  } else if (!accept(message)) {
    conclude({TransferOutcome::interrupted, "a message was lost or came out of turn"});
  }
}

void Stream::conclude(const bulk::Verdict& verdict) {
  if (known_to_peer_ && !ended_) setting_.send(verdict);
  end(verdict);
}

void Stream::end(const bulk::Verdict& verdict) {
  if (std::exchange(ended_, true)) return;
  halted_ = true;
  hold(0);
  if (started_) --setting_.windows.streams;
  const std::shared_ptr<Stream> self = shared_from_this();
  setting_.worker.submit([self] { self->close_files(); },
                         [self, verdict] {
                           self->on_files_closed();
                           self->setting_.on_end(verdict);
                         });
}

std::uint64_t Stream::chunk_size_at(std::uint64_t offset) const {
  return std::min(bulk::chunk_bytes, setting_.blob.size - offset);
}

void Stream::open_with(bulk::Message message) {
  if (!std::exchange(known_to_peer_, true)) setting_.send(std::move(message));
}

void Stream::on_worker(Action job, Action then) {
  ++jobs_;
  const std::shared_ptr<Stream> self = shared_from_this();
  setting_.worker.compute(
      [self, job = std::move(job)]() -> std::exception_ptr {
        try {
          if (!self->halted_) job();
          return nullptr;
        } catch (const Error&) {
          self->halted_ = true;
          return std::current_exception();
        }
      },
      [self, then = std::move(then)](const std::exception_ptr& error) {
        --self->jobs_;
        if (self->ended_) return;
        if (error) return self->fail(error);
        then();
      });
}

void Stream::fail(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DiskFull& full) {
    conclude({TransferOutcome::disk_full, full.what()});
  } catch (const BlobMissing& missing) {
    conclude_lost(missing.what());
  } catch (const Error& other) {
    conclude({TransferOutcome::interrupted, other.what()});
  }
}

void Stream::conclude_lost(const std::string& loss) {
  conclude({TransferOutcome::missing, loss});
  if (setting_.owner == VerifiedReader::Owner::store) setting_.on_file_lost();
}

void Stream::inspect(const std::function<void(const std::string&)>& then) {
  inspect_slice(std::make_shared<Inspection>(Inspection{.then = then}));
}

void Stream::inspect_slice(const std::shared_ptr<Inspection>& inspection) {
  const auto hash_slice = [this, inspection] {
    std::optional<VerifiedReader>& reader = inspection->reader;
    try {
      if (!reader) reader.emplace(setting_.path, setting_.blob.digest, setting_.owner);
      for (int piece = 0; piece < pieces_per_slice && !reader->is_verified(); ++piece) reader->next();
      inspection->finished = reader->is_verified();
    } catch (const BlobMissing& missing) {
      inspection->loss = missing.what();
      inspection->finished = true;
    }
    if (inspection->finished) reader.reset();
  };
  on_worker(hash_slice, [this, inspection] {
    if (inspection->finished) return inspection->then(inspection->loss);
    inspect_slice(inspection);
  });
}

std::uint64_t Stream::window() const {
  const Windows& windows = setting_.windows;
  const std::uint64_t fair = windows_total_bytes_max / windows.streams;
  const std::uint64_t unheld = windows_total_bytes_max - std::min(windows.bytes - held_, windows_total_bytes_max);
  return std::max<std::uint64_t>(std::min({window_bytes_max, fair, unheld}) / bulk::chunk_bytes, 1) * bulk::chunk_bytes;
}

void Stream::hold(std::uint64_t bytes) {
  setting_.windows.bytes = setting_.windows.bytes - held_ + bytes;
  held_ = bytes;
}

}  // namespace artel
