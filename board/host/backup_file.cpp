#include "board/host/backup_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "lib/base/text.hpp"
#include "lib/net/bytes.hpp"
#include "lib/net/private_file.hpp"
#include "lib/store/arriving_files.hpp"
#include "lib/store/digest.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view backup_mark = "artel-backup ";
constexpr std::string_view backup_heading = "artel-backup 1\n";
constexpr std::size_t entry_heading_bytes = 1 + sizeof(Digest) + sizeof(std::uint64_t);
constexpr const char* list_name = "stored-files";

/// Gives the offset of the first entry.
std::uint64_t check_heading(const FileReader& backup, const Key& pool_key) {
  const std::string expected = ByteWriter().raw(backup_heading).array(pool_key).take();
  const std::string found = backup.read_at(0, std::min<std::uint64_t>(expected.size(), backup.size()));
  if (!found.starts_with(backup_mark)) throw InputError("it is not a backup, as `artel backup` writes one");
  if (!found.starts_with(backup_heading)) throw InputError("a later release wrote it; upgrade artel");
  if (found.size() < expected.size()) throw InputError("it is cut short");
  if (found != expected) throw InputError("it is of another pool; give that pool's board.pool");
  return expected.size();
}

void store_entry(const Store& store, const Blob& blob, const FileReader& backup, std::uint64_t start) {
  const std::shared_ptr<PartialFile> partial = arriving_in(store, blob, {});
  for (partial->begin(); partial->state() == PartialFile::State::growing;) {
    const std::uint64_t offset = partial->size();
    const std::uint64_t count = std::min<std::uint64_t>(bulk::chunk_bytes, partial->wanted_until() - offset);
    partial->append({offset, backup.read_at(start + offset, count)});
  }
  if (partial->state() != PartialFile::State::whole) throw InputError("it is damaged");
}

/// Gives the copy, which comes last.
Blob store_entries(const Store& store, const FileReader& backup, std::uint64_t offset) {
  for (;;) {
    if (backup.size() - offset < entry_heading_bytes) throw InputError("it is cut short");
    const std::string heading = backup.read_at(offset, entry_heading_bytes);
    offset += entry_heading_bytes;
    ByteReader reader(std::string_view(heading).substr(1));
    Blob blob;
    reader.array(blob.digest.bytes);
    blob.size = reader.number<std::uint64_t>();
    if (heading.front() != 'f' && heading.front() != 'c') throw InputError("it is damaged");
    if (blob.size > backup.size() - offset) throw InputError("it is cut short");
    store_entry(store, blob, backup, offset);
    offset += blob.size;
    if (heading.front() == 'c' && offset != backup.size()) throw InputError("it is damaged");
    if (heading.front() == 'c') return blob;
  }
}

/// board.db goes last, since it makes the folder a board's.
void put_in_place(const fs::path& copy, const fs::path& folder) {
  fs::remove(copy / list_name);
  for (const char* stale : {"board.db-wal", "logs.db-wal", "logs.db", "pending-endings", "kept-v1"})
    fs::remove_all(folder / stale);
  for_each_name(copy, [&](const std::string& name) {
    if (name != "board.db") fs::rename(copy / name, folder / name);
  });
  sync_with(::syncfs, folder);
  fs::rename(copy / "board.db", folder / "board.db");
  fs::remove(copy);
  sync_with(::fsync, folder);
}

}  // namespace

void complete_backup_copy(const fs::path& copy, const fs::path& board_folder, const std::vector<ListedFile>& files) {
  for_each_name(board_folder, [&](const std::string& name) {
    if (name == "kept-v1" || name.starts_with("revoked-") || name.starts_with("boards-"))
      fs::copy(board_folder / name, copy / name, fs::copy_options::recursive);
  });
  // The first line gives the copy a digest that nothing else in the store has, so that it is safe to delete.
  std::string list = fmt::format("{}\n", random_number());
  for (const auto& [blob, is_needed] : files)
    list += fmt::format("{} {} {:d}\n", to_string(blob.digest), blob.size, is_needed);
  create_private_file(copy / list_name, list);
}

std::vector<ListedFile> files_listed_in(const fs::path& copy) {
  std::ifstream list(copy / list_name);
  std::string word;
  list >> word;
  std::vector<ListedFile> files;
  for (ListedFile file; list >> word >> file.blob.size >> file.is_needed; files.push_back(file))
    file.blob.digest = parse_digest(word).value_or(Digest{});
  if (!list.eof()) throw Error("cannot read the board's list of its files");
  return files;
}

bool is_backup(const fs::path& file) { return read_start_of(file, backup_mark.size(), "read") == backup_mark; }

BackupWriter::BackupWriter(const fs::path& partial, const Key& pool_key) : partial_(partial), file_(partial, false) {
  make_private(partial);
  file_.write(ByteWriter().raw(backup_heading).array(pool_key).take());
}

void BackupWriter::write(char kind, const Blob& blob, const fs::path& stream) {
  file_.write(kind + ByteWriter().array(blob.digest.bytes).number(blob.size).take());
  for (FileReader reader(stream); !reader.at_end();) file_.write(reader.next());
}

void BackupWriter::finish(const Blob& copy, const fs::path& stream, const fs::path& destination) {
  write('c', copy, stream);
  sync_with(::fsync, partial_);
  file_.keep_as(destination);
  sync_with(::fsync, fs::absolute(destination).parent_path());
}

void restore_backup(const fs::path& backup, const fs::path& folder, const Key& pool_key) try {
  const FileReader reader(backup);
  const std::uint64_t offset = check_heading(reader, pool_key);
  const StoreLock lock(folder);
  if (fs::exists(folder / "board.db")) {
    throw InputError(fmt::format("'{}' holds a board already; to serve that, leave out --restore, or give a new --dir",
                                 printable(folder.native())));
  }
  const Store store(folder);
  const Blob copy = store_entries(store, reader, offset);
  const fs::path unpacked = partial_in(store.partials());
  store.unpack(copy, unpacked);
  store.remove(copy.digest);
  put_in_place(unpacked, folder);
} catch (const InputError& error) {
  throw InputError(fmt::format("cannot restore '{}': {}", printable(backup.native()), error.what()));
}

}  // namespace artel
