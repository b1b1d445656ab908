#include "lib/transfer/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/wire/inbound.hpp"

namespace artel {
namespace {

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

Exchange::Exchange(TransferHost& host, Options options)
    : host_(host), options_(std::move(options)), partials_(host, {}) {
  set_stall(options_.stall);
}

void Exchange::set_stall(Duration stall) {
  options_.stall = stall;
  sweep_interval_ = std::min(stall / 4, sweep_interval_max);
  partials_.set_expiry(stall * expiry_stalls);
}

void Exchange::shut_down() {
  for (const auto& [address, peer] : peers_) end_all(peer, "shutting down");
  partials_.discard_all();
}

void Exchange::request(TransferId id, const Order& order, Completion completion) {
  ARTEL_ASSERT(!requests_.contains(id));
  const auto report = [this, id, completion = std::move(completion)](const auto& verdict) {
    requests_.erase(id);
    completion(verdict.outcome, verdict.problem);
  };
  requests_[id] = {add(order, ++last_number_, report), order};
  peers_.at(order.peer).whole_traffic = host_.traffic(order.peer);
}

void Exchange::stop(TransferId id) {
  const auto found = requests_.find(id);
  if (found != requests_.end()) found->second.stream->conclude({TransferOutcome::interrupted, stopped});
}

std::vector<std::pair<TransferId, std::uint64_t>> Exchange::progress() const {
  std::vector<std::pair<TransferId, std::uint64_t>> progress;
  progress.reserve(requests_.size());
  for (const auto& [id, request] : requests_)
    progress.emplace_back(id, request.stream->bytes_moved() + bytes_of_next_chunk(request));
  return progress;
}

std::uint64_t Exchange::position_of(TransferId id) const {
  const auto found = requests_.find(id);
  return found == requests_.end() ? 0 : found->second.stream->position();
}

/// On a slow link, a chunk takes seconds to come. The fetches from one peer are taken to share what has come of it.
std::uint64_t Exchange::bytes_of_next_chunk(const Request& request) const {
  if (request.order.direction == Direction::out || !request.stream->is_running()) return 0;
  const Peer& peer = peers_.at(request.order.peer);
  const std::uint64_t traffic = host_.traffic(request.order.peer);
  if (traffic < peer.whole_traffic + progress_bytes_min) return 0;
  return std::min(traffic - peer.whole_traffic, host_.chunk_bytes(request.order.file.blob)) /
         std::max<std::size_t>(peer.running.size(), 1);
}

std::shared_ptr<Stream> Exchange::add(const Order& order, std::uint64_t number, const Report& report) {
  ARTEL_ASSERT(!order.file.is_in_store() || options_.serves_as);
  Stream::Setting setting{.host = host_,
                          .windows = windows_,
                          .file = order.file,
                          .ours = report != nullptr,
                          .send = std::bind_front(&Exchange::send, this, order.peer, number),
                          .on_end = std::bind_front(&Exchange::on_end, this, order, number, report),
                          .on_file_lost = [this, digest = order.file.blob.digest] {
                            if (options_.on_file_lost) options_.on_file_lost({digest});
                          }};
  std::shared_ptr<Stream> stream = make_stream(order, std::move(setting));

  Peer& peer = peers_[order.peer];
  peer.streams[number] = stream;
  if (!report && is_small(order)) {
    run(peer, stream);  // Its bytes may be here already, so making it wait would save nothing.
  } else {
    peer.waiting.push_back(stream);
    run_waiting(peer);
  }
  if (!std::exchange(is_sweep_due_, true)) host_.set_timer(sweep_interval_);
  return stream;
}

std::shared_ptr<Stream> Exchange::make_stream(const Order& order, Stream::Setting setting) {
  const bulk::Get get{order.file.blob, order.offset, order.terms.place};
  if (order.direction == Direction::out) {
    std::shared_ptr<PartialFile> partial = partials_.ahead_of(get.blob, get.place);
    // A partial file may have been left behind by a fetch of what has since been made here.
    if (partial && host_.has(get.blob.digest)) partial.reset();
    return partial ? make_passer(std::move(setting), get, std::move(partial), options_.stall * passing_stalls)
                   : make_sender(std::move(setting), get.offset);
  }
  return make_receiver(std::move(setting), partials_.take_up(order.file, order.terms));
}

void Exchange::run(Peer& peer, const std::shared_ptr<Stream>& stream) {
  stream->start();
  if (stream->is_running()) peer.running.push_back(stream);
}

void Exchange::run_waiting(Peer& peer) const {
  std::erase_if(peer.running, [](const auto& stream) { return !stream->is_running(); });
  while (!peer.waiting.empty() &&
         (peer.running.empty() || (peer.running.size() < running_per_peer_max && windows_.streams < running_max))) {
    run(peer, peer.waiting.front());
    peer.waiting.pop_front();
  }
}

void Exchange::on_end(const Order& order, std::uint64_t number, const Report& report, const bulk::Verdict& verdict) {
  const Address& address = order.peer;
  Peer& peer = peers_.at(address);
  peer.streams.erase(number);
  run_waiting(peer);
  // A window of bytes may still be under way, and would fill a slow link for seconds.
  const bool has_leftovers = report && verdict.problem == stopped && !is_small(order);
  if (peer.streams.empty() && has_leftovers) host_.hang_up(address);
  if (peer.streams.empty()) peers_.erase(address);
  if (report) return report(verdict);
  if (verdict.outcome == TransferOutcome::done && order.direction == Direction::in && options_.on_arrived)
    options_.on_arrived(order.file.blob);
  if (verdict.outcome == TransferOutcome::disk_full) host_.warn("a transfer failed: " + verdict.problem);
}

void Exchange::send(const Address& to, std::uint64_t number, bulk::Message message) {
  host_.send(to, {number, std::move(message)});
}

void Exchange::on_received(const Address& from, const Caller& caller, bulk::Envelope envelope, std::uint64_t bytes) {
  if (const auto peer = peers_.find(from); peer != peers_.end()) {
    peer->second.silence = {};
    peer->second.whole_traffic += bytes;
    const auto stream = peer->second.streams.find(envelope.transfer);
    if (stream != peer->second.streams.end()) return stream->second->handle(std::move(envelope.message));
  }
  if (const auto* get = std::get_if<bulk::Get>(&envelope.message)) {
    serve({from, Direction::out, {get->blob}, {.place = get->place}, get->offset}, envelope.transfer, caller);
  } else if (const auto* offer = std::get_if<bulk::Offer>(&envelope.message)) {
    serve({from, Direction::in, {offer->blob}}, envelope.transfer, caller);
  }
}

void Exchange::serve(const Order& order, std::uint64_t number, const Caller& caller) {
  if (const std::optional<std::string> reason = reason_to_refuse(order, caller)) {
    send(order.peer, number, bulk::Verdict{TransferOutcome::interrupted, *reason});
  } else {
    add(order, number, {});
  }
}

std::optional<std::string> Exchange::reason_to_refuse(const Order& order, const Caller& caller) const {
  if (!options_.serves_as || !is_inbound(order.peer)) return "no files are served here";
  if (order.offset >= (is_small(order) ? 1 : order.file.blob.size)) return "no chunk starts there";
  if (caller.role == Role::volunteer) {
    const bool is_allowed = options_.may_volunteer && options_.may_volunteer(std::string(caller.name), order.file.blob,
                                                                             order.direction == Direction::in);
    if (!is_allowed) return std::string(volunteer_refusal);
  } else if (options_.serves_as != Role::board) {
    if (order.direction == Direction::in) return "only a board accepts uploads";
    if (caller.role != Role::agent) return "an agent serves only agents";
  }
  const auto peer = peers_.find(order.peer);
  if (peer != peers_.end() && peer->second.streams.size() >= served_per_peer_max) return "too many transfers at once";
  return std::nullopt;
}

void Exchange::on_closed(const Address& address) {
  const auto peer = peers_.find(address);
  if (peer != peers_.end()) end_all(peer->second, fmt::format("the connection to {} failed", address));
}

void Exchange::end_all(const Peer& peer, const std::string& problem) {
  for (const auto& [number, stream] : peer.streams) stream->end({TransferOutcome::interrupted, problem});
}

void Exchange::sweep() {
  partials_.sweep(sweep_interval_);
  for (auto& [address, peer] : peers_) {
    const bool busy = std::ranges::any_of(peer.running, &Stream::is_busy);
    if (busy) send(address, 0, bulk::Pulse{});
    const std::uint64_t traffic = host_.traffic(address) / progress_bytes_min;
    const bool moved = std::exchange(peer.traffic, traffic) != traffic;
    peer.silence = busy || moved ? Duration() : peer.silence + sweep_interval_;
    if (peer.silence > options_.stall * (is_inbound(address) ? expiry_stalls : 1)) give_up(address, peer);
  }
  is_sweep_due_ = !peers_.empty() || !partials_.is_empty();
  if (is_sweep_due_) host_.set_timer(sweep_interval_);
}

void Exchange::give_up(const Address& address, Peer& peer) {
  const bulk::Verdict verdict{TransferOutcome::interrupted,
                              fmt::format("no bytes moved for {}", format_duration(std::exchange(peer.silence, {})))};
  for (const auto& [number, stream] : peer.streams) stream->conclude(verdict);
  host_.hang_up(address);
}

}  // namespace artel
