#include "agent/host/run/idle_copies.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <sstream>
#include <unordered_set>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/scratch.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

/// Each run with such an input lists them.
constexpr std::size_t idle_copies_max = 1000;

}  // namespace

std::vector<IdleCopies::Copy> IdleCopies::list() const {
  std::vector<Copy> copies;
  for (std::string& name : list_names(folder_)) {
    Copy copy;
    std::string digest;
    std::istringstream fields(name);
    fields >> copy.since >> digest >> copy.blob.size >> copy.blob.executable >> copy.fingerprint;
    const std::optional<Digest> parsed = parse_digest(digest);
    if (!fields || !parsed) continue;
    copy.blob.digest = *parsed;
    copy.name = std::move(name);
    copies.push_back(std::move(copy));
  }
  std::ranges::sort(copies, {}, &Copy::since);
  return copies;
}

std::optional<std::uint64_t> IdleCopies::take(const Blob& blob, const std::filesystem::path& to) const {
  const std::vector<Copy> copies = list();
  // The newest is the likeliest to be in memory.
  for (const Copy& copy : copies | std::views::reverse) {
    if (copy.blob == blob && std::rename((folder_ / copy.name).c_str(), to.c_str()) == 0) return copy.fingerprint;
  }
  return std::nullopt;
}

void IdleCopies::put(const Blob& blob, const std::filesystem::path& from, std::uint64_t fingerprint,
                     std::uint64_t bytes_max) const {
  const std::string name = fmt::format("{} {} {} {:d} {}", std::chrono::steady_clock::now().time_since_epoch().count(),
                                       to_string(blob.digest), blob.size, blob.executable, fingerprint);
  mkdir(folder_.c_str(), S_IRWXU);
  if (std::rename(from.c_str(), (folder_ / name).c_str()) != 0) return;

  const std::vector<Copy> copies = list();
  std::uint64_t bytes = 0;
  for (std::size_t count = 0; const Copy& copy : copies | std::views::reverse) {
    const bool is_too_much = (bytes += copy.blob.size) > bytes_max && copy.blob.digest != blob.digest;
    if (is_too_much || ++count > idle_copies_max) remove(copy);
  }
}

void IdleCopies::remove(std::span<const Digest> digests) const {
  const std::vector<Copy> copies = list();
  if (copies.empty()) return;
  const std::unordered_set<Digest> unwanted(digests.begin(), digests.end());
  for (const Copy& copy : copies) {
    if (unwanted.contains(copy.blob.digest)) remove(copy);
  }
}

void IdleCopies::remove_all() const {
  for (const Copy& copy : list()) remove(copy);
}

/// It is taken first, so that no run gets what is left of it.
void IdleCopies::remove(const Copy& copy) const {
  const std::filesystem::path aside = partial_in(folder_);
  if (std::rename((folder_ / copy.name).c_str(), aside.c_str()) == 0) remove_tree(aside);
}

}  // namespace artel
