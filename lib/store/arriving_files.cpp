#include "lib/store/arriving_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "lib/store/incoming_tree.hpp"
#include "lib/store/spare_file.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// A spare is made only where the file would fit this many times.
constexpr std::uint64_t ample_room_factor = 4;
/// That tells whether a stream may be a tree's.
constexpr std::size_t telling_bytes = 64;

std::uint64_t room_in(const fs::path& folder) {
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  return error || space.capacity == 0 ? std::numeric_limits<std::uint64_t>::max() : space.free;
}

/// None unless the stream may be this tree's.
std::optional<std::uint64_t> index_size_for(const Blob& blob, std::string_view start) {
  const std::optional<std::uint64_t> size = index_size_in(start);
  return blob.size > pack_bytes_max && size <= blob.size ? size : std::nullopt;
}

/// Null unless the file starts with the index of this tree. A plain file may look like one, but has another digest.
std::shared_ptr<const TreeIndex> index_in(const FileReader& file, const Blob& blob) try {
  const auto size = index_size_for(blob, file.read_at(0, std::min<std::uint64_t>(telling_bytes, file.size())));
  if (!size || *size > file.size()) return nullptr;
  std::string bytes = file.read_at(0, *size);
  if (digest_of_tree(bytes) != blob.digest) return nullptr;
  auto index = std::make_shared<const TreeIndex>(std::move(bytes));
  return index->blob.size == blob.size ? index : nullptr;
} catch (const InputError&) {
  return nullptr;
}

bool is_stream_of_tree(const FileReader& stream, const Blob& blob) {
  const std::shared_ptr<const TreeIndex> index = index_in(stream, blob);
  return index && std::ranges::all_of(index->files, [&stream](const TreeIndex::File& file) {
           Hasher hasher;
           for (std::uint64_t offset = file.offset; offset < file.end(); offset += piece_bytes_max)
             hasher.add(stream.read_at(offset, std::min<std::uint64_t>(piece_bytes_max, file.end() - offset)));
           return hasher.digest() == file.blob.digest;
         });
}

class ArrivingInStore final : public PartialFile {
 public:
  ArrivingInStore(const Store& store, const Blob& blob, const FetchTerms& terms)
      : PartialFile(blob, terms), store_(store) {}

  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override try {
    return tree_ ? tree_->read_at(offset, count) : reader_->read_at(offset, count);
  } catch (const Error&) {
    return std::nullopt;
  }

  void remove_spare() override { ::unlink(store_.spare_of(blob).c_str()); }

 private:
  std::uint64_t open() override {
    if (file_ || tree_) return size();
    const std::uint64_t had = file().size();
    if (had > 0) look_for_index(FileReader(file_->path()).read_at(0, std::min<std::uint64_t>(had, telling_bytes)));
    return had;
  }

  IncomingFile& file() {
    if (file_) return *file_;
    file_.emplace(Blob{blob.digest, blob.size}, IncomingFile::Folders{store_.partials(), store_.unfinished()});
    if (is_passed_on()) reader_.emplace(file_->path());
    return *file_;
  }

  void write(std::string_view bytes) override {
    if (tree_) return tree_->write(size(), bytes);
    const bool is_first = file().size() == 0;
    if (is_first) look_for_index(bytes);
    if (is_first && !index_size_ && terms.with_spare) begin_spare();
    file_->write(bytes);
    if (spare_) try_on_spare([&] { spare_->write(bytes); });
    if (index_size_ && file_->size() >= *index_size_) begin_tree();
  }

  /// Until that is known, nobody can say how much room it needs.
  void look_for_index(std::string_view start) {
    index_size_ = index_size_for(blob, start);
    if (blob.size > bulk::chunk_bytes) require_room(index_size_.value_or(blob.size), file_->size());
    if (index_size_ && file_->size() >= *index_size_) begin_tree();
  }

