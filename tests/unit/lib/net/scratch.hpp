#pragma once

#include <doctest/doctest.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "lib/base/random.hpp"
#include "lib/io/loop.hpp"

namespace artel::test {

namespace fs = std::filesystem;

inline void write_file(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::string random_bytes(std::size_t size, std::uint64_t seed = 1) {
  Random random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  return bytes;
}

/// Cuts the bytes short, or overwrites a few of them.
inline std::string mangled(std::string bytes, Random& random) {
  if (random.chance(0.3)) return bytes.substr(0, random.below(bytes.size()));
  for (auto left = random.between(1, 4); left > 0; --left) {
    bytes[random.below(bytes.size())] = static_cast<char>(random.next());
  }
  return bytes;
}

/// Turns the loop until the condition holds, and fails the test rather than hang.
inline void await(Loop& loop, const std::function<bool()>& condition) {
  Timer deadline(loop, [] { FAIL("waited a minute in vain"); });
  deadline.set_after(60s);
  // What a worker changes on disk wakes no loop.
  std::optional<Timer> tick;
  tick.emplace(loop, [&tick] { tick->set_after(10ms); }).set_after(10ms);
  loop.run_until(condition);
}

/// A folder that goes away with the test.
class Scratch {
 public:
  Scratch() {
    std::string name = fs::temp_directory_path() / "artel-test-XXXXXX";
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (mounted_) ::umount2(path_.c_str(), MNT_DETACH);
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  /// Turns the folder into a disk of 1 MiB that only this process sees. Call it before starting any thread.
  bool become_small_disk() {
    mounted_ = enter_mount_namespace() && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               ::mount("artel-test", path_.c_str(), "tmpfs", 0, "size=1m") == 0;
    if (!mounted_) MESSAGE("skipped: this system lets us make no mount namespace");
    return mounted_;
  }
  void fill_disk() const { write_file(path_ / "ballast", std::string(std::size_t{1} << 20U, 'x')); }
  void free_disk() const { fs::remove(path_ / "ballast"); }

 private:
  static bool enter_mount_namespace() {
    if (::unshare(CLONE_NEWNS) == 0) return true;
    const auto onto_itself = [](unsigned id) { return std::to_string(id) + ' ' + std::to_string(id) + " 1"; };
    const std::string user = onto_itself(::getuid());
    const std::string group = onto_itself(::getgid());
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
    return true;
  }

  fs::path path_;
  bool mounted_ = false;
};

/// The text of the exception, of this type, that the action throws.
template <class Thrown>
std::string complaint(const Action& action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace artel::test

#define CHECK_MENTIONS(text, part)                                       \
  do {                                                                   \
    const std::string whole = (text);                                    \
    CHECK_MESSAGE(whole.find(part) != std::string::npos, "in: ", whole); \
  } while (false)
