#include "lib/store/store.hpp"

#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/store/digest.hpp"
#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"
#include "lib/store/leaves.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

using namespace std::string_literals;

struct OpenStore : Scratch {
  StoreLock lock{path()};
  Store store{path()};

  fs::path sample_tree() const {
    const fs::path tree = *this / "tree";
    fs::create_directories(tree / "sub/empty");
    write_file(tree / "-a \"b\" $c [д]", "text");
    write_file(tree / "sub/run", "");
    fs::permissions(tree / "sub/run", fs::perms::owner_all);
    fs::create_symlink("../nowhere", tree / "sub/link");
    return tree;
  }

  void unpack_bytes(std::string_view bytes, const fs::path& name) const {
    unpack_directory([&bytes] { return std::exchange(bytes, {}); }, *this / name);
  }
};

bool is_executable(const fs::path& path) { return ::access(path.c_str(), X_OK) == 0; }

}  // namespace

TEST_CASE("a digest is BLAKE2b-256") {
  CHECK(to_string(digest_of("abc")) == "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319");
}

TEST_CASE("past one leaf, a digest is that of the leaves' digests") {
  // From Python's hashlib, by the rule in docs/internals/formats.md.
  CHECK(to_string(digest_of(std::string(8192, 'a'))) ==
        "433195dd0bbd0dc8a67e46ab8cce6122adf146359578d18ad26469b499650506");
  CHECK(to_string(digest_of(std::string(8193, 'a'))) ==
        "c7cdca3c2cecabe20663c93db5ab50721852fac4dfe60a38941dee17ce264ca3");
  CHECK(to_string(digest_of(std::string(1'000'000, 'a'))) ==
        "1d46531c8725563de659098d3d4a33fb2ea5e28eb3846cabe92939c503cb493f");
}

TEST_CASE("leaves that are hashed side by side get libsodium's digests") {
  const std::string all = random_bytes((23 * leaf_bytes) + 5);
  for (std::size_t skipped = 0; skipped < all.size(); skipped += leaf_bytes + 1) {
    const std::string_view bytes = std::string_view(all).substr(skipped);
    std::vector<Digest> expected;
    for (std::size_t offset = 0; offset < bytes.size(); offset += leaf_bytes)
      expected.push_back(digest_of_leaf(bytes.substr(offset, leaf_bytes)));
    for (std::size_t lanes = 1; lanes <= lanes_available(); lanes *= 2)
      CHECK(digests_of_leaves(bytes, lanes) == expected);
  }
}

