#pragma once

#include <string>
#include <vector>

#include "lib/task/file/disk.hpp"
#include "lib/task/file/glob_index.hpp"
#include "lib/task/file/outputs.hpp"
#include "lib/task/file/pattern_index.hpp"

namespace artel::task_file {

/// Looks up paths and globs in one tree: the outputs, laid over the files on disk. Every method may throw Mistake.
class Finder {
 public:
  Finder(const Outputs& outputs, Disk& disk, const PatternIndex* unmade = nullptr)
      : outputs_(outputs), disk_(disk), unmade_(unmade) {}

  struct Matches {
    Glob glob;
    std::vector<std::string> paths;
  };
  /// The paths that a glob matches, and the output directories in which it might match something. Brackets stand for
  /// themselves if anything matches that way, so that `scan[1].png` names the file that it seems to.
  Matches match(const Expansion& expansion);

  /// An output, or else the spelling of something to ship.
  struct Source {
    std::optional<FileId> made;
    std::string_view shipped;  // Lasts as long as the Disk.
  };
  /// Those of `match`, for a glob that may have a `**`. One may come twice.
  std::vector<std::string> paths_of(const Expansion& expansion);

  /// What an entry of `inputs` or `results` stands for.
  std::vector<Source> sources_of(const Expansion& expansion);

  /// For a path that stands for nothing: a near miss in its folder, or else `advice`.
  std::string suggest(std::string_view path, std::string_view advice) const;

  std::size_t glob_steps() const { return budget_.spent(); }

 private:
  /// All that lies at one depth below a folder.
  struct Layer {
    GlobIndex all;
    GlobIndex made_directories;
  };

  std::vector<std::string> search(const Glob& glob);
  Layer list_layer(const std::string& base, const Layer* above, bool sees_hidden);
  std::vector<std::string> children_of(std::string_view folder, bool with_disk) const;
  std::optional<std::string> spelling_of(std::string_view path);
  bool is_written_into(const std::string& spelling);
  void add_sources(std::string_view path, std::vector<Source>& sources);

  const Outputs& outputs_;
  Disk& disk_;
  const PatternIndex* unmade_;
  GlobBudget budget_;
  StringMap<Layer> layers_;
  StringMap<std::vector<Source>> folders_;
};

}  // namespace artel::task_file
