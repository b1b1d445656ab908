#include "lib/client/results.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <exception>

#include "lib/base/text.hpp"
#include "lib/client/cargo.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_obstacle(const fs::path& obstacle, std::string_view problem) {
  throw InputError(fmt::format("{} {}; move it away, or get the results into another folder with -o",
                               printable(obstacle.native()), problem));
}

void make_parents(fs::path folder, const fs::path& path) {
  for (const fs::path& name : path.parent_path()) {
    folder /= name;
    const fs::file_status found = fs::symlink_status(folder);
    if (fs::is_symlink(found)) refuse_obstacle(folder, "is a symbolic link, and results are never written through one");
    if (fs::exists(found) && !fs::is_directory(found)) refuse_obstacle(folder, "is a file, where a folder must go");
    fs::create_directory(folder);
  }
}

void swap_in(const fs::path& ready, const fs::path& target) {
  const std::string action = "replace " + printable(target.native());
  const int result = renameat2(AT_FDCWD, ready.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE);
  if (result == 0 || errno != EINVAL) {
    checked(result, action);
    return;
  }
  // NFS cannot swap. There the name is absent for a moment, but never half-written.
  const fs::path aside = ready.native() + ".old";
  fs::rename(target, aside);
  fs::rename(ready, target);
  fs::rename(aside, ready);
}

void unpack(const fs::path& pack, const fs::path& directory) {
  FileReader reader(pack);
  const auto next_piece = [&] {
    throw_if_interrupted();
    return reader.next();
  };
  unpack_directory(next_piece, directory);
  fs::remove(pack);
}

void deliver(const Connection& connection, const Cargo& result, TemporaryFolder& scratch, const fs::path& folder) {
  if (!fs::exists(result.file)) {
    if (const std::vector<Address> absent = connection.absent_boards(); !absent.empty()) {
      throw ConnectionError(fmt::format("the boards that answer lack {}; try again when {} is back",
                                        printable(result.name), printable(fmt::to_string(fmt::join(absent, " or ")))));
    }
    throw Refusal(fmt::format("the board's copy of {} is missing or damaged; run the task again to remake it",
                              printable(result.name)));
  }
  fs::path ready = result.file;
  if (result.name.ends_with('/')) unpack(result.file, ready = scratch.new_path());
  place_result(ready, folder, result.name);
}

}  // namespace

std::vector<std::string> get_results(Connection& connection, const std::vector<ResultFile>& manifest,
                                     const fs::path& folder) {
  if (manifest.empty()) return {};
  prepare_results_folder(folder);
  TemporaryFolder scratch(folder);
  std::vector<Cargo> cargo;
  for (const ResultFile& result : manifest) {
    if (!is_safe_path(result.path)) throw Refusal("the board lists a result that lies outside the task's folder");
    cargo.push_back({result.blob, scratch.new_path(), result.path});
  }
  download(connection, cargo);

  std::vector<std::string> paths;
  std::exception_ptr first_problem;
  for (const Cargo& result : cargo) {
    try {
      deliver(connection, result, scratch, folder);
      paths.push_back(result.name);
    } catch (const std::runtime_error&) {
      if (!first_problem) first_problem = std::current_exception();
    }
  }
  if (first_problem) std::rethrow_exception(first_problem);
  return paths;
}

void prepare_results_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw InputError(fmt::format("cannot put results into {}: {}; choose another folder with -o",
                                 printable(folder.native()), error.message()));
  }
}

void place_result(const fs::path& ready, const fs::path& folder, std::string_view path) {
  const bool is_directory = path.ends_with('/');
  if (is_directory) path.remove_suffix(1);
  make_parents(folder, path);
  const fs::path target = folder / path;
  const fs::file_status found = fs::symlink_status(target);
  if (!is_directory && fs::is_directory(found)) refuse_obstacle(target, "is a folder, where a file must go");
  if (is_directory && fs::exists(found)) {
    swap_in(ready, target);
  } else {
    fs::rename(ready, target);
  }
}

}  // namespace artel
