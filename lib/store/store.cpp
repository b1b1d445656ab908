#include "lib/store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <map>

#include "lib/base/text.hpp"
#include "lib/net/private_file.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"
#include "lib/store/incoming_file.hpp"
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

/// A tree goes with any of its files.
void with_file_of(const Trees& trees, const Digest& tree, const Digest& file, const auto& use) try {
  VerifiedReader reader(trees.folder_of(tree) / to_string(file), file, VerifiedReader::Owner::store);
  use(reader);
} catch (const BlobMissing&) {
  trees.remove_for_damage(tree, file);
  throw;
}

void move_entries(const fs::path& from, const fs::path& to) {
  for_each_name(from, [&](const std::string& name) {
    if (::access((to / name).c_str(), F_OK) < 0) ::rename((from / name).c_str(), (to / name).c_str());
  });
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
  const Store store(folder);
  for (const fs::path& part : {store.unfinished(), store.trees().folder(), store.trees().shared()}) make_folder(part);
  for_each_name(partials, [&](const std::string& entry) { store.trees().remove_folder(partials / entry); });
  store.remove_unfinished();
}

Store::Store(const fs::path& folder, std::function<void()> checkpoint)
    : files_(files_in(folder)),
      partials_(partials_in(folder)),
      unfinished_(folder / store_name / "unfinished"),
      trees_(folder / store_name),
      checkpoint_(std::move(checkpoint)) {}

