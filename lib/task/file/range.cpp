#include "lib/task/file/range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

std::uint64_t distance_between(std::int64_t low, std::int64_t high) {
  return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
}

}  // namespace

Numbers::Numbers(const Axis::Range& range, const Scope& scope) {
  const std::string from = expand(range.first, scope).text;
  const std::string to = expand(range.last, scope).text;
  const auto first = parse_integer(from);
  const auto last = parse_integer(to);
  if (!first || !last) {
    refuse("the range {} does not run between two whole numbers; write it like 1..10", quote(from + ".." + to));
  }
  first_ = *first;
  last_ = *last;
  if (!range.step.empty()) {
    const std::string by = expand(range.step, scope).text;
    const std::int64_t step = parse_integer(by).value_or(0);
    if (step < 1) refuse("the range's step {} is no whole number above 0; write it like 10..500..10", quote(by));
    step_ = static_cast<std::uint64_t>(step);
  }
  // `1..0` is how a computed range says that it is empty. Anything further back is more likely a slip.
  if (last_ < first_ && distance_between(last_, first_) > step_)
    refuse("the range {}..{} runs backwards; put the smaller number first", from, to);

  const auto padding = [](const std::string& end) {
    return end.starts_with('0') || end.starts_with("-0") ? end.size() : 1;
  };
  // The last end may be an outer loop's number, which has zeros in some rounds and not in others.
  width_ = std::max(padding(from), range.last.starts_with('$') ? 1 : padding(to));
  if (width_ > name_bytes_max) refuse("the range's numbers have over {} digits; drop some zeros", name_bytes_max);
}

std::optional<std::int64_t> Numbers::from(std::int64_t least) const {
  const std::uint64_t index = least <= first_ ? 0 : ((distance_between(first_, least) - 1) / step_) + 1;
  return index < count() ? std::optional(at(index)) : std::nullopt;
}

std::uint64_t Numbers::count() const {
  if (last_ < first_) return 0;
  return std::min(distance_between(first_, last_) / step_, std::numeric_limits<std::uint64_t>::max() - 1) + 1;
}

std::int64_t Numbers::at(std::uint64_t index) const {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(first_) + (index * step_));
}

std::string Numbers::spell(std::int64_t number) const { return fmt::format("{:0{}}", number, width_); }

}  // namespace artel::task_file
