#pragma once

#include <deque>
#include <map>

#include "lib/transfer/partial_files.hpp"
#include "lib/transfer/stream.hpp"
#include "lib/wire/effects.hpp"

namespace artel {

/// A process's transfers. It starts the streams of each connection in turn, hands them their messages, and ends them if
/// the connection fails. A board serves its store to everybody and an agent to agents, and only a board accepts
/// uploads. A volunteer may move just the files that it is allowed.
class Exchange {
 public:
  using Permission = std::function<bool(const std::string& volunteer, const Blob& blob, bool is_upload)>;
  /// Called once, and never from inside the call that started or stopped the transfer. Unless the outcome is `done`,
  /// `problem` says why in a few words.
  using Completion = std::function<void(TransferOutcome outcome, const std::string& problem)>;

  struct Options {
    std::optional<Role> serves_as;  // With none, it has no store.
    /// A peer with which no bytes have moved for this long fails all its transfers.
    Duration stall{};
    /// A file that we were to send from the store is missing, or was damaged and has been removed.
    std::function<void(FileLost)> on_file_lost;
    Permission may_volunteer;  // With none, it may move nothing.
    /// An upload that we accepted is in the store.
    std::function<void(const Blob&)> on_arrived;
  };

  enum class Direction : std::uint8_t { in, out };
  struct Order {
    Address peer;
    Direction direction{};
    LocalFile file;
    FetchTerms terms;  // Ours, or those of whoever fetches from us.
    std::uint64_t offset = 0;
  };

  struct Caller {
    Role role{};
    std::string_view name;  // In its credential.
  };

  Exchange(TransferHost& host, Options options);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  /// No other unfinished transfer may have the id. Start any number at once: they queue, and memory stays bounded.
  void request(TransferId id, const Order& order, Completion completion);
  /// Ends a transfer as `interrupted`, unless it has ended.
  void stop(TransferId id);
  /// The bytes that each of our unfinished transfers has moved.
  std::vector<std::pair<TransferId, std::uint64_t>> progress() const;
  /// How far an unfinished one has come in its file, with what the receiver had already.
  std::uint64_t position_of(TransferId id) const;
  void set_stall(Duration stall);
  /// Has the worker remove all that is half-written.
  void shut_down();

  /// `bytes` is what the message took of the connection's traffic.
  void on_received(const Address& from, const Caller& caller, bulk::Envelope envelope, std::uint64_t bytes);
  void on_closed(const Address& address);
  void sweep();

 private:
  using Report = std::function<void(const bulk::Verdict&)>;

  struct Peer {
    std::map<std::uint64_t, std::shared_ptr<Stream>> streams;
    std::deque<std::shared_ptr<Stream>> waiting;
    std::vector<std::shared_ptr<Stream>> running;
    std::uint64_t traffic = 0;
    std::uint64_t whole_traffic = 0;  // About how much of it has come as whole messages.
    Duration silence{};               // Counted in sweeps, so that our own pause is not held against it.
  };

  struct Request {
    std::shared_ptr<Stream> stream;
    Order order;
  };

  std::uint64_t bytes_of_next_chunk(const Request& request) const;
  bool is_small(const Order& order) const { return order.file.blob.size <= host_.chunk_bytes(order.file.blob); }
  /// `report` is empty for a transfer that we serve.
  std::shared_ptr<Stream> add(const Order& order, std::uint64_t number, const Report& report);
  std::shared_ptr<Stream> make_stream(const Order& order, Stream::Setting setting);
  static void run(Peer& peer, const std::shared_ptr<Stream>& stream);
  void run_waiting(Peer& peer) const;
  void on_end(const Order& order, std::uint64_t number, const Report& report, const bulk::Verdict& verdict);
  void send(const Address& to, std::uint64_t number, bulk::Message message);
  void serve(const Order& order, std::uint64_t number, const Caller& caller);
  std::optional<std::string> reason_to_refuse(const Order& order, const Caller& caller) const;
  static void end_all(const Peer& peer, const std::string& problem);
  void give_up(const Address& address, Peer& peer);

  TransferHost& host_;
  Options options_;
  Duration sweep_interval_{};
  bool is_sweep_due_ = false;
  Windows windows_;
  std::map<Address, Peer> peers_;
  std::map<TransferId, Request> requests_;
  std::uint64_t last_number_ = 0;
  PartialFiles partials_;
};

}  // namespace artel