  void begin_tree() {
    const FileReader start(file_->path());
    const std::uint64_t index_size = *std::exchange(index_size_, std::nullopt);
    std::shared_ptr<const TreeIndex> index = index_in(start, blob);
    if (!index) return require_room(blob.size, start.size());
    file_->discard();
    file_.reset();
    require_room(tree_.emplace(store_, std::move(index)).bytes_lacking(), 0);
    for (std::uint64_t offset = index_size; offset < start.size(); offset += piece_bytes_max)
      tree_->write(offset, start.read_at(offset, std::min<std::uint64_t>(piece_bytes_max, start.size() - offset)));
  }

  Stretch next_wanted(std::uint64_t offset) const override {
    if (!tree_) return {offset, index_size_.value_or(blob.size)};
    const auto [from, until] = tree_->next_wanted(offset);
    return {from, until};
  }

  void require_room(std::uint64_t bytes, std::uint64_t had) const {
    const std::uint64_t lacking = bytes - std::min(bytes, had);
    if (room_in(store_.partials()) >= lacking) return;
    store_.remove_unfinished({});
    if (room_in(store_.partials()) < lacking) fail_to("write in", store_.partials(), ENOSPC);
  }

  void begin_spare() {
    if (room_in(store_.partials()) / ample_room_factor < blob.size) return;
    try_on_spare([this] {
      if (spare_.emplace(partial_in(store_.partials()), blob, file_->descriptor()).is_needless()) spare_.reset();
    });
  }

  /// Without a spare, the file is only copied later.
  void try_on_spare(const std::function<void()>& action) try { action(); } catch (const Error&) {
    spare_.reset();
  }

  bool keep() override {
    if (tree_) return tree_->keep();
    file_->discard();
    if (!file_->matches()) return false;
    // A copy that came in meanwhile may have been synced already, which this one has not.
    if (!store_.has(blob.digest)) {
      // A small one costs less to read again.
      if (blob.size > inline_file_bytes_max) set_mark(file_->path(), blob.digest, Mark::verified);
      file_->move_to(store_.path_of(blob.digest));
    }
    if (spare_) try_on_spare([this] { spare_->keep_as(store_.spare_of(blob)); });
    return true;
  }

  void close(bool is_cut_short) override {
    if (file_ && !is_cut_short) file_->discard();
    if (tree_) tree_->close(is_cut_short);
    spare_.reset();
    file_.reset();
  }

  const Store& store_;
  std::optional<IncomingFile> file_;
  std::optional<SpareFile> spare_;
  std::optional<FileReader> reader_;
  std::optional<std::uint64_t> index_size_;  // While what may be an index is arriving.
  std::optional<IncomingTree> tree_;
};

class ArrivingForUser final : public PartialFile {
 public:
  ArrivingForUser(fs::path destination, const Blob& blob, const fs::path& unfinished)
      : PartialFile(blob, {}), destination_(std::move(destination)), folders_{destination_.parent_path(), unfinished} {}

  std::optional<std::string> read(std::uint64_t /*offset*/, std::size_t /*count*/) const override {
    return std::nullopt;
  }

 private:
  std::uint64_t open() override {
    if (room_in(folders_.partials) < blob.size - file().size()) fail_to("write in", folders_.partials, ENOSPC);
    return file().size();
  }

  IncomingFile& file() { return file_ ? *file_ : file_.emplace(blob, folders_); }
  void write(std::string_view bytes) override { file().write(bytes); }

  bool keep() override {
    if (!file_->matches() && !is_stream_of_tree(FileReader(file_->path()), blob)) return false;
    file_->link_to(destination_);
    return true;
  }

  void close(bool is_cut_short) override {
    if (file_ && !is_cut_short && state() != State::whole) file_->discard();
    file_.reset();
  }

  fs::path destination_;
  IncomingFile::Folders folders_;
  std::optional<IncomingFile> file_;
};

}  // namespace

std::shared_ptr<PartialFile> arriving_in(const Store& store, const Blob& blob, const FetchTerms& terms) {
  return std::make_shared<ArrivingInStore>(store, blob, terms);
}

std::shared_ptr<PartialFile> arriving_at(const fs::path& file, const Blob& blob, const fs::path& unfinished) {
  return std::make_shared<ArrivingForUser>(file, blob, unfinished);
}

}  // namespace artel
