#include "lib/client/digest_cache.hpp"

#include <fcntl.h>

#include <cstring>

#include "lib/io/user_cache.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using std::chrono::days;

/// Past so many, those that a run has not used are dropped.
constexpr std::size_t records_max = 500'000;
constexpr days unused_cache_kept_for{90};

/// The kernel's clock ticks at least every 10 ms. A file system that keeps whole seconds may keep only even ones.
std::chrono::nanoseconds tick_at(FileTime time) {
  const bool has_fractions = time != std::chrono::floor<std::chrono::seconds>(time);
  return std::chrono::milliseconds(has_fractions ? 20 : 2020);
}

void remove_unused(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.last_write_time(ignored) + unused_cache_kept_for < fs::file_time_type::clock::now())
      fs::remove(entry, ignored);
  }
}

}  // namespace

DigestCache::DigestCache(const fs::path& folder) : file_(user_cache_folder()) {
  if (file_.empty()) return;
  std::error_code ignored;
  file_ = file_ / "digests-v1" / to_string(digest_of(fs::weakly_canonical(folder, ignored).native()));
}

/// Records as they are in memory, and then their digest, which a torn or foreign file fails.
void DigestCache::load() try {
  if (file_.empty()) return;
  const FileReader file(file_);
  if (file.size() % sizeof(Record) != sizeof(Digest)) return;
  const std::string bytes = file.read_at(0, file.size());
  const std::string_view records(bytes.data(), bytes.size() - sizeof(Digest));
  if (std::memcmp(digest_of(records).bytes.data(), &bytes[records.size()], sizeof(Digest)) != 0) return;
  known_.reserve(records.size() / sizeof(Record));
  for (std::size_t offset = 0; offset < records.size(); offset += sizeof(Record)) {
    Record record;
    std::memcpy(static_cast<void*>(&record), &records[offset], sizeof record);
    known_[record.path] = {record};
  }
  ::utimensat(AT_FDCWD, file_.c_str(), nullptr, 0);
} catch (const Error&) {
  known_.clear();
}

std::optional<Digest> DigestCache::find(std::string_view path, Hash128 stamp) {
  const auto found = known_.find(hash_in(0, path));
  if (found == known_.end() || found->second.record.stamp != stamp) return std::nullopt;
  found->second.is_used = true;
  return found->second.record.digest;
}

void DigestCache::add(std::string_view path, Hash128 stamp, const Digest& digest, FileTime changed,
                      FileTime read_from) {
  if (changed + tick_at(changed) > read_from) return;
  const std::uint64_t key = hash_in(0, path);
  known_[key] = {{key, stamp, digest}, true};
  has_changed_ = true;
}

void DigestCache::save() try {
  if (file_.empty() || !std::exchange(has_changed_, false)) return;
  std::string bytes;
  for (const auto& [path, known] : known_) {
    if (known.is_used || known_.size() <= records_max)
      bytes.append(reinterpret_cast<const char*>(&known.record), sizeof known.record);
  }
  const Digest check = digest_of(bytes);
  bytes.append(reinterpret_cast<const char*>(check.bytes.data()), check.bytes.size());

  std::error_code ignored;
  const fs::path folder = file_.parent_path();
  if (fs::create_directories(folder, ignored)) fs::permissions(folder, fs::perms::owner_all, ignored);
  // A rename onto an existing file would have ext4 write it out at once.
  if (!fs::remove(file_, ignored)) remove_unused(folder);
  NewFile partial(partial_in(folder), false);
  partial.write(bytes);
  partial.keep_as(file_);
} catch (const Error&) {
  return;
}

void DigestCache::clear() {
  std::error_code ignored;
  fs::remove(file_, ignored);
  known_.clear();
}

}  // namespace artel
