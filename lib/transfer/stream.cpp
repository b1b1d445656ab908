#include "lib/transfer/stream.hpp"

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/transfer/errors.hpp"

namespace artel {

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
  setting_.host.submit(
      [self] {
        self->file_->close();
        self->close_files();
      },
      [self, verdict] {
        self->on_files_closed();
        self->setting_.on_end(verdict);
      });
}

void Stream::open_with(bulk::Message message) {
  if (!std::exchange(known_to_peer_, true)) setting_.send(std::move(message));
}

void Stream::on_worker(std::function<void()> job, std::function<void()> then) {
  ++jobs_;
  const std::shared_ptr<Stream> self = shared_from_this();
  const auto error = std::make_shared<std::exception_ptr>();
  setting_.host.submit(
      [self, error, job = std::move(job)] {
        try {
          if (!self->halted_) job();
        } catch (const Error&) {
          self->halted_ = true;
          *error = std::current_exception();
        }
      },
      [self, error, then = std::move(then)] {
        --self->jobs_;
        if (self->ended_) return;
        *error ? self->fail(*error) : then();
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
  if (setting_.file.is_in_store()) setting_.on_file_lost();
}

void Stream::inspect(const std::function<void(const std::string&)>& then) {
  const auto loss = std::make_shared<std::optional<std::string>>();
  on_worker([this, loss] { *loss = file_->verify_slice(); },
            [this, loss, then] { *loss ? then(**loss) : inspect(then); });
}

std::uint64_t Stream::window() const {
  const Windows& windows = setting_.windows;
  const std::uint64_t fair = windows_total_chunks_max / windows.streams;
  const std::uint64_t unheld =
      windows_total_chunks_max - std::min(windows.chunks - held_chunks_, windows_total_chunks_max);
  return std::max<std::uint64_t>(std::min({window_chunks_max, fair, unheld}), 1) * chunk_bytes();
}

void Stream::hold(std::uint64_t bytes) {
  const std::uint64_t chunks = (bytes + chunk_bytes() - 1) / chunk_bytes();
  setting_.windows.chunks += chunks - std::exchange(held_chunks_, chunks);
}

}  // namespace artel
