#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/task/file/scope.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// The numbers of a range, which may be far too many to list.
class Numbers {
 public:
  /// Throws Mistake.
  Numbers(const Axis::Range& range, const Scope& scope);

  /// The lowest of them that is at least this.
  std::optional<std::int64_t> from(std::int64_t least) const;

  /// Saturates.
  std::uint64_t count() const;

  std::int64_t at(std::uint64_t index) const;

  /// With the zeros that the range has.
  std::string spell(std::int64_t number) const;

 private:
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  std::uint64_t step_ = 1;
  std::size_t width_ = 1;
};

/// All of it, to look for variables in.
inline std::string text_of(const Axis::Range& range) { return range.first + ' ' + range.last + ' ' + range.step; }

}  // namespace artel::task_file
