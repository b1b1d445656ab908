#include "cli/byte_display.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/output.hpp"
#include "lib/base/table.hpp"
#include "lib/base/text.hpp"
#include "lib/io/loop.hpp"

namespace artel::cli {
namespace {

constexpr Duration first_drawn_after = 300ms;
constexpr Duration drawn_every = 200ms;
constexpr Duration first_told_after = 1s;
constexpr Duration told_every = 5s;
constexpr Duration rate_window = 4s;

}  // namespace

std::string describe(const ByteProgress& progress, double rate) {
  constexpr std::array verbs{"hashing", "sending", "fetching"};
  std::string line = fmt::format("{} {} of {}", verbs.at(index_of(progress.activity)), format_size(progress.done),
                                 format_size(progress.total));
  if (rate < 1) return line;
  const double seconds = std::min(static_cast<double>(progress.total - progress.done) / rate, 1e8);
  return fmt::format("{}, {}/s, {} left", line, format_size(static_cast<std::uint64_t>(rate)),
                     format_duration(std::chrono::ceil<std::chrono::seconds>(from_seconds(seconds))));
}

void ByteDisplay::update(const ByteProgress& progress) {
  if (progress.done >= progress.total) return end();
  const Sample now{Loop::now(), progress.done - std::min(progress.done, progress.passed_over)};
  if (!older_) {
    older_ = newer_ = now;
    due_ = now.time + (terminal_width() ? first_drawn_after : first_told_after);
  }
  if (now.time < due_) return;
  if (now.time - newer_.time >= rate_window) older_ = std::exchange(newer_, now);
  const double rate =
      static_cast<double>(now.moved - std::min(now.moved, older_->moved)) / to_seconds(now.time - older_->time);
  const std::optional<std::size_t> width = terminal_width();
  due_ = now.time + (width ? drawn_every : told_every);
  is_drawn_ = width.has_value();
  width ? show_transient(cut_to(describe(progress, rate), *width - 1)) : note(describe(progress, rate));
}

void ByteDisplay::end() {
  older_.reset();
  if (std::exchange(is_drawn_, false)) show_transient("");
}

}  // namespace artel::cli
