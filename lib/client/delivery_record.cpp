#include "lib/client/delivery_record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view record_heading = "artel-delivered";
constexpr int record_version = 1;

}  // namespace

DeliveredFile describe_delivered(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) return {digest_of("link " + fs::read_symlink(path).native())};
  if (fs::is_directory(status)) return {digest_of("directory")};
  const Blob blob = blob_of_file(path);
  return {blob.digest, blob.size};
}

DeliveryRecord::DeliveryRecord(fs::path folder) : folder_(std::move(folder)) {
  if (std::error_code absent; !fs::is_regular_file(folder_ / file_name, absent)) return;
  std::ifstream file(folder_ / file_name, std::ios::binary);
  std::string heading;
  int version = 0;
  if (file >> heading >> version && heading == record_heading && version > record_version) {
    throw InputError(fmt::format("{} is in format {}, and this release reads format {}; upgrade artel",
                                 printable((folder_ / file_name).native()), version, record_version));
  }
  std::string digest;
  std::string command;
  std::string path;
  std::uint64_t size = 0;
  std::uint64_t task = 0;
  // The files after an entry that is damaged become the user's, which loses nothing.
  while (file >> digest >> std::dec >> size >> std::hex >> task >> command >> std::quoted(path) && is_safe_path(path)) {
    files.emplace(path, DeliveredFile{parse_digest(digest).value_or(Digest{}), size, TaskId{task},
                                      parse_digest(command).value_or(Digest{})});
  }
}

bool DeliveryRecord::is_untouched(const std::string& path) const try {
  const auto [first, last] = files.equal_range(path);
  if (first == last) return false;
  const fs::path place = folder_ / path;
  const std::uint64_t size = fs::is_regular_file(fs::symlink_status(place)) ? fs::file_size(place) : 0;
  if (std::none_of(first, last, [&](const auto& file) { return file.second.size == size; })) return false;
  const Digest digest = describe_delivered(place).digest;
  return std::any_of(first, last, [&](const auto& file) { return file.second.digest == digest; });
} catch (const std::runtime_error&) {
  return false;
}

std::set<std::string> DeliveryRecord::left_by(const Task& task) const {
  if (files.empty()) return {};
  std::unordered_set<Digest> commands;
  for (const Rule& rule : task.rules) commands.insert(digest_of(rule.run));
  std::unordered_set<std::string_view> outputs;
  for (const File& file : task.files) {
    if (file.maker) outputs.insert(without_slash(file.path));
  }
  std::set<TaskId> versions;
  for (const auto& [path, file] : files) {
    for (std::string_view above = path; !above.empty(); above = parent_of(above)) {
      if (outputs.contains(above)) versions.insert(file.task);
    }
  }
  std::set<std::string> left;
  for (const auto& [path, file] : files) {
    if (versions.contains(file.task) || commands.contains(file.command)) left.insert(left.end(), path);
  }
  return left;
}

void DeliveryRecord::save(const fs::path& partial) const {
  std::ostringstream text;
  text << record_heading << ' ' << record_version << '\n';
  for (const auto& [path, file] : files) {
    text << fmt::format("{} {} {} {} ", to_string(file.digest), file.size, to_string(file.task),
                        to_string(file.command))
         << std::quoted(path) << '\n';
  }
  NewFile saved(partial, false);
  saved.write(text.view());
  saved.keep_as(folder_ / file_name);
}

}  // namespace artel