Store::Adopted Store::adopt_file(const fs::path& file) const {
  FileReader reader(file);
  // Through another link, somebody could go on changing what we stored.
  if (!reader.is_linked()) {
    Adopted adopted{.blob = {.size = reader.size(), .executable = reader.executable()}};
    if (reader.size() <= inline_file_bytes_max) adopted.bytes = reader.read_at(0, reader.size());
    adopted.blob.digest =
        adopted.bytes ? digest_of(*adopted.bytes) : digest_of(reader, [this](std::uint64_t) { checkpoint_(); });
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

Store::Adopted Store::adopt_directory(const DirectoryListing& listing, bool is_final) const {
  if (!artel::is_tree(listing)) return copy_in(*this, false, [&](const ByteSink& sink) { sink(pack_of(listing)); });
  PartialTree tree(trees_, partial_in(partials_));
  DirectoryListing hashed = listing;
  for (ListedEntry& entry : hashed) {
    if (entry.is_file()) entry.digest = adopt_into(tree, entry, is_final);
    checkpoint_();
  }
  const TreeIndex index = index_of(hashed);
  tree.keep(index);
  return {index.blob};
}

Digest Store::adopt_into(const PartialTree& tree, const ListedEntry& file, bool is_final) const {
  const FileReader reader(file.source);
  const Blob blob{digest_of(reader, [this](std::uint64_t) { checkpoint_(); }), reader.size()};
  const auto require_unchanged = [&](bool is_so) {
    if (!is_so) throw Error(fmt::format("'{}' changed while it was being stored", printable(file.source)));
  };
  require_unchanged(blob.size == file.size);
  if (tree.borrow(blob)) return blob.digest;
  const fs::path place = tree.path_of(blob.digest);
  const bool may_link = is_final && !file.is_linked && !may_be_open_for_writing(file.source);
  if (!may_link || ::link(file.source.c_str(), place.c_str()) < 0) {
    VerifiedReader source(file.source, blob.digest, VerifiedReader::Owner::user);
    try {
      source.copy_to(place, false, checkpoint_);
    } catch (const BlobDamaged&) {
      require_unchanged(false);
    }
  }
  tree.share(blob.digest);
  return blob.digest;
}

Blob Store::put(std::string_view bytes) const {
  return copy_in(*this, false, [bytes](const ByteSink& sink) { sink(bytes); }).blob;
}

void Store::copy_out(const Blob& blob, const fs::path& file) const {
  const bool may_have_spare = blob.size > inline_file_bytes_max;
  if (may_have_spare && ::renameat2(AT_FDCWD, spare_of(blob).c_str(), AT_FDCWD, file.c_str(), RENAME_NOREPLACE) == 0)
    return;
  if (blob.size > pack_bytes_max && is_tree(blob.digest)) return copy_out_tree(blob.digest, file);
  open_stored(*this, blob.digest).copy_to(file, blob.executable, checkpoint_);
}

void Store::copy_out_tree(const Digest& tree, const fs::path& file) const {
  const TreeReader reader = trees_.open(tree);
  NewFile copy(file, false);
  copy.write(reader.index().bytes);
  for (const TreeIndex::File& each : reader.index().files) {
    with_file_of(trees_, tree, each.blob.digest, [&](VerifiedReader& source) {
      for (; !source.is_verified(); checkpoint_()) copy.write(source.next());
    });
  }
  copy.keep();
}

void Store::unpack(const Blob& blob, const fs::path& directory) const {
  if (is_tree(blob.digest)) {
    return unpack_tree(trees_.open(blob.digest).index().bytes, directory, [&](const Blob& each, const fs::path& file) {
      with_file_of(trees_, blob.digest, each.digest,
                   [&](VerifiedReader& source) { source.copy_to(file, each.executable, checkpoint_); });
    });
  }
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

bool Store::has(const Digest& digest) const { return ::access(path_of(digest).c_str(), F_OK) == 0 || is_tree(digest); }

bool Store::is_tree(const Digest& digest) const { return ::access(trees_.index_path_of(digest).c_str(), F_OK) == 0; }

fs::path Store::anchor_of(const Digest& digest) const {
  fs::path file = path_of(digest);
  return ::access(file.c_str(), F_OK) == 0 ? file : trees_.index_path_of(digest);
}

bool Store::is_verified(const Digest& digest) const { return mark_on(anchor_of(digest), digest) != Mark::none; }

bool Store::is_intact(const Digest& digest) const try {
  if (is_intact_file(path_of(digest), digest)) return true;
  if (!is_tree(digest)) {
    remove(digest);
    return false;
  }
  if (is_verified(digest)) return true;
  const TreeReader tree = trees_.open(digest);
  for (std::size_t number = 0; number < tree.index().files.size(); ++number) {
    const Digest& file = tree.index().files[number].blob.digest;
    if (is_intact_file(tree.path_of(number), file)) continue;
    trees_.remove_for_damage(digest, file);
    return false;
  }
  set_mark(trees_.index_path_of(digest), digest, Mark::verified, time_of(digest).value_or(FileTime()));
  return true;
} catch (const BlobMissing&) {
  return false;
}

std::optional<std::uint64_t> Store::size_of(const Digest& digest) const try {
  std::error_code absent;
  const std::uint64_t size = fs::file_size(path_of(digest), absent);
  return absent ? trees_.open(digest).index().blob.size : size;
} catch (const BlobMissing&) {
  return std::nullopt;
}

std::vector<Blob> Store::parts_of(const Digest& digest) const try {
  if (!is_tree(digest)) return {{digest, size_of(digest).value_or(0)}};
  const TreeReader tree = trees_.open(digest);
  std::vector<Blob> parts{{digest, tree.index().bytes.size()}};
  for (const TreeIndex::File& file : tree.index().files) {
    // A file by itself is stored apart from the same in a tree.
    parts.push_back({personalised(file.blob.digest, "in a tree"), file.blob.size});
  }
  return parts;
} catch (const BlobMissing&) {
  return {};
}

std::optional<FileTime> Store::time_of(const Digest& digest) const {
  struct stat status = {};
  return ::stat(anchor_of(digest).c_str(), &status) == 0 ? std::optional(to_file_time(status.st_mtim)) : std::nullopt;
}

void Store::set_time(const Digest& digest, FileTime time) const {
  const fs::path file = anchor_of(digest);
  set_mark(file, digest, mark_on(file, digest), time);
}

std::vector<Digest> Store::list() const {
  std::vector<Digest> digests;
  for (const fs::path& folder : {files_, trees_.folder()}) {
    for_each_name(folder, [&digests](const std::string& name) {
      if (const std::optional<Digest> digest = parse_digest(name)) digests.push_back(*digest);
    });
  }
  return digests;
}

std::vector<Blob> Store::inventory() const {
  std::multimap<FileTime, Blob> by_time;
  for (const Digest& digest : list()) {
    struct stat status = {};
    const bool is_file = ::stat(path_of(digest).c_str(), &status) == 0;
    if (!is_file && ::stat(trees_.index_path_of(digest).c_str(), &status) < 0) continue;
    const std::optional<std::uint64_t> size = is_file ? static_cast<std::uint64_t>(status.st_size) : size_of(digest);
    // Not the time of writing, which a command can set as it likes.
    if (size) by_time.emplace(to_file_time(status.st_ctim), Blob{digest, *size});
  }
  std::vector<Blob> blobs;
  blobs.reserve(by_time.size());
  for (const auto& [time, blob] : by_time) blobs.push_back(blob);
  return blobs;
}

void Store::remove(const Digest& digest) const {
  const fs::path path = path_of(digest);
  if (::unlink(path.c_str()) == 0) return;
  if (errno != ENOENT) fail_to("remove", path, errno);
  trees_.remove(digest);
}

void Store::take_over(const Store& other) const {
  move_entries(other.files_, files_);
  move_entries(other.trees_.folder(), trees_.folder());
  // What is left there is here already, and its files may be of no tree here.
  for (const Digest& digest : other.list()) other.remove(digest);
  other.remove_unfinished({});
  move_entries(other.trees_.shared(), trees_.shared());
}

void Store::remove_unfinished(std::chrono::seconds idle, std::string_view prefix) const {
  for_each_abandoned(unfinished_, idle, prefix, [this](const fs::path& path) { trees_.remove_folder(path); });
}

std::uint64_t Store::free_bytes() const {
  std::error_code error;
  const fs::space_info space = fs::space(files_, error);
  if (error) fail_to("measure the disk of", files_, error.value());
  return space.available;
}

void Store::sync(const std::vector<Digest>& digests) const {
  std::vector<Digest> unsynced = digests;
  std::erase_if(unsynced, [this](const Digest& digest) { return mark_on(anchor_of(digest), digest) == Mark::synced; });
  if (unsynced.size() > single_syncs_max || std::ranges::any_of(unsynced, std::bind_front(&Store::is_tree, this))) {
    sync_with(::syncfs, files_);
  } else if (!unsynced.empty()) {
    for (const Digest& digest : unsynced) sync_with(::fsync, path_of(digest));
    sync_with(::fsync, files_);
  }
  for (const Digest& digest : unsynced) mark_as_synced(digest);
}

void Store::mark_as_synced(const Digest& digest) const {
  const auto mark = [](const fs::path& file, const Digest& content) {
    struct stat status = {};
    if (::stat(file.c_str(), &status) == 0 && mark_in(status, content) == Mark::verified)
      set_mark(file, content, Mark::synced, to_file_time(status.st_mtim));
  };
  if (is_tree(digest)) {
    const TreeReader tree = trees_.open(digest);
    for (std::size_t number = 0; number < tree.index().files.size(); ++number)
      mark(tree.path_of(number), tree.index().files[number].blob.digest);
  }
  mark(anchor_of(digest), digest);
}

fs::path Store::path_of(const Digest& digest) const { return files_ / to_string(digest); }

fs::path Store::spare_of(const Blob& blob) const {
  return partials_ / (to_string(blob.digest) + (blob.executable ? ".spare-x" : ".spare"));
}

}  // namespace artel
