#include "lib/store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <map>

#include "lib/base/text.hpp"
#include "lib/net/private_file.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"
#include "lib/store/verified_reader.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view store_prefix = "store-v";
constexpr std::string_view store_name = "store-v1";
/// Past this many files, one sync of the whole file system is taken to be quicker than one of each.
constexpr std::size_t single_syncs_max = 16;

fs::path files_in(const fs::path& folder) { return folder / store_name / "files"; }
fs::path partials_in(const fs::path& folder) { return folder / store_name / "drafts"; }

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError(fmt::format("cannot make the folder '{}': {}; choose another --dir", printable(folder.native()),
                                 error.message()));
  }
}

void sync_with(int (*sync)(int), const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || sync(file.get()) < 0) fail_to("sync", path, errno);
}

Store::Adopted copy_in(const Store& store, bool executable, const std::function<void(const ByteSink&)>& produce) {
  NewFile partial(partial_in(store.partials()), false);
  Hasher hasher;
  std::string start;
  produce([&](std::string_view bytes) {
    hasher.add(bytes);
    if (hasher.size() <= inline_file_bytes_max) start += bytes;
    partial.write(bytes);
  });
  Store::Adopted adopted{.blob = {hasher.digest(), hasher.size(), executable}};
  if (hasher.size() <= inline_file_bytes_max) adopted.bytes = std::move(start);
  partial.keep_as(store.path_of(adopted.blob.digest));
  return adopted;
}

VerifiedReader open_stored(const Store& store, const Digest& digest) {
  return {store.path_of(digest), digest, VerifiedReader::Owner::store};
}

