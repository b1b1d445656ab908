#include "lib/task/file/mistake.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace artel::task_file {
namespace {

constexpr std::size_t quoted_bytes_max = 200;
constexpr std::size_t compared_bytes_max = 100;

/// Letters added, dropped, changed, or swapped with a neighbour.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> previous = row;
  std::vector<std::size_t> older = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

void throw_as_input_error(const Mistake& mistake, std::span<const std::string> files) {
  const std::string& file = files[std::min(mistake.line >> line_bits, files.size() - 1)];
  const std::string line = mistake.line == 0 ? "" : fmt::format(":{}", line_in_its_file(mistake.line));
  const std::string place = file.empty() ? "" : fmt::format("{}{}: ", file, line);
  const std::string subtask = mistake.subtask.empty() ? "" : fmt::format("in {}, ", mistake.subtask);
  throw InputError(printable(place + subtask + mistake.what()));
}

std::string quote(std::string_view text) {
  return fmt::format("'{}{}'", text.substr(0, quoted_bytes_max), text.size() > quoted_bytes_max ? "..." : "");
}

Suggestion::Suggestion(std::string_view typed)
    : typed_(typed), edits_to_beat_(1 + std::min<std::size_t>(typed.size() / 3, 2)) {}

void Suggestion::consider(std::string_view candidate) {
  const auto [shorter, longer] = std::minmax({typed_.size(), candidate.size()});
  if (longer > compared_bytes_max || longer - shorter >= edits_to_beat_ || candidate == typed_) return;
  if (const std::size_t edits = edits_between(typed_, candidate); edits < edits_to_beat_) {
    edits_to_beat_ = edits;
    best_ = candidate;
  }
}

std::string Suggestion::or_else(std::string_view advice) const {
  return best_.empty() ? std::string(advice) : fmt::format("did you mean {}?", quote(best_));
}

}  // namespace artel::task_file
