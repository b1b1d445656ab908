#include "lib/store/transfers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "lib/base/text.hpp"
#include "lib/io/log.hpp"
#include "lib/net/address.hpp"
#include "lib/store/partial_files.hpp"
#include "lib/store/stream.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Owner = VerifiedReader::Owner;

/// Past either of these, transfers wait their turn. Every peer may always run one, so a frozen peer blocks no other.
constexpr std::size_t running_per_peer_max = 16;
/// With a chunk each, on top of the windows, they fit the queue of one connection, which a relay makes them share.
constexpr std::size_t running_max = 32;
/// A connection that asks for more than this at once is refused. It leaves room for those that are just ending.
constexpr std::size_t served_per_peer_max = 64 * running_per_peer_max;
/// The side that dialled gives up first. What it leaves behind expires after this many times as long.
constexpr int expiry_stalls = 4;
/// A file that is passed on may stand still for this many, which lets those ahead find another source first.
constexpr int passing_stalls = 3;
constexpr Duration sweep_interval_max = 250ms;
/// Fewer bytes than this are no sign of life: a frozen process's kernel still acknowledges our requests.
constexpr std::uint64_t progress_bytes_min = 4096;
constexpr const char* stopped = "stopped";

}  // namespace

/// Keeps the streams of each connection: starts them in turn, hands them their messages, and ends them if it fails.
class Transfers::Exchange {
 public:
  enum class Direction : std::uint8_t { in, out };

  struct Order {
    Address peer;
    Direction direction;
    Blob blob;
    std::optional<fs::path> file;  // Otherwise the store.
    FetchTerms terms;              // Ours, or those of whoever fetches from us.
    std::uint64_t offset = 0;
  };

