#include "lib/task/import/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace artel::task_file {
namespace {

constexpr std::size_t remarks_shown_max = 20;

}  // namespace

std::string at(const Place& place, std::string_view text) {
  return printable(fmt::format("{}:{}: {}", place.file, place.line, text));
}

void Remarks::add_reason(const std::string& reason) {
  if (std::ranges::find(refusals_, reason) == refusals_.end()) refusals_.push_back(reason);
  if (refusals_.size() == remarks_shown_max) throw_if_refused();
}

void Remarks::throw_if_refused() const {
  if (!refusals_.empty()) throw Refusals(refusals_);
}

std::vector<std::string> Remarks::notes() const {
  std::vector<std::string> lines;
  for (const auto& [topic, subjects] : notes_) {
    std::string line = fmt::format("{}: {}", topic, fmt::join(std::views::take(subjects, remarks_shown_max), ", "));
    if (subjects.size() > remarks_shown_max) line += fmt::format(" and {} more", subjects.size() - remarks_shown_max);
    lines.push_back(printable(line));
  }
  return lines;
}

}  // namespace artel::task_file
