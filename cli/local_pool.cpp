#include "cli/local_pool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "board/host/run_board.hpp"
#include "cli/child.hpp"
#include "cli/output.hpp"
#include "lib/base/error.hpp"
#include "lib/io/process_limits.hpp"
#include "lib/net/private_file.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* any_loopback_port = "127.0.0.1:0";

/// Each is one byte of .artel/lock. Locks on one open file all end at the same instant.
enum class Lock : std::uint8_t {
  port,    // Held while coming, going or starting the board.
  shares,  // Shared by all who use the board. When the board gets it, the board exits.
  board,
  run,
};

Descriptor open_locks() {
  const fs::path file = LocalPool::folder() / "lock";
  return Descriptor(checked(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open .artel/lock"));
}

struct flock region(Lock lock, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(lock), .l_len = 1};
}

/// Waits its turn. Returns what fcntl does.
int set(int locks, Lock lock, short type) {
  struct flock wanted = region(lock, type);
  return fcntl(locks, F_OFD_SETLKW, &wanted);
}

void take(int locks, Lock lock, short type = F_WRLCK) { checked(set(locks, lock, type), "lock .artel/lock"); }

/// How others hold it: F_RDLCK, F_WRLCK or F_UNLCK.
short held_as(int locks, Lock lock) {
  struct flock found = region(lock, F_WRLCK);
  fcntl(locks, F_OFD_GETLK, &found);
  return found.l_type;
}

void make_keys() {
  const fs::path partial = LocalPool::folder() / "keys.draft";
  fs::remove_all(partial);
  make_pool(partial, {any_loopback_port});
  fs::rename(partial, LocalPool::pool_file(Role::user).parent_path());
  std::ofstream(LocalPool::folder() / ".gitignore") << "*\n";
}

std::uint64_t disk_budget() {
  constexpr std::uint64_t default_bytes_max = std::uint64_t{100} << 30U;
  if (const std::optional<std::uint64_t> bytes = LocalPool::disk()) return *bytes / 2;
  std::error_code unknown;
  const std::uint64_t capacity = fs::space(LocalPool::folder(), unknown).capacity;
  return capacity == 0 ? default_bytes_max : std::min(capacity / 10, default_bytes_max);
}

void publish(const Address& board) {
  for (const Role role : {Role::user, Role::agent}) {
    Pool pool = load_pool(LocalPool::pool_file(role));
    pool.boards = {board};
    save_pool(pool, LocalPool::pool_file(role));
  }
}

}  // namespace

LocalPool::LocalPool(Purpose purpose) {
  require_descriptors(descriptors_min);
  fs::create_directories(logs());
  make_private(folder());
  locks_ = open_locks();
  take(locks_.get(), Lock::port);
  if (purpose == Purpose::run) {
    if (is_another_run_going()) {
      throw InputError("another `artel run` is going in this folder; wait for it, or run from another folder");
    }
    take(locks_.get(), Lock::run);
  }
  if (!fs::exists(pool_file(Role::user))) make_keys();
  take(locks_.get(), Lock::shares, F_RDLCK);
  if (held_as(locks_.get(), Lock::board) == F_UNLCK) start_board(any_loopback_port);
  take(locks_.get(), Lock::port, F_UNLCK);
}

LocalPool::~LocalPool() {
  set(locks_.get(), Lock::port, F_WRLCK);
  set(locks_.get(), Lock::shares, F_UNLCK);
  if (held_as(locks_.get(), Lock::shares) == F_RDLCK) return;
  set(locks_.get(), Lock::board, F_WRLCK);
  if (board_ != 0) waitpid(board_, nullptr, 0);
}

fs::path LocalPool::folder() { return fs::absolute(".artel"); }

fs::path LocalPool::pool_file(Role role) { return pool_file_in(folder() / "keys", role); }

void LocalPool::clear_agents_logs() {
  fs::remove_all(logs() / "agents");
  fs::create_directories(logs() / "agents");
}

bool LocalPool::is_another_run_going() const { return held_as(locks_.get(), Lock::run) != F_UNLCK; }

bool LocalPool::take_the_run() {
  struct flock wanted = region(Lock::run, F_WRLCK);
  return fcntl(locks_.get(), F_OFD_SETLK, &wanted) == 0;
}

std::optional<std::uint64_t> LocalPool::disk() {
  std::uint64_t bytes = 0;
  return std::ifstream(folder() / "disk") >> bytes ? std::optional(bytes) : std::nullopt;
}

void LocalPool::set_disk(std::uint64_t bytes) {
  fs::create_directories(folder());
  std::ofstream(folder() / "disk") << bytes << '\n';
}

void LocalPool::revive_board() {
  take(locks_.get(), Lock::port);
  if (held_as(locks_.get(), Lock::board) == F_UNLCK) {
    if (board_ != 0) waitpid(board_, nullptr, 0);
    start_board(load_pool(pool_file(Role::user)).boards.front());
  }
  take(locks_.get(), Lock::port, F_UNLCK);
}

void LocalPool::start_board(const Address& address) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor ready(ends[0]);
  const fs::path log = logs() / "board.log";
  board_ = spawn_self({"local-board", "--listen", address}, log, Descriptor(ends[1]));
  char byte = 0;
  if (read(ready.get(), &byte, 1) != 1) {
    throw ConnectionError(fmt::format("the board in .artel did not start; its log ends with: {}", last_log_line(log)));
  }
}

void LocalPool::serve(const Address& address) {
  const int locks = open_locks().release();  // They must outlast the board's hold on its own folder.
  take(locks, Lock::board);
  const auto exit_when_unused = [locks] {
    while (set(locks, Lock::shares, F_WRLCK) != 0 && errno == EINTR) {
    }
    kill(getpid(), SIGTERM);
  };
  run_board({.pool_file = pool_file(Role::board),
             .dir = folder() / "board",
             .listen = address,
             .disk = disk_budget(),
             .on_serving = [&](const Address& bound) {
               publish(bound);
               start_thread(exit_when_unused).detach();
               print("\n");
             }});
}

}  // namespace artel::cli
