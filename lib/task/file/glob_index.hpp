#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/task/file/glob.hpp"

namespace artel::task_file {

/// Counts the paths that globs list, index or try, and throws Mistake past the limit.
class GlobBudget {
 public:
  void spend(std::size_t steps);
  std::size_t spent() const { return spent_; }

 private:
  std::size_t spent_ = 0;
};

/// Paths of one depth, which many similar globs can search without each trying them all.
///
/// The globs that a loop makes, such as `state/*/7` and `state/*/8`, differ only in their literal text. They share a
/// *shape*: where that text sits and how long it is. Once a shape has come a few times, the paths are hashed by the
/// bytes that they have in those places, and a glob tries only the paths that hash like its own text.
class GlobIndex {
 public:
  /// All paths are added before the first search.
  void add(std::string path) { paths_.push_back(std::move(path)); }
  const std::vector<std::string>& paths() const { return paths_; }

  /// The paths that the glob's first `depth` parts match, in the order they were added.
  std::vector<std::string_view> search(const Glob& glob, std::size_t depth, GlobBudget& budget);

 private:
  struct Ends {
    std::size_t prefix = 0;
    std::size_t suffix = 0;
    auto operator<=>(const Ends&) const = default;
  };
  struct Shape {
    std::vector<Ends> ends;       // The lengths of the text at both ends of each part...
    std::size_t middle_part = 0;  // ...and of the longest text between two wildcards.
    std::size_t middle = 0;
    auto operator<=>(const Shape&) const = default;
  };
  struct Posting {
    std::uint32_t hash = 0;
    std::uint32_t path = 0;
    auto operator<=>(const Posting&) const = default;
  };
  struct Postings {
    std::size_t searches = 0;
    std::vector<Posting> sorted;
  };

  static std::pair<Shape, std::uint32_t> outline(std::span<const NamePattern> parts);
  std::vector<Posting> hash_paths(const Shape& shape, GlobBudget& budget) const;

  std::vector<std::string> paths_;
  std::map<Shape, Postings> by_shape_;
};

}  // namespace artel::task_file
