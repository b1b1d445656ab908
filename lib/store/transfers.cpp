#include "lib/store/transfers.hpp"

#include <fmt/core.h>

#include "lib/io/log.hpp"
#include "lib/io/worker.hpp"
#include "lib/store/arriving_files.hpp"
#include "lib/store/whole_files.hpp"

namespace artel {

namespace fs = std::filesystem;

struct Transfers::Host final : TransferHost {
  Host(Loop& loop, Messenger& messenger, Options options)
      : messenger(messenger),
        store(std::move(options.store)),
        unfinished(std::move(options.unfinished)),
        exchange(*this,
                 {store ? std::optional(messenger.pool().own.role) : std::nullopt, options.stall,
                  std::move(options.on_file_lost), std::move(options.may_volunteer), std::move(options.on_arrived)}),
        timer(loop, [this] { exchange.sweep(); }),
        worker(loop) {
    messenger.set_bulk_handlers({.on_received = std::bind_front(&Host::on_received, this),
                                 .on_closed = std::bind_front(&Exchange::on_closed, &exchange)});
  }

  ~Host() override {
    messenger.set_bulk_handlers({});
    exchange.shut_down();
  }

  void on_received(const Address& from, Role role, std::string_view name, std::string_view bytes) {
    bulk::Envelope envelope;
    try {
      envelope = bulk::decode(bytes);
    } catch (const InputError& error) {
      return warn(fmt::format("dropped a transfer's message from {} {}: {}", to_string(role), from, error.what()));
    }
    exchange.on_received(from, {role, name}, std::move(envelope), bytes.size());
  }

  void send(const Address& to, bulk::Envelope envelope) override { messenger.send_bulk(to, bulk::encode(envelope)); }
  void hang_up(const Address& address) override { messenger.hang_up_bulk(address); }
  std::uint64_t traffic(const Address& address) const override { return messenger.bulk_traffic(address); }
  bool has(const Digest& digest) const override { return store->has(digest); }

  std::unique_ptr<WholeFile> whole_file(const LocalFile& file) override {
    if (file.source) return file.source();
    return file.is_in_store() ? stored_file(*store, file.blob) : users_file(file.path, file.blob);
  }

  std::shared_ptr<PartialFile> partial_file(const LocalFile& file, const FetchTerms& terms) override {
    return file.is_in_store() ? arriving_in(*store, file.blob, terms) : arriving_at(file.path, file.blob, unfinished);
  }

  void submit(Action job, Action then) override { worker.submit(std::move(job), std::move(then)); }
  void set_timer(Duration delay) override { timer.set_after(delay); }
  void warn(const std::string& text) override { rare_warning(text); }

  Messenger& messenger;
  std::optional<Store> store;
  fs::path unfinished;
  RareWarning rare_warning;
  Exchange exchange;
  Timer timer;
  Worker worker;  // Its jobs end before all that is above.
};

Transfers::Transfers(Loop& loop, Messenger& messenger, Options options)
    : host_(std::make_unique<Host>(loop, messenger, std::move(options))) {}

Transfers::~Transfers() = default;

void Transfers::fetch(TransferId id, const Blob& blob, const Address& from, Completion completion, FetchTerms terms) {
  host_->exchange.request(id, {from, Exchange::Direction::in, {blob}, terms}, std::move(completion));
}

void Transfers::upload(TransferId id, const Blob& blob, const Address& to, Completion completion) {
  host_->exchange.request(id, {to, Exchange::Direction::out, {blob}}, std::move(completion));
}

void Transfers::fetch_to_file(TransferId id, const Blob& blob, const Address& from, const fs::path& file,
                              Completion completion) {
  host_->exchange.request(id, {from, Exchange::Direction::in, {blob, file}}, std::move(completion));
}

void Transfers::upload_file(TransferId id, const Blob& blob, const Address& to, const fs::path& file,
                            Completion completion) {
  host_->exchange.request(id, {to, Exchange::Direction::out, {blob, file}}, std::move(completion));
}

void Transfers::upload_directory(TransferId id, const Blob& blob, const Address& to,
                                 const std::shared_ptr<const DirectoryListing>& listing, Completion completion) {
  const LocalFile file{.blob = blob, .source = [listing, blob] { return users_directory(listing, blob); }};
  host_->exchange.request(id, {to, Exchange::Direction::out, file}, std::move(completion));
}

std::uint64_t Transfers::position_of(TransferId id) const { return host_->exchange.position_of(id); }

void Transfers::set_stall(Duration stall) { host_->exchange.set_stall(stall); }

void Transfers::stop(TransferId id) { host_->exchange.stop(id); }

std::vector<std::pair<TransferId, std::uint64_t>> Transfers::progress() const { return host_->exchange.progress(); }

}  // namespace artel
