#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "lib/transfer/host.hpp"

namespace artel {

/// One file's chunks in flight. More fills a link with a longer round trip.
inline constexpr std::uint64_t window_chunks_max = 16;
/// All of a process's windows together. On top of it, each running stream may always have one chunk, so none starves.
inline constexpr std::uint64_t windows_total_chunks_max = 32;

/// More would keep other streams waiting for the worker; fewer cost more wake-ups.
inline constexpr std::size_t chunks_per_job_max = 2;

/// What the running streams share.
struct Windows {
  std::uint64_t chunks = 0;
  std::uint64_t streams = 0;
};

/// One end of one transfer. It decides on the loop, and touches files only on the worker.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  struct Setting {
    TransferHost& host;
    Windows& windows;
    LocalFile file;
    bool ours;  // We open the transfer, rather than serve it.
    std::function<void(bulk::Message)> send;
    /// Called once, when nothing is left open or half-written.
    std::function<void(const bulk::Verdict&)> on_end;
    std::function<void()> on_file_lost;
  };

  explicit Stream(Setting setting)
      : setting_(std::move(setting)), file_(setting_.host.whole_file(setting_.file)), known_to_peer_(!setting_.ours) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  void start();
  void handle(bulk::Message message);
  /// Ends it, and tells the other side.
  void conclude(const bulk::Verdict& verdict);
  /// Ends it in silence.
  void end(const bulk::Verdict& verdict);

  bool is_running() const { return started_ && !ended_; }
  /// That have reached the receiver since it began.
  virtual std::uint64_t bytes_moved() const = 0;
  /// How far in the file it has come, with what the receiver had already.
  virtual std::uint64_t position() const = 0;
  /// It is not the peer that holds it up.
  virtual bool is_busy() const { return jobs_ > 0 && !ended_; }

 protected:
  const Setting& setting() const { return setting_; }
  const Blob& blob() const { return setting_.file.blob; }
  /// On the worker.
  WholeFile& file() const { return *file_; }
  std::uint64_t chunk_bytes() const { return setting_.host.chunk_bytes(blob()); }
  bool is_small() const { return blob().size <= chunk_bytes(); }

  /// Sends the first message, if the transfer is ours to open.
  void open_with(bulk::Message message);
  /// Runs `then` on the loop, unless the stream has ended by then. If `job` throws an Error, that ends it.
  void on_worker(std::function<void()> job, std::function<void()> then);
  /// Hashes our file, a slice at a time so that other streams get their turn. `loss` is empty if the file
  /// is intact.
  void inspect(const std::function<void(const std::string& loss)>& then);
  void conclude_lost(const std::string& loss);

  /// How many bytes this stream may have in flight now...
  std::uint64_t window() const;
  /// ...and how many it has.
  void hold(std::uint64_t bytes);

 private:
  virtual void prepare() = 0;
  /// False if the message makes no sense here.
  virtual bool accept(bulk::Message& message) = 0;
  virtual bool can_be_told_done() const = 0;
  /// On the worker.
  virtual void close_files() {}
  virtual void on_files_closed() {}

  void fail(const std::exception_ptr& error);

  Setting setting_;
  std::unique_ptr<WholeFile> file_;
  bool known_to_peer_;
  bool started_ = false;
  bool ended_ = false;
  std::atomic<bool> halted_ = false;  // Jobs that are still queued do nothing.
  std::size_t jobs_ = 0;
  std::uint64_t held_chunks_ = 0;
};

std::shared_ptr<Stream> make_sender(Stream::Setting setting, std::uint64_t offset);
/// Sends a partial file as it grows, and gives up once that has not grown for `patience`.
std::shared_ptr<Stream> make_passer(Stream::Setting setting, const bulk::Get& get, std::shared_ptr<PartialFile> partial,
                                    Duration patience);
/// Asks for what the partial file still lacks.
std::shared_ptr<Stream> make_receiver(Stream::Setting setting, std::shared_ptr<PartialFile> partial);

}  // namespace artel