bool has_intact(const Store& store, const Digest& digest) {
  if (!store.has(digest)) return false;
  try {
    for (VerifiedReader reader = open_stored(store, digest); !reader.is_verified();) reader.next();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

StoreLock::StoreLock(const fs::path& folder) {
  const std::string name = printable(folder.native());
  std::error_code ignored;
  const bool is_new = !fs::exists(folder, ignored);
  make_folder(folder);
  // One that was there may be shared, as /tmp is, so only our parts of it are closed.
  if (is_new) make_private(folder);
  const fs::path lock = folder / "lock";
  file_ = Descriptor(::open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Unlike flock's, this kind of lock is not shared with a forked child.
  if (!file_ || ::lockf(file_.get(), F_TLOCK, 0) < 0) {
    const int code = errno;
    const bool taken = file_ && (code == EAGAIN || code == EACCES);
    throw InputError(
        taken ? fmt::format("'{}' is in use by another board or agent; give each its own --dir", name)
              : fmt::format("cannot lock '{}': {}; choose another --dir", name, std::generic_category().message(code)));
  }

  for_each_name(folder, [&name](const std::string& entry) {
    if (!entry.starts_with(store_prefix) || entry == store_name) return;
    if (entry.find_first_not_of("0123456789", store_prefix.size()) != std::string::npos) return;
    throw InputError(fmt::format("'{}' holds a {}, and this release reads {}; upgrade artel or choose another --dir",
                                 name, entry, store_name));
  });
  make_folder(files_in(folder));
  make_private(folder / store_name);
  const fs::path partials = partials_in(folder);
  make_folder(partials);
  for_each_name(partials, [&partials](const std::string& entry) { ::unlink((partials / entry).c_str()); });
}

Store::Store(const fs::path& folder, std::function<void()> checkpoint)
    : files_(files_in(folder)), partials_(partials_in(folder)), checkpoint_(std::move(checkpoint)) {}

Store::Adopted Store::adopt_file(const fs::path& file) const {
  FileReader reader(file);
  // Through another link, somebody could go on changing what we stored.
  if (!reader.is_linked()) {
    Adopted adopted{.blob = {.size = reader.size(), .executable = reader.executable()}};
    if (reader.size() <= inline_file_bytes_max) adopted.bytes = reader.read_at(0, reader.size());
    adopted.blob.digest = adopted.bytes ? digest_of(*adopted.bytes) : digest_of(reader, checkpoint_);
    checkpoint_();
    // A rename onto an existing file makes ext4 start writing at once, which costs far more than this check.
    if (adopted.bytes && has_intact(*this, adopted.blob.digest) && ::unlink(file.c_str()) == 0) return adopted;
    if (::rename(file.c_str(), path_of(adopted.blob.digest).c_str()) == 0) return adopted;
    if (errno != EXDEV && errno != EACCES) fail_to("store", file, errno);  // EACCES: its folder was left read-only.
  }
  return copy_in(*this, reader.executable(), [&](const ByteSink& sink) {
    for (; !reader.at_end(); checkpoint_()) sink(reader.next());
  });
}

Store::Adopted Store::adopt_directory(const fs::path& directory, const Packing& packing) const {
  return copy_in(*this, false, [&](const ByteSink& sink) {
    const auto pass_on = [&](std::string_view bytes) {
      checkpoint_();
      sink(bytes);
    };
    pack_directory(directory, pass_on, packing);
  });
}

Blob Store::put(std::string_view bytes) const {
  return copy_in(*this, false, [bytes](const ByteSink& sink) { sink(bytes); }).blob;
}

void Store::copy_out(const Blob& blob, const fs::path& file) const {
  const bool may_have_spare = blob.size > inline_file_bytes_max;
  if (may_have_spare && ::renameat2(AT_FDCWD, spare_of(blob).c_str(), AT_FDCWD, file.c_str(), RENAME_NOREPLACE) == 0)
    return;
  VerifiedReader reader = open_stored(*this, blob.digest);
  NewFile copy(file, blob.executable);
  for (; !reader.is_verified(); checkpoint_()) copy.write(reader.next());
  copy.keep();
}

void Store::unpack(const Blob& blob, const fs::path& directory) const {
  VerifiedReader reader = open_stored(*this, blob.digest);
  try {
    const auto next = [&] {
      checkpoint_();
      return reader.next();
    };
    unpack_directory(next, directory);
  } catch (const BlobMissing&) {
    throw;
  } catch (const Error&) {
    // Damage can look like any other trouble until the last byte has been read.
    while (!reader.is_verified()) reader.next();
    throw;
  }
}

std::string Store::read(const Digest& digest) const {
  VerifiedReader reader = open_stored(*this, digest);
  std::string bytes;
  bytes.reserve(reader.size());
  while (!reader.is_verified()) bytes += reader.next();
  return bytes;
}

bool Store::has(const Digest& digest) const { return ::access(path_of(digest).c_str(), F_OK) == 0; }

std::vector<Digest> Store::list() const {
  std::vector<Digest> digests;
  for_each_name(files_, [&digests](const std::string& name) {
    if (const std::optional<Digest> digest = parse_digest(name)) digests.push_back(*digest);
  });
  return digests;
}

std::vector<Blob> Store::inventory() const {
  std::multimap<std::pair<time_t, long>, Blob> by_time;
  for (const Digest& digest : list()) {
    struct stat status = {};
    if (::stat(path_of(digest).c_str(), &status) < 0) continue;
    // Not the time of writing, which a command can set as it likes.
    by_time.emplace(std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec),
                    Blob{digest, static_cast<std::uint64_t>(status.st_size)});
  }
  std::vector<Blob> blobs;
  blobs.reserve(by_time.size());
  for (const auto& [time, blob] : by_time) blobs.push_back(blob);
  return blobs;
}

void Store::remove(const Digest& digest) const {
  const fs::path path = path_of(digest);
  if (::unlink(path.c_str()) < 0 && errno != ENOENT) fail_to("remove", path, errno);
}

std::uint64_t Store::free_bytes() const {
  std::error_code error;
  const fs::space_info space = fs::space(files_, error);
  if (error) fail_to("measure the disk of", files_, error.value());
  return space.available;
}

void Store::sync(const std::vector<Digest>& digests) const {
  if (digests.size() > single_syncs_max) {
    sync_with(::syncfs, files_);
  } else if (!digests.empty()) {
    for (const Digest& digest : digests) sync_with(::fsync, path_of(digest));
    sync_with(::fsync, files_);
  }
}

fs::path Store::path_of(const Digest& digest) const { return files_ / to_string(digest); }

fs::path Store::spare_of(const Blob& blob) const {
  return partials_ / (to_string(blob.digest) + (blob.executable ? ".spare-x" : ".spare"));
}

}  // namespace artel
