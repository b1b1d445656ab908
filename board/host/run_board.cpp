#include "board/host/run_board.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "board/board.hpp"
#include "board/host/backup_file.hpp"
#include "board/host/backup_server.hpp"
#include "board/host/log_server.hpp"
#include "board/host/storage.hpp"
#include "lib/base/overloaded.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/private_file.hpp"
#include "lib/net/start_up.hpp"
#include "lib/store/batch_seal.hpp"
#include "lib/store/transfers.hpp"

namespace artel {
namespace {

std::uint64_t draw_instance() { return std::max<std::uint64_t>(random_number(), 1); }

template <class... Kinds>
bool is_among(const Message& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

/// Feeds a Board its events, and carries out its effects.
class BoardHost {
 public:
  BoardHost(Loop& loop, const Pool& pool, const BoardOptions& options)
      : lock_(options.dir),
        listed_boards_(pool.boards),
        board_({.timing = options.timing,
                .boards = pool.boards,
                .keep = options.keep,
                .instance = draw_instance(),
                .disk = options.disk}),
        alarm_(loop, [this] { handle(Woken{}); }),
        storage_(loop, options.dir, std::bind_front(&BoardHost::on_stored, this)),
        logs_(loop, options.dir, std::bind_front(&Messenger::send, &messenger_)),
        backups_(options.dir, storage_, logs_),
        messenger_(loop, pool,
                   {.on_received = std::bind_front(&BoardHost::on_received, this),
                    .on_closed = std::bind_front(&BoardHost::on_closed, this),
                    .on_boards_changed = std::bind_front(&BoardHost::on_boards_changed, this)}),
        transfers_(loop, messenger_,
                   {.store = Store(options.dir),
                    .stall = options.timing.longest_silence(),
                    .on_file_lost = std::bind_front(&BoardHost::handle, this),
                    .on_arrived = std::bind_front(&Storage::on_arrived, &storage_)}) {
    messenger_.keep_revocations_in(options.dir);
    messenger_.keep_board_changes_in(options.dir);
    messenger_.announce(options.timing);
  }

  Address open(const Address& address) {
    Address bound = messenger_.listen(address);
    storage_.open();
    if (messenger_.pool().boards != listed_boards_) on_boards_changed();
    return bound;
  }

  /// A local pool's board stops as its task ends, and would otherwise never get to keep to its budget.
  void close(Loop& loop) {
    const auto has_measured = [this] { return !is_measuring_; };
    loop.run_until(has_measured);
    handle(Stopping{});
    loop.run_until(has_measured);
    storage_.close();
    messenger_.flush();
  }

 private:
  /// Whoever hears that a task has ended can count on its logs, even if the board dies next.
  void on_stored(BoardEvent answer) {
    logs_.after_log_batches([this, answer = std::move(answer)]() mutable { handle(std::move(answer)); });
  }

  void on_closed(const Closed& closed) {
    logs_.on_closed(closed.address);
    handle(closed);
  }

  void on_boards_changed() {
    log(LogLevel::info, fmt::format("the pool's boards are now {}", fmt::join(messenger_.pool().boards, ", ")));
    handle(BoardsChanged{messenger_.pool().boards});
  }

  void on_received(Received received) {
    if (received.role == Role::volunteer) return handle(std::move(received));  // Nothing below is for one.
    // A dashboard asks with its board's credential, and is served as a user so far as it changes nothing.
    if (received.role == Role::board &&
        is_among<List, Read, QueueQuery, Audit, ListLogs, ReadLogs, BackupRequest>(received.message))
      received.role = Role::user;
    if (is_among<WhoIsThere>(received.message)) received.role = Role::user;  // `doctor` asks with any pool file.
    if (auto* presence = std::get_if<Presence>(&received.message))
      presence->agent.seen_at = messenger_.origin_of(received.from);
    if (auto* request = std::get_if<BackupRequest>(&received.message);
        request != nullptr && received.role == Role::user)
      return messenger_.send(received.from, backups_.answer(*request));
    if (logs_.serve(received)) return;
    if (auto* query = std::get_if<CacheQuery>(&received.message); query != nullptr && received.role == Role::user) {
      return storage_.query(std::move(*query),
                            [this, to = received.from](const Message& answer) { messenger_.send(to, answer); });
    }
    if (auto* post = std::get_if<Post>(&received.message)) {
      if (const auto flaw = read_seal(post->posting)) return messenger_.send(received.from, Refused{*flaw});
    }
    if (auto* repost = std::get_if<Repost>(&received.message)) {
      // No agent could join it, and its user could not cancel it.
      if (read_seal(repost->posting)) return messenger_.send(received.from, Ended{repost->posting.task});
    }
    if (const auto* request = std::get_if<Add>(&received.message); request != nullptr && request->added) {
      if (const auto flaw = check_seal(*request)) return messenger_.send(received.from, Refused{*flaw});
    }
    handle(std::move(received));
  }

  /// Members would refuse a batch whose seal does not hold, and with it all that follow.
  std::optional<std::string> check_seal(const Add& request) const try {
    if (request.added->batch.bytes.size() > batch_bytes_max) return "the batch is too large";
    messenger_.signer_of(request.added->seal, request.task, sealed_digest(request.added->batch));
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }

  /// Fills in the posting's user, or says why the seal does not hold.
  std::optional<std::string> read_seal(Posting& posting) const try {
    posting.user = messenger_.signer_of(posting.seal, posting.task, posting.graph.digest);
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }

  void handle(BoardEvent event) {
    is_measuring_ = is_measuring_ && !std::holds_alternative<DiskMeasured>(event);
    for (BoardEffect& effect : board_.handle(std::move(event), Loop::now() + epoch_offset_)) {
      std::visit(Overloaded{
                     [this](const Send& send) { messenger_.send(send.to, send.message); },
                     [this](const HangUp& hang_up) { messenger_.hang_up(hang_up.address); },
                     [this](const WakeAt& wake) { alarm_.set(wake.time - epoch_offset_); },
                     [](const Log& line) { log(line.level, line.text); },
                     [this](Commit& commit) { storage_.commit(std::move(commit)); },
                     [this](CheckFiles& request) { storage_.check(std::move(request)); },
                     [this](Secure& request) {
                       storage_.secure(std::move(request),
                                       [this](const Send& send) { messenger_.send(send.to, send.message); });
                     },
                     [this](SaveSpan& span) { storage_.save(std::move(span)); },
                     [this](ReplaceSpans& spans) { storage_.replace(std::move(spans)); },
                     [this](SaveReputations& changed) { storage_.save(std::move(changed)); },
                     [this](const LoadTask& request) { storage_.load(request); },
                     [this](const CopyFile& file) { copy(file); },
                     [this](KeepFiles& files) { storage_.save(std::move(files)); },
                     [this](MeasureDisk& request) {
                       is_measuring_ = true;
                       storage_.measure(std::move(request));
                     },
                     [this](Sweep& sweep) {
                       const auto answer = [this, answers = std::move(sweep.answers)] {
                         for (const Send& send : answers) messenger_.send(send.to, send.message);
                       };
                       storage_.sweep(std::move(sweep), answer);
                       logs_.sweep(std::bind_front(&Board::has_forgotten, &board_));
                     },
                 },
                 effect);
    }
  }

  void copy(const CopyFile& file) {
    storage_.on_arrived(file.blob);
    transfers_.fetch(file.transfer, file.blob, file.from,
                     [this, transfer = file.transfer](TransferOutcome outcome, const std::string& /*problem*/) {
                       handle(FileCopied{transfer, outcome});
                     });
  }

  StoreLock lock_;
  std::vector<Address> listed_boards_;  // In the pool file.
  /// From the loop's clock to the time since the Unix epoch. Taken once, so that the board's time never steps.
  Duration epoch_offset_ = wall_time() - Loop::now();
  Board board_;
  bool is_measuring_ = false;
  Timer alarm_;
  Storage storage_;
  LogServer logs_;
  BackupServer backups_;
  Messenger messenger_;
  Transfers transfers_;
};

void keep_files_private(const std::filesystem::path& dir) {
  umask(S_IRWXG | S_IRWXO);
  std::error_code none_yet;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(dir, none_yet)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("board.db") || name.starts_with("logs.db") || name == "pending-endings") make_private(entry);
  }
}

}  // namespace

void run_board(const BoardOptions& options) {
  const Pool pool = load_pool(options.pool_file);
  require_role(pool, Role::board);

  keep_files_private(options.dir);
  if (options.backup) {
    restore_backup(*options.backup, options.dir, pool.pool_key);
    log(LogLevel::info, "restored " + options.backup->native());
  }
  Loop loop;
  loop.on_signal([&loop](int /*signal*/) { loop.stop(); });
  BoardHost host(loop, pool, options);
  const auto bound = wait_for_network(loop, [&] { return host.open(options.listen.value_or(pool.boards.front())); });
  if (!bound) return;
  log(LogLevel::info, fmt::format("the board is listening on {}", *bound));
  if (options.on_serving) options.on_serving(*bound);
  loop.run();
  host.close(loop);
}

}  // namespace artel
