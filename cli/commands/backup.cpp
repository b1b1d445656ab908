#include <fmt/core.h>

#include <unordered_set>

#include "board/host/backup_file.hpp"
#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/file_transfer.hpp"
#include "lib/client/temporary_folder.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

/// What lies beside the backup before it is appended, unless one file is larger.
constexpr std::uint64_t backup_batch_bytes = std::uint64_t{256} << 20U;
constexpr std::size_t backup_batch_files = 4096;
constexpr int backup_rounds_max = 4;

/// A copy of the board's databases, which the board may delete once this object is gone.
class RemoteCopy {
 public:
  explicit RemoteCopy(Connection& connection) : connection_(connection) {}
  RemoteCopy(const RemoteCopy&) = delete;
  RemoteCopy& operator=(const RemoteCopy&) = delete;
  ~RemoteCopy() {
    connection_.messenger().send(connection_.address_of(connection_.board_number()), BackupRequest{number_, true});
  }

  Blob await() {
    for (;; connection_.pause()) {
      if (const auto copy = connection_.ask<BackupState>(BackupRequest{number_}).copy) return *copy;
    }
  }

 private:
  Connection& connection_;
  std::uint64_t number_ = random_number();
};

class BackupTaker {
 public:
  BackupTaker(Connection& connection, fs::path file)
      : connection_(connection),
        file_(std::move(file)),
        scratch_(fs::absolute(file_).parent_path()),
        writer_(scratch_.new_path(), connection.messenger().pool().pool_key) {}

  /// Gives how many files of its tasks the board itself has lost.
  std::size_t take() {
    // The board may forget a task while we read. A further copy then no longer names its files.
    for (int round = 1;; ++round) {
      const fs::path stream = scratch_.new_path();
      const Blob copy = fetch_copy(stream);
      const std::size_t lacking = add_files(files_in(stream));
      if (lacking > 0 && round < backup_rounds_max) continue;
      writer_.finish(copy, stream, file_);
      return lacking;
    }
  }

  std::size_t files() const { return written_.size(); }

 private:
  Blob fetch_copy(const fs::path& stream) {
    RemoteCopy remote(connection_);
    const Blob copy = remote.await();
    download(connection_, {{copy, stream, "the board's databases"}});
    if (!fs::exists(stream)) throw Refusal("the board has lost the copy of its databases; try again");
    return copy;
  }

  std::vector<ListedFile> files_in(const fs::path& stream) {
    const fs::path unpacked = scratch_.new_path();
    FileReader reader(stream);
    unpack_directory([&reader] { return reader.next(); }, unpacked);
    std::vector<ListedFile> files = files_listed_in(unpacked);
    fs::remove_all(unpacked);
    std::erase_if(files, [this](const ListedFile& file) { return written_.contains(file.blob.digest); });
    return files;
  }

  /// Gives how many of the needed ones were not to be had.
  std::size_t add_files(const std::vector<ListedFile>& files) {
    ByteProgress whole{ByteProgress::Activity::fetching};
    for (const ListedFile& file : files) whole.total += file.blob.size;
    const ByteObserver show = connection_.on_bytes;
    std::vector<FileTransfer> batch;
    std::uint64_t bytes = 0;
    for (const ListedFile& file : files) {
      batch.push_back({file.blob, scratch_.new_path(), "a stored file"});
      bytes += file.blob.size;
      if (bytes < backup_batch_bytes && batch.size() < backup_batch_files && &file != &files.back()) continue;
      connection_.on_bytes = [show, whole](const ByteProgress& part) {
        show({whole.activity, std::min(whole.done + part.done, whole.total), whole.total});
      };
      add_batch(std::exchange(batch, {}));
      whole.done += std::exchange(bytes, 0);
    }
    connection_.on_bytes = show;
    return std::ranges::count_if(
        files, [this](const ListedFile& file) { return file.is_needed && !written_.contains(file.blob.digest); });
  }

  void add_batch(const std::vector<FileTransfer>& batch) {
    download(connection_, batch);
    for (const FileTransfer& item : batch) {
      if (!fs::exists(item.file)) continue;
      writer_.add(item.blob, item.file);
      written_.insert(item.blob.digest);
      fs::remove(item.file);
      throw_if_interrupted();
    }
  }

  Connection& connection_;
  fs::path file_;
  TemporaryFolder scratch_;
  BackupWriter writer_;
  std::unordered_set<Digest> written_;
};

ExitCode backup(const Arguments& arguments) {
  const fs::path file = arguments.required("--output");
  if (file == "-") throw InputError("--output: a backup cannot go to stdout; name a file");
  // It holds no key, so it must never take the place of one.
  if (fs::exists(file) && (!fs::is_regular_file(file) || (!fs::is_empty(file) && !is_backup(file))))
    throw InputError(fmt::format("--output: '{}' exists, and is no backup; name another", printable(file.native())));
  std::optional<Client> client;
  arguments.has("--pool") ? client.emplace(load_pool(arguments.required("--pool"))) : client.emplace(arguments);
  Connection& connection = client->connection();
  BackupTaker taker(connection, file);
  const std::size_t lacking = taker.take();
  const Address board = connection.address_of(connection.board_number());
  connection.messenger().flush();

  const std::uint64_t bytes = fs::file_size(file);
  if (arguments.has("--json")) {
    print_line(dump(
        {{"file", file.native()}, {"board", board}, {"bytes", bytes}, {"files", taker.files()}, {"lacking", lacking}}));
  } else {
    print_line(fmt::format("wrote {}: the board at {} with {}, {} in all", printable(file.native()), board,
                           counted(taker.files(), "stored file"), format_size(bytes)));
  }
  if (lacking == 0) return ExitCode::success;
  throw Refusal(fmt::format("the backup lacks {} that the board kept losing or deleting; take it again",
                            counted(lacking, "file")));
}

}  // namespace

Subcommand backup_command() {
  return {
      "backup",
      "Write all that a running board holds into one file, for `board --restore`",
      "artel backup -o lab.backup --pool lab/user.pool",
      {{.name = "--output", .value = "FILE", .help = "The backup", .letter = "-o", .required = true}, json_option()},
      backup};
}

}  // namespace artel::cli