  Exchange(Loop& loop, Messenger& messenger, Options options)
      : messenger_(messenger),
        options_(std::move(options)),
        sweep_interval_(std::min(options_.stall / 4, sweep_interval_max)),
        sweep_(loop, [this] { sweep(); }),
        worker_(loop),
        partials_(worker_, options_.stall * expiry_stalls) {
    messenger_.set_bulk_handlers({.on_received = std::bind_front(&Exchange::on_received, this),
                                  .on_closed = std::bind_front(&Exchange::on_closed, this)});
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  ~Exchange() {
    messenger_.set_bulk_handlers({});
    for (const auto& [address, peer] : peers_) end_all(peer, "shutting down");
  }

  void request(TransferId id, const Order& order, Completion completion) {
    ARTEL_ASSERT(!requests_.contains(id));
    const auto report = [this, id, completion = std::move(completion)](const auto& verdict) {
      requests_.erase(id);
      completion(verdict.outcome, verdict.problem);
    };
    requests_[id] = {add(order, ++last_number_, report), order.peer, order.direction};
    peers_.at(order.peer).whole_traffic = messenger_.bulk_traffic(order.peer);
  }

  void stop(TransferId id) {
    const auto found = requests_.find(id);
    if (found != requests_.end()) found->second.stream->conclude({TransferOutcome::interrupted, stopped});
  }

  std::vector<std::pair<TransferId, std::uint64_t>> progress() const {
    std::vector<std::pair<TransferId, std::uint64_t>> progress;
    progress.reserve(requests_.size());
    for (const auto& [id, request] : requests_)
      progress.emplace_back(id, request.stream->bytes_moved() + bytes_of_next_chunk(request));
    return progress;
  }

 private:
  using Report = std::function<void(const bulk::Verdict&)>;

  struct Peer {
    std::unordered_map<std::uint64_t, std::shared_ptr<Stream>> streams;
    std::deque<std::shared_ptr<Stream>> waiting;
    std::vector<std::shared_ptr<Stream>> running;
    std::uint64_t traffic = 0;
    std::uint64_t whole_traffic = 0;  // About how much of it has come as whole messages.
    Duration silence{};               // Counted in sweeps, so that our own pause is not held against it.
  };

  struct Request {
    std::shared_ptr<Stream> stream;
    Address peer;
    Direction direction{};
  };

  /// On a slow link, a chunk takes seconds to come. The fetches from one peer are taken to share what has come of it.
  std::uint64_t bytes_of_next_chunk(const Request& request) const {
    if (request.direction == Direction::out || !request.stream->is_running()) return 0;
    const Peer& peer = peers_.at(request.peer);
    const std::uint64_t traffic = messenger_.bulk_traffic(request.peer);
    if (traffic < peer.whole_traffic + progress_bytes_min) return 0;
    return std::min(traffic - peer.whole_traffic, bulk::chunk_bytes) / std::max<std::size_t>(peer.running.size(), 1);
  }

  /// `report` is empty for a transfer that we serve.
  std::shared_ptr<Stream> add(const Order& order, std::uint64_t number, const Report& report) {
    ARTEL_ASSERT(order.file || options_.store);
    Stream::Setting setting{.worker = worker_,
                            .windows = windows_,
                            .blob = order.blob,
                            .path = order.file ? *order.file : options_.store->path_of(order.blob.digest),
                            .owner = order.file ? Owner::user : Owner::store,
                            .ours = report != nullptr,
                            .send = std::bind_front(&Exchange::send, this, order.peer, number),
                            .on_end = std::bind_front(&Exchange::on_end, this, order, number, report),
                            .on_file_lost = [this, digest = order.blob.digest] {
                              if (options_.on_file_lost) options_.on_file_lost({digest});
                            }};
    std::shared_ptr<Stream> stream = make_stream(order, std::move(setting));

    Peer& peer = peers_[order.peer];
    peer.streams[number] = stream;
    if (!report && order.blob.size <= bulk::chunk_bytes) {
      run(peer, stream);  // Its bytes may be here already, so making it wait would save nothing.
    } else {
      peer.waiting.push_back(stream);
      run_waiting(peer);
    }
    if (!sweep_.is_set()) sweep_.set_after(sweep_interval_);
    return stream;
  }

  std::shared_ptr<Stream> make_stream(const Order& order, Stream::Setting setting) {
    const bulk::Get get{order.blob, order.offset, order.terms.place};
    if (order.direction == Direction::out) {
      std::shared_ptr<PartialFile> partial = partials_.ahead_of(get.blob, get.place);
      // A partial file may have been left behind by a fetch of what has since been made here.
      if (partial && options_.store->has(get.blob.digest)) partial.reset();
      return partial ? make_passer(std::move(setting), get, std::move(partial), options_.stall * passing_stalls)
                     : make_sender(std::move(setting), get.offset);
    }
    PartialFile::Setting partial{.blob = order.blob,
                                 .folder = order.file ? order.file->parent_path() : options_.store->partials(),
                                 .destination = setting.path,
                                 .is_for_store = !order.file};
    if (order.terms.with_spare) partial.spare = options_.store->spare_of(order.blob);
    return make_receiver(std::move(setting), partials_.take_up(std::move(partial), get.place));
  }

  static void run(Peer& peer, const std::shared_ptr<Stream>& stream) {
    stream->start();
    if (stream->is_running()) peer.running.push_back(stream);
  }

  void run_waiting(Peer& peer) const {
    std::erase_if(peer.running, [](const auto& stream) { return !stream->is_running(); });
    while (!peer.waiting.empty() &&
           (peer.running.empty() || (peer.running.size() < running_per_peer_max && windows_.streams < running_max))) {
      run(peer, peer.waiting.front());
      peer.waiting.pop_front();
    }
  }

  void on_end(const Order& order, std::uint64_t number, const Report& report, const bulk::Verdict& verdict) {
    const Address& address = order.peer;
    Peer& peer = peers_.at(address);
    peer.streams.erase(number);
    run_waiting(peer);
    // A window of bytes may still be under way, and would fill a slow link for seconds.
    const bool has_leftovers = report && verdict.problem == stopped && order.blob.size > bulk::chunk_bytes;
    if (peer.streams.empty() && has_leftovers) messenger_.hang_up_bulk(address);
    if (peer.streams.empty()) peers_.erase(address);
    if (report) return report(verdict);
    if (verdict.outcome == TransferOutcome::done && order.direction == Direction::in && options_.on_arrived)
      options_.on_arrived(order.blob);
    if (verdict.outcome == TransferOutcome::disk_full) warn_("a transfer failed: " + verdict.problem);
  }

  void send(const Address& to, std::uint64_t number, bulk::Message message) {
    messenger_.send_bulk(to, bulk::encode({number, std::move(message)}));
  }

  void on_received(const Address& from, Role role, std::string_view name, std::string_view bytes) {
    bulk::Envelope envelope;
    try {
      envelope = bulk::decode(bytes);
    } catch (const InputError& error) {
      return warn_(fmt::format("dropped a transfer's message from {} {}: {}", to_string(role), from, error.what()));
    }

    if (const auto peer = peers_.find(from); peer != peers_.end()) {
      peer->second.silence = {};
      peer->second.whole_traffic += bytes.size();
      const auto stream = peer->second.streams.find(envelope.transfer);
      if (stream != peer->second.streams.end()) return stream->second->handle(std::move(envelope.message));
    }
    if (const auto* get = std::get_if<bulk::Get>(&envelope.message)) {
      serve({from, Direction::out, get->blob, {}, {.place = get->place}, get->offset}, envelope.transfer, role, name);
    } else if (const auto* offer = std::get_if<bulk::Offer>(&envelope.message)) {
      serve({from, Direction::in, offer->blob}, envelope.transfer, role, name);
    }
  }

  void serve(const Order& order, std::uint64_t number, Role asker, std::string_view name) {
    if (const std::optional<std::string> reason = reason_to_refuse(order, asker, name)) {
      send(order.peer, number, bulk::Verdict{TransferOutcome::interrupted, *reason});
    } else {
      add(order, number, {});
    }
  }

  std::optional<std::string> reason_to_refuse(const Order& order, Role asker, std::string_view name) const {
    if (!options_.store || !is_inbound(order.peer)) return "no files are served here";
    if (order.offset % bulk::chunk_bytes != 0 || order.offset >= std::max<std::uint64_t>(order.blob.size, 1))
      return "no chunk starts there";
    if (asker == Role::volunteer) {
      const bool is_allowed = options_.may_volunteer &&
                              options_.may_volunteer(std::string(name), order.blob, order.direction == Direction::in);
      if (!is_allowed) return std::string(volunteer_refusal);
    } else if (messenger_.pool().own.role != Role::board) {
      if (order.direction == Direction::in) return "only a board accepts uploads";
      if (asker != Role::agent) return "an agent serves only agents";
    }
    const auto peer = peers_.find(order.peer);
    if (peer != peers_.end() && peer->second.streams.size() >= served_per_peer_max) return "too many transfers at once";
    return std::nullopt;
  }

  void on_closed(const Address& address) {
    const auto peer = peers_.find(address);
    if (peer != peers_.end()) end_all(peer->second, fmt::format("the connection to {} failed", address));
  }

  static void end_all(const Peer& peer, const std::string& problem) {
    for (const auto& [number, stream] : peer.streams) stream->end({TransferOutcome::interrupted, problem});
  }

  void sweep() {
    partials_.sweep(sweep_interval_);
    for (auto& [address, peer] : peers_) {
      const bool busy = std::ranges::any_of(peer.running, &Stream::is_busy);
      if (busy) send(address, 0, bulk::Pulse{});
      const std::uint64_t traffic = messenger_.bulk_traffic(address) / progress_bytes_min;
      const bool moved = std::exchange(peer.traffic, traffic) != traffic;
      peer.silence = busy || moved ? Duration() : peer.silence + sweep_interval_;
      if (peer.silence > options_.stall * (is_inbound(address) ? expiry_stalls : 1)) give_up(address, peer);
    }
    if (!peers_.empty() || !partials_.is_empty()) sweep_.set_after(sweep_interval_);
  }

  void give_up(const Address& address, Peer& peer) {
    const bulk::Verdict verdict{TransferOutcome::interrupted,
                                fmt::format("no bytes moved for {}", format_duration(std::exchange(peer.silence, {})))};
    for (const auto& [number, stream] : peer.streams) stream->conclude(verdict);
    messenger_.hang_up_bulk(address);
  }

  Messenger& messenger_;
  Options options_;
  Duration sweep_interval_;
  Timer sweep_;
  Windows windows_;
  std::unordered_map<Address, Peer> peers_;
  std::unordered_map<TransferId, Request> requests_;
  std::uint64_t last_number_ = 0;
  RareWarning warn_;
  Worker worker_;  // Its jobs end before all that is above.
  PartialFiles partials_;
};

Transfers::Transfers(Loop& loop, Messenger& messenger, Options options)
    : exchange_(std::make_unique<Exchange>(loop, messenger, std::move(options))) {}

Transfers::~Transfers() = default;

void Transfers::fetch(TransferId id, const Blob& blob, const Address& from, Completion completion, FetchTerms terms) {
  exchange_->request(id, {from, Exchange::Direction::in, blob, {}, terms}, std::move(completion));
}

void Transfers::upload(TransferId id, const Blob& blob, const Address& to, Completion completion) {
  exchange_->request(id, {to, Exchange::Direction::out, blob}, std::move(completion));
}

void Transfers::fetch_to_file(TransferId id, const Blob& blob, const Address& from, const fs::path& file,
                              Completion completion) {
  exchange_->request(id, {from, Exchange::Direction::in, blob, file}, std::move(completion));
}

void Transfers::upload_file(TransferId id, const Blob& blob, const Address& to, const fs::path& file,
                            Completion completion) {
  exchange_->request(id, {to, Exchange::Direction::out, blob, file}, std::move(completion));
}

void Transfers::stop(TransferId id) { exchange_->stop(id); }

std::vector<std::pair<TransferId, std::uint64_t>> Transfers::progress() const { return exchange_->progress(); }

}  // namespace artel
