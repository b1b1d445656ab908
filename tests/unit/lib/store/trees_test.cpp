#include <sys/stat.h>

#include "lib/store/digest.hpp"
#include "lib/store/store.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

struct StoreOfTrees : Scratch {
  StoreLock lock{path()};
  Store store{path()};
  fs::path folder = *this / "folder";

  StoreOfTrees() {
    fs::create_directories(folder / "sub/empty");
    write_file(folder / "a", random_bytes(700'000, 1));
    write_file(folder / "sub/b", random_bytes(700'000, 2));
    write_file(folder / "sub/twin", random_bytes(700'000, 1));
    write_file(folder / "sub/nothing", "");
    fs::permissions(folder / "sub/twin", fs::perms::owner_all);
    fs::create_symlink("../a", folder / "sub/link");
  }

  Blob adopt(bool is_final = false) const { return store.adopt_directory(list_directory(folder), is_final).blob; }
  fs::path stored_copy_of(const Blob& tree, const std::string& name) const {
    return store.trees().folder_of(tree.digest) / to_string(blob_of_file(folder / name).digest);
  }
  std::ptrdiff_t shared_files() const { return std::distance(fs::directory_iterator(store.trees().shared()), {}); }
};

}  // namespace

TEST_CASE_FIXTURE(StoreOfTrees, "a large directory comes out of the store as it went in, unpacked or as its stream") {
  const Blob tree = adopt();
  REQUIRE(store.is_tree(tree.digest));
  CHECK(store.inventory() == std::vector{tree});
  store.unpack(tree, *this / "out");
  CHECK(blob_of_directory(list_directory(*this / "out")) == tree);

  store.copy_out(tree, *this / "stream");
  CHECK(fs::file_size(*this / "stream") == tree.size);
  FileReader stream(*this / "stream");
  unpack_directory([&stream] { return stream.next(); }, *this / "again");
  CHECK(blob_of_directory(list_directory(*this / "again")) == tree);
}

TEST_CASE_FIXTURE(StoreOfTrees, "two versions of a directory share their files, which go with the last") {
  const Blob before = adopt();
  write_file(folder / "new", "ab");
  const Blob after = adopt();
  CHECK(fs::equivalent(stored_copy_of(before, "a"), stored_copy_of(after, "a")));
  CHECK(shared_files() == 4);
  store.remove(after.digest);
  CHECK(shared_files() == 3);
  store.unpack(before, *this / "out");
  store.remove(before.digest);
  CHECK(shared_files() == 0);
  CHECK(store.list().empty());
}

TEST_CASE_FIXTURE(StoreOfTrees, "a directory's file is linked only if nothing else can write to it") {
  fs::create_hard_link(folder / "sub/b", *this / "outside");
  const Blob tree = adopt(true);
  CHECK(fs::equivalent(stored_copy_of(tree, "a"), folder / "a"));
  CHECK_FALSE(fs::equivalent(stored_copy_of(tree, "sub/b"), folder / "sub/b"));
}

TEST_CASE_FIXTURE(StoreOfTrees, "a directory with a damaged file is removed, and that file is not shared again") {
  const Blob tree = adopt();
  write_file(folder / "new", "ab");
  const Blob other = adopt();
  write_file(stored_copy_of(tree, "sub/b"), random_bytes(700'000, 3));
  CHECK_THROWS_AS(store.unpack(tree, *this / "out"), BlobDamaged);
  CHECK_FALSE(fs::exists(*this / "out"));
  CHECK(store.list() == std::vector{other.digest});

  fs::remove(folder / "new");
  store.unpack(adopt(), *this / "out");
  CHECK(blob_of_directory(list_directory(*this / "out")) == tree);
}

TEST_CASE_FIXTURE(StoreOfTrees, "a large directory that an earlier release has packed still unpacks") {
  const Blob pack = store.put(pack_of(list_directory(folder)));
  REQUIRE(pack.size > pack_bytes_max);
  store.unpack(pack, *this / "out");
  CHECK(blob_of_directory(list_directory(*this / "out")) == adopt());
}

TEST_CASE_FIXTURE(StoreOfTrees, "a file counts as verified only until it is written to") {
  const Blob file = store.put(random_bytes(100'000));
  CHECK_FALSE(store.is_verified(file.digest));
  CHECK(store.is_intact(file.digest));
  store.sync({file.digest});
  store.set_time(file.digest, FileTime(std::chrono::hours(1)));
  CHECK(mark_on(store.path_of(file.digest), file.digest) == Mark::synced);
  write_file(store.path_of(file.digest), random_bytes(100'000, 2));
  CHECK_FALSE(store.is_intact(file.digest));
  CHECK_FALSE(store.has(file.digest));
}

TEST_CASE_FIXTURE(StoreOfTrees, "no cut or garbled index is taken for more than it is") {
  DirectoryListing listing = list_directory(folder);
  const std::string index = index_of(listing).bytes;
  for (std::size_t place = 0; place < index.size(); ++place) {
    CHECK_THROWS_AS(TreeIndex(index.substr(0, place)), InputError);
    std::string garbled = index;
    garbled[place] = '\xff';
    try {
      const TreeIndex parsed(garbled);
      CHECK(parsed.blob.digest != digest_of_tree(index));
    } catch (const InputError&) {
      continue;
    }
  }
}

}  // namespace artel::test
