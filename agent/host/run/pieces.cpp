#include "agent/host/run/pieces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

class PieceFinder {
 public:
  explicit PieceFinder(const fs::path& folder) : folder_(folder) {}

  /// The path ends with a slash. Returns whether there was anything in it.
  bool look_in(const std::string& directory, const std::string& output) {
    const std::size_t before = pieces.size();
    entered_.push_back(fs::canonical(folder_ / directory));
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / directory)) {
      const std::string path = directory + entry.path().filename().native();
      if (!is_safe_path(path)) {
        throw Error(fmt::format("a path in its output {} is longer than {} bytes: {}...", output, path_bytes_max,
                                printable(path.substr(0, name_bytes_max))));
      }
      std::error_code leads_nowhere;
      if (entry.is_regular_file(leads_nowhere)) add(path, output);
      if (!entry.is_directory(leads_nowhere)) continue;
      if (entry.is_symlink() && holds_one_entered(fs::canonical(entry.path())))
        throw Error(fmt::format("the link {} leads to a folder that holds it, so a `foreach` would never end",
                                printable(path)));
      if (!look_in(path + '/', output)) add(path + '/', output);
    }
    entered_.pop_back();
    return pieces.size() > before;
  }

  std::vector<Piece> pieces;

 private:
  bool holds_one_entered(const fs::path& target) const {
    return std::ranges::any_of(entered_, [&target](const fs::path& entered) {
      return std::ranges::mismatch(target, entered).in1 == target.end();
    });
  }

  void add(std::string path, const std::string& output) {
    bytes_ += path.size();
    if (pieces.size() == pieces_max || bytes_ > piece_paths_bytes_max) {
      throw Error(fmt::format("its output {} has more than a `foreach` takes: {} files, with {} of paths; make fewer",
                              output, pieces_max, format_size(piece_paths_bytes_max)));
    }
    pieces.push_back({std::move(path)});
  }

  const fs::path& folder_;
  std::vector<fs::path> entered_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<Piece> find_pieces(const fs::path& folder, const std::vector<std::string>& listed) {
  PieceFinder finder(folder);
  for (const std::string& output : listed) finder.look_in(output, output);
  std::ranges::sort(finder.pieces, {}, &Piece::path);
  return std::move(finder.pieces);
}

}  // namespace artel
