#include "lib/client/shipment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"
#include "lib/task/load/own_files.hpp"

namespace artel {
namespace {

/// If nothing had to be read, a listing that is no older than this is as good as a new one.
constexpr Duration fresh_for = 500ms;

[[noreturn]] void refuse_changed(std::string_view path) {
  throw InputError(fmt::format("cannot upload {}: it changed while it was being sent; submit again once it is whole",
                               printable(path)));
}

Hash128 stamp_of(const DirectoryListing& listing) {
  Hash128 stamp;
  for (const ListedEntry& entry : listing)
    stamp = hash_in(hash_in(hash_in(stamp + static_cast<std::uint64_t>(entry.kind), entry.name), entry.source),
                    entry.stamp);
  return stamp;
}

bool lacks_digest(const ListedEntry& entry) { return entry.is_file() && entry.digest == Digest{}; }

}  // namespace

Shipment::Shipment(Task& task, const std::filesystem::path& folder, const ByteObserver& observer)
    : observer_(observer), cache_(folder) {
  std::future<void> loading = std::async(&DigestCache::load, &cache_);  // In turn, if no thread can start.
  for (const File& file : task.files) {
    if (file.maker) continue;
    Item& item = items_.emplace_back(Item{file.path, (folder / file.path).lexically_normal()});
    item.listing = std::make_shared<DirectoryListing>(list(item));
  }
  loading.get();
  for (Item& item : items_) progress_.total += recall(item);
  listed_at_ = Loop::now();
  try {
    const DeferSignals until_saved;
    for (Item& item : items_) read(item);
  } catch (...) {
    cache_.save();
    throw;
  }
  cache_.save();
  for (auto item = items_.begin(); File & file : task.files) {
    if (!file.maker) file.shipped = (item++)->blob;
  }
}

DirectoryListing Shipment::list(const Item& item) {
  if (!item.is_directory()) return {list_file(item.path)};
  return list_directory(item.path, {.copied_from = {"/"}, .skips = is_artels_own});
}

std::uint64_t Shipment::recall(Item& item) {
  if (item.is_pack()) {
    item.blob = {cache_.find(item.path.native(), stamp_of(*item.listing)).value_or(Digest{}),
                 pack_size_of(*item.listing)};
    return item.blob.is_absent() ? item.blob.size : 0;
  }
  std::uint64_t bytes = 0;
  for (ListedEntry& entry : *item.listing) {
    if (entry.is_file()) entry.digest = cache_.find(entry.source, entry.stamp).value_or(Digest{});
    if (lacks_digest(entry)) bytes += entry.size;
  }
  return bytes;
}

void Shipment::read(Item& item) {
  DirectoryListing& listing = *item.listing;
  if (!item.is_pack()) {
    for (ListedEntry& entry : listing) {
      if (lacks_digest(entry)) read_file(entry);
    }
    const ListedEntry& first = listing.front();
    item.blob = item.is_directory() ? index_of(listing).blob
                                    : Blob{first.digest, first.size, first.kind == EntryKind::executable};
  } else if (item.blob.is_absent()) {
    const FileTime began = std::chrono::system_clock::now();
    item.blob.digest = digest_of(pack_of(listing));
    if (stamp_of(list(item)) != stamp_of(listing)) refuse_changed(item.name);
    cache_.add(item.path.native(), stamp_of(listing), item.blob.digest,
               std::ranges::max(listing, {}, &ListedEntry::changed).changed, began);
    progress_.done += item.blob.size;
    report(0);
  }
}

void Shipment::read_file(ListedEntry& file) {
  const FileTime began = std::chrono::system_clock::now();
  file.digest =
      digest_of(FileReader(file.source), [this, &file](std::uint64_t done) { report(std::min(done, file.size)); });
  if (list_file(file.source).stamp != file.stamp) refuse_changed(file.source);
  cache_.add(file.source, file.stamp, file.digest, file.changed, began);
  progress_.done += file.size;
  report(0);
}

void Shipment::report(std::uint64_t more) const {
  throw_if_interrupted();
  observer_({progress_.activity, progress_.done + more, progress_.total});
}

std::vector<FileTransfer> Shipment::transfers() const {
  std::vector<FileTransfer> transfers;
  std::unordered_set<Digest> seen;
  for (const Item& item : items_) {
    if (seen.insert(item.blob.digest).second)
      transfers.push_back({item.blob, item.path, item.name, item.is_directory() ? item.listing : nullptr});
  }
  return transfers;
}

void Shipment::require_unchanged() {
  if (progress_.total == 0 && Loop::now() - listed_at_ < fresh_for) return;
  for (const Item& item : items_) {
    const DirectoryListing now = list(item);
    const auto is_same = [](const ListedEntry& one, const ListedEntry& other) {
      return one.stamp == other.stamp && one.kind == other.kind && one.name == other.name && one.source == other.source;
    };
    const auto [before, after] = std::ranges::mismatch(*item.listing, now, is_same);
    if (before == item.listing->end() && after == now.end()) continue;
    const bool is_one_file = item.is_directory() && before->is_file() && before->source == after->source;
    refuse_changed(is_one_file ? before->source : item.name);
  }
}

}  // namespace artel