TEST_CASE_FIXTURE(OpenStore, "threads give a file the digest that a stream does, however that is cut") {
  const std::string unit = random_bytes(1'000'003);
  std::string all;
  while (all.size() < 70'000'000) all += unit;
  for (const std::size_t size : {std::size_t{0}, leaf_bytes - 1, leaf_bytes, leaf_bytes + 1, 2 * leaf_bytes,
                                 piece_bytes_max + 1, 3 * piece_bytes_max, all.size()}) {
    const std::string_view bytes = std::string_view(all).substr(0, size);
    write_file(*this / "file", std::string(bytes));
    const Blob blob = store.adopt_file(*this / "file").blob;
    for (const std::size_t cut : {std::size_t{1000}, leaf_bytes, std::size_t{300'001}}) {
      Hasher hasher;
      for (std::size_t offset = 0; offset < size; offset += cut) hasher.add(bytes.substr(offset, cut));
      CHECK(blob == Blob{hasher.digest(), size});
    }
  }
}

TEST_CASE_FIXTURE(OpenStore, "a file is moved in, and copied out as it was") {
  for (const std::size_t size : {std::size_t{0}, inline_file_bytes_max, inline_file_bytes_max + 1}) {
    const std::string bytes = random_bytes(size);
    write_file(*this / "made", bytes);
    fs::permissions(*this / "made", fs::perms::owner_all);
    const Store::Adopted adopted = store.adopt_file(*this / "made");
    CHECK(adopted.blob == Blob{digest_of(bytes), size, true});
    CHECK(adopted.bytes == (size <= inline_file_bytes_max ? std::optional(bytes) : std::nullopt));
    CHECK_FALSE(fs::exists(*this / "made"));

    const fs::path copy = *this / std::to_string(size);
    store.copy_out(adopted.blob, copy);
    CHECK(blob_of_file(copy) == adopted.blob);
    CHECK(fs::hard_link_count(copy) == 1);
  }
  CHECK(store.list().size() == 3);
}

TEST_CASE_FIXTURE(OpenStore, "a file that is made again leaves one sound copy") {
  const Blob blob = store.put("same");
  SUBCASE("the first was sound") {}
  SUBCASE("the first was damaged") { write_file(store.path_of(blob.digest), "sane"); }
  write_file(*this / "made", "same");
  CHECK(store.adopt_file(*this / "made").blob == blob);
  CHECK(store.read(blob.digest) == "same");
  CHECK_FALSE(fs::exists(*this / "made"));
}

TEST_CASE_FIXTURE(OpenStore, "a linked file is copied, so that its other name cannot change the store") {
  write_file(*this / "original", "first");
  SUBCASE("symbolic") { fs::create_symlink("original", *this / "link"); }
  SUBCASE("hard") { fs::create_hard_link(*this / "original", *this / "link"); }
  const Blob blob = store.adopt_file(*this / "link").blob;
  write_file(*this / "original", "second");
  CHECK(store.read(blob.digest) == "first");
}

TEST_CASE_FIXTURE(OpenStore, "a pipe is refused rather than waited for") {
  REQUIRE(::mkfifo((sample_tree() / "pipe").c_str(), 0600) == 0);
  CHECK_MENTIONS(complaint<Error>([&] { store.adopt_file(*this / "tree/pipe"); }), "not a file");
  CHECK_MENTIONS(complaint<Error>([&] { store.adopt_directory(list_directory(*this / "tree"), false); }), "not a file");
  CHECK(fs::is_empty(store.partials()));
}

TEST_CASE_FIXTURE(OpenStore, "a damaged file is removed, and leaves no copy") {
  const Blob blob = store.adopt_directory(list_directory(sample_tree()), false).blob;
  write_file(store.path_of(blob.digest), random_bytes(200'000));
  SUBCASE("copied") { CHECK_THROWS_AS(store.copy_out(blob, *this / "out"), BlobDamaged); }
  SUBCASE("unpacked") { CHECK_THROWS_AS(store.unpack(blob, *this / "out"), BlobDamaged); }
  CHECK_FALSE(fs::exists(*this / "out"));
  CHECK_FALSE(store.has(blob.digest));
  CHECK_THROWS_AS(store.read(blob.digest), BlobMissing);
}

TEST_CASE_FIXTURE(OpenStore, "a directory comes back whole, and packs to the same digest") {
  write_file(sample_tree() / "large", random_bytes(200'000));
  const Blob blob = store.adopt_directory(list_directory(*this / "tree"), false).blob;
  store.unpack(blob, *this / "out/");
  CHECK(read_file(*this / "out/-a \"b\" $c [д]") == "text");
  CHECK(fs::is_empty(*this / "out/sub/empty"));
  CHECK(is_executable(*this / "out/sub/run"));
  CHECK_FALSE(is_executable(*this / "out/large"));
  CHECK(fs::read_symlink(*this / "out/sub/link") == "../nowhere");
  CHECK(store.adopt_directory(list_directory(*this / "out"), false).blob == blob);
}

TEST_CASE_FIXTURE(OpenStore, "unpacking stays inside its target") {
  fs::create_directories(*this / "outside");
  const std::string head = "artel-dir\1";
  const std::string empty_file = "f\0\1x\0\0\0\0\0\0\0\0"s;
  unpack_bytes(head + "d\0\1a"s + empty_file + "ee", "sound");
  CHECK(fs::exists(*this / "sound/a/x"));

  CHECK_THROWS_AS(unpack_bytes(head + "d\0\2.."s + empty_file + "ee", "out"), InputError);
  CHECK_THROWS_AS(unpack_bytes(head + "d\0\12../outside"s + empty_file + "ee", "out"), InputError);
  CHECK_THROWS_AS(unpack_bytes(head + "l\0\1a\0\12../outsided\0\1a"s + empty_file + "ee", "out"), InputError);
  fs::create_directories(*this / "out");
  fs::create_symlink("../outside", *this / "out/a");
  CHECK_THROWS_AS(unpack_bytes(head + "d\0\1a"s + empty_file + "ee", "out"), Error);
  CHECK(fs::is_empty(*this / "outside"));
  CHECK_FALSE(fs::exists(*this / "x"));
  CHECK_MENTIONS(complaint<InputError>([&] { unpack_bytes("artel-dir\3e", "newer"); }), "format 3");
}

TEST_CASE_FIXTURE(OpenStore, "a mangled pack is refused and leaves nothing, or else is exactly what it unpacks to") {
  const std::string pack = *store.adopt_directory(list_directory(sample_tree()), false).bytes;
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string bytes = mangled(pack, random);
    try {
      unpack_bytes(bytes, "out");
    } catch (const Error&) {
      CHECK_FALSE(fs::exists(*this / "out"));
      continue;
    }
    CHECK(store.adopt_directory(list_directory(*this / "out"), false).blob.digest == digest_of(bytes));
    fs::remove_all(*this / "out");
  }
}

TEST_CASE_FIXTURE(OpenStore, "a folder serves one daemon, not even that daemon's child") {
  const pid_t child = ::fork();
  if (child == 0) {
    const std::string text = complaint<InputError>([&] { const StoreLock second(path()); });
    ::_exit(text.find("in use") == std::string::npos ? 1 : 0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_FIXTURE(OpenStore, "a start clears leftovers, keeps files, and refuses a newer store") {
  const Blob blob = store.put("kept");
  write_file(store.partials() / "left", "over");
  lock = StoreLock(path());
  CHECK(fs::is_empty(store.partials()));
  CHECK(store.list() == std::vector{blob.digest});
  fs::create_directory(*this / "store-v2");
  CHECK_MENTIONS(complaint<InputError>([&] { lock = StoreLock(path()); }), "store-v2");
}

TEST_CASE("a full disk is told apart, and leaves no partial file") {
  Scratch disk;
  if (!disk.become_small_disk()) return;
  const StoreLock lock(disk.path());
  const Store store(disk.path());
  const Scratch elsewhere;
  write_file(elsewhere / "file", random_bytes(600'000));
  const Blob blob = store.adopt_file(elsewhere / "file").blob;

  CHECK(store.free_bytes() < blob.size);
  CHECK_THROWS_AS(store.copy_out(blob, disk / "copy"), DiskFull);
  CHECK_THROWS_AS(store.adopt_directory(list_directory(elsewhere.path()), false), DiskFull);
  CHECK_FALSE(fs::exists(disk / "copy"));
  CHECK(fs::is_empty(store.partials()));

  store.remove(blob.digest);
  CHECK_THROWS_AS(store.unpack(store.adopt_directory(list_directory(elsewhere.path()), false).blob, disk / "tree"),
                  DiskFull);
  CHECK_FALSE(fs::exists(disk / "tree"));
}

}  // namespace artel::test
