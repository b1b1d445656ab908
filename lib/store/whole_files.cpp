#include "lib/store/whole_files.hpp"

#include "lib/store/verified_reader.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// About ten milliseconds of hashing.
constexpr int pieces_per_slice = 64;

/// A file by itself, or the files of a tree.
class WholeFileOnDisk : public WholeFile {
 public:
  WholeFileOnDisk(const Blob& blob, fs::path path, VerifiedReader::Owner owner)
      : blob_(blob), path_(std::move(path)), owner_(owner) {}

  std::uint64_t open() override {
    if (!find_tree()) return file_.emplace(open_blob(path_)).size();
    return tree_->index().blob.size;
  }

  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override try {
    return tree_ ? tree_->read_at(offset, count) : file_->read_at(offset, count);
  } catch (const Error&) {
    return std::nullopt;
  }

  std::optional<std::string> verify_slice() override {
    std::string loss;
    try {
      if (!verify_some()) return std::nullopt;
    } catch (const BlobMissing& missing) {
      loss = missing.what();
      if (tree_) on_damaged(tree_->index().files[verified_].blob.digest);
    }
    verifier_.reset();
    verified_ = 0;
    return loss;
  }

  bool renew() override { return false; }

  void close() override {
    file_.reset();
    tree_.reset();
    verifier_.reset();
  }

 protected:
  const Blob& blob() const { return blob_; }

 private:
  virtual std::optional<TreeReader> open_tree() const { return std::nullopt; }
  virtual void on_damaged(const Digest& /*file*/) const {}

  bool find_tree() {
    if (!tree_ && !file_ && !verifier_ && blob_.size > pack_bytes_max) tree_ = open_tree();
    return tree_.has_value();
  }

  /// True once all is verified.
  bool verify_some() {
    const std::size_t files = find_tree() ? tree_->index().files.size() : 1;
    for (int piece = 0; piece < pieces_per_slice && verified_ < files; ++piece) {
      if (!verifier_ && tree_)
        verifier_.emplace(tree_->path_of(verified_), tree_->index().files[verified_].blob.digest, owner_);
      if (!verifier_) verifier_.emplace(path_, blob_.digest, owner_);
      verifier_->next();
      if (!verifier_->is_verified()) continue;
      verifier_.reset();
      ++verified_;
    }
    return verified_ == files;
  }

  Blob blob_;
  fs::path path_;
  VerifiedReader::Owner owner_;
  std::optional<FileReader> file_;
  std::optional<TreeReader> tree_;
  std::optional<VerifiedReader> verifier_;
  std::size_t verified_ = 0;
};

class StoredFile final : public WholeFileOnDisk {
 public:
  StoredFile(const Store& store, const Blob& blob)
      : WholeFileOnDisk(blob, store.path_of(blob.digest), VerifiedReader::Owner::store), store_(store) {}

  bool is_verified() const override { return store_.is_verified(blob().digest); }

  bool renew() override {
    if (store_.size_of(blob().digest) != blob().size) return false;
    store_.set_time(blob().digest, std::chrono::system_clock::now());
    return true;
  }

 private:
  std::optional<TreeReader> open_tree() const override {
    return store_.is_tree(blob().digest) ? std::optional(store_.trees().open(blob().digest)) : std::nullopt;
  }
  void on_damaged(const Digest& file) const override { store_.trees().remove_for_damage(blob().digest, file); }

  const Store& store_;
};

class UsersTree final : public WholeFileOnDisk {
 public:
  UsersTree(std::shared_ptr<const DirectoryListing> listing, const Blob& blob)
      : WholeFileOnDisk(blob, {}, VerifiedReader::Owner::user), listing_(std::move(listing)) {}

 private:
  std::optional<TreeReader> open_tree() const override {
    std::vector<const ListedEntry*> files;
    for (const ListedEntry& entry : *listing_) {
      if (entry.is_file()) files.push_back(&entry);
    }
    return TreeReader(std::make_shared<const TreeIndex>(index_of(*listing_)),
                      [files = std::move(files)](std::size_t number) { return files[number]->source; });
  }

  std::shared_ptr<const DirectoryListing> listing_;
};

class UsersPack final : public WholeFile {
 public:
  UsersPack(std::shared_ptr<const DirectoryListing> listing, const Blob& blob)
      : listing_(std::move(listing)), blob_(blob) {}

  std::uint64_t open() override { return blob_.size; }

  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override try {
    if (bytes_.empty()) bytes_ = pack_of(*listing_);
    return bytes_.substr(offset, count);
  } catch (const Error&) {
    return std::nullopt;
  }

  std::optional<std::string> verify_slice() override {
    return digest_of(bytes_) == blob_.digest ? "" : "the folder changed while it was being sent";
  }
  bool renew() override { return false; }
  void close() override { bytes_ = std::string(); }

 private:
  std::shared_ptr<const DirectoryListing> listing_;
  Blob blob_;
  mutable std::string bytes_;
};

}  // namespace

std::unique_ptr<WholeFile> stored_file(const Store& store, const Blob& blob) {
  return std::make_unique<StoredFile>(store, blob);
}

std::unique_ptr<WholeFile> users_file(const fs::path& path, const Blob& blob) {
  return std::make_unique<WholeFileOnDisk>(blob, path, VerifiedReader::Owner::user);
}

std::unique_ptr<WholeFile> users_directory(std::shared_ptr<const DirectoryListing> listing, const Blob& blob) {
  if (blob.size > pack_bytes_max) return std::make_unique<UsersTree>(std::move(listing), blob);
  return std::make_unique<UsersPack>(std::move(listing), blob);
}

}  // namespace artel
