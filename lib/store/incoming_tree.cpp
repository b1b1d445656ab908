#include "lib/store/incoming_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "lib/net/crypto.hpp"

namespace artel {
namespace {

/// To pass over less would save less than the round trip that it costs.
constexpr std::uint64_t skipped_bytes_min = std::uint64_t{256} * 1024;
/// Each holds a descriptor.
constexpr std::size_t resumed_files_max = 8;

}  // namespace

IncomingTree::IncomingTree(const Store& store, std::shared_ptr<const TreeIndex> index)
    : store_(store),
      index_(std::move(index)),
      tree_(store.trees(),
            store.unfinished() / fmt::format("{}.{:016x}", to_string(index_->blob.digest), random_number())),
      is_lacking_(index_->files.size()),
      reader_(index_, std::bind_front(&IncomingTree::locate, this)) {
  std::unordered_map<Digest, std::uint64_t> sizes;
  for (std::size_t number = 0; number < index_->files.size(); ++number) {
    const TreeIndex::File& file = index_->files[number];
    const auto [earlier, is_first] = sizes.emplace(file.blob.digest, file.blob.size);
    is_damaged_ |= earlier->second != file.blob.size;
    if (!is_first || tree_.borrow(file.blob)) continue;
    is_lacking_[number] = true;
    const bool resumes =
        begun_.size() < resumed_files_max && may_be_unfinished({file.blob.digest, file.blob.size}, store_.unfinished());
    file.blob.size == 0 ? finish(number) : want(file.offset + (resumes ? file_for(number).size() : 0), file.end());
  }
}

void IncomingTree::want(std::uint64_t from, std::uint64_t until) {
  if (wanted_.empty() || from - wanted_.back().second >= skipped_bytes_min) wanted_.emplace_back(from, until);
  wanted_.back().second = until;
}

std::pair<std::uint64_t, std::uint64_t> IncomingTree::next_wanted(std::uint64_t offset) const {
  const auto next = std::ranges::upper_bound(wanted_, offset, {}, &decltype(wanted_)::value_type::second);
  if (next == wanted_.end()) return {index_->blob.size, index_->blob.size};
  return {std::max(offset, next->first), next->second};
}

std::uint64_t IncomingTree::bytes_lacking() const {
  std::uint64_t bytes = 0;
  for (const auto& [from, until] : wanted_) bytes += until - from;
  return bytes;
}

IncomingFile& IncomingTree::file_for(std::size_t number) {
  const Blob& blob = index_->files[number].blob;
  const IncomingFile::Folders folders{store_.partials(), store_.unfinished()};
  return begun_.try_emplace(number, Blob{blob.digest, blob.size}, folders).first->second;
}

void IncomingTree::write(std::uint64_t offset, std::string_view bytes) {
  has_received_ = true;
  while (!bytes.empty()) {
    const std::size_t number = index_->file_at(offset);
    const TreeIndex::File& listed = index_->files[number];
    const std::string_view part = bytes.substr(0, listed.end() - offset);
    if (is_lacking_[number]) {
      IncomingFile& file = file_for(number);
      const std::uint64_t had = listed.offset + file.size() - offset;
      if (had < part.size()) file.write(part.substr(had));
      if (file.size() == listed.blob.size) finish(number);
    }
    offset += part.size();
    bytes.remove_prefix(part.size());
  }
}

void IncomingTree::finish(std::size_t number) {
  IncomingFile& file = file_for(number);
  const Digest& digest = index_->files[number].blob.digest;
  const bool matches = file.matches();
  // One that does not match stays to be passed on, so that those further along find the same.
  file.move_to(matches ? tree_.path_of(digest) : tree_.path_of(digest) += ".damaged");
  if (matches) tree_.share(digest);
  is_damaged_ |= !matches;
  is_lacking_[number] = false;
  begun_.erase(number);
}

std::filesystem::path IncomingTree::locate(std::size_t number) const {
  if (is_kept_) return store_.trees().folder_of(index_->blob.digest) / to_string(index_->files[number].blob.digest);
  if (const auto file = begun_.find(number); file != begun_.end()) return file->second.path();
  std::filesystem::path path = tree_.path_of(index_->files[number].blob.digest);
  return is_damaged_ && !std::filesystem::exists(path) ? path += ".damaged" : path;
}

bool IncomingTree::keep() {
  if (is_damaged_) return false;
  tree_.keep(*index_);
  is_kept_ = true;
  store_.remove_unfinished({}, to_string(index_->blob.digest) + '.');
  return true;
}

void IncomingTree::close(bool is_cut_short) {
  for (auto& [number, file] : begun_) {
    if (!is_cut_short) file.discard();
  }
  begun_.clear();
  if (is_cut_short && has_received_) tree_.leave();
}

}  // namespace artel
