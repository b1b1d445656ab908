#include "cli/log_printer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

/// A line that grows longer than this is broken.
constexpr std::size_t open_line_bytes_max = log_head_bytes + log_tail_bytes;

std::string label_of(const LogChunk& chunk) {
  if (chunk.attempts == 1) return printable(chunk.subtask);
  return printable(fmt::format("{} (attempt {} on {})", chunk.subtask, chunk.attempt, chunk.agent));
}

/// Keeps tabs. A carriage return, with which progress bars redraw themselves, begins a new line.
std::string for_terminal(std::string_view line, std::string_view prefix) {
  std::string shown(prefix);
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  while (line.starts_with('\r')) line.remove_prefix(1);
  for (std::size_t end = 0; (end = line.find_first_of("\t\r")) != std::string_view::npos; line.remove_prefix(end + 1)) {
    shown += printable(line.substr(0, end));
    shown += line[end] == '\t' ? "\t" : fmt::format("\n{}", prefix);
  }
  return shown + printable(line) + '\n';
}

}  // namespace

LogPrinter::LogPrinter(Style style, bool spares_stdout)
    : style_(style),
      spares_stdout_(spares_stdout),
      is_terminal_{isatty(STDOUT_FILENO) != 0, isatty(STDERR_FILENO) != 0} {}

void LogPrinter::show(const LogChunk& chunk) {
  const OutputStream output_stream = chunk.log.output_stream;
  std::string open = std::move(open_lines_[chunk.log]);
  open_lines_.erase(chunk.log);
  if (style_ == Style::bytes && (!chunk.bytes.empty() || !open.empty())) tell_of_attempt(chunk);
  if (chunk.cut > 0) {
    show_lines(chunk, std::exchange(open, {}));
    tell_of_cut(chunk);
  }
  if (style_ == Style::bytes && !goes_to_terminal(output_stream)) return write(output_stream, chunk.bytes);

  open += chunk.bytes;
  const bool takes_all = chunk.is_last || open.size() > open_line_bytes_max;
  const std::size_t whole =
      takes_all ? open.size() : open.find_last_of(goes_to_terminal(output_stream) ? "\n\r" : "\n") + 1;
  show_lines(chunk, std::string_view(open).substr(0, whole));
  if (whole < open.size()) open_lines_[chunk.log] = open.substr(whole);
}

void LogPrinter::tell_of_attempt(const LogChunk& chunk) {
  if (std::exchange(attempt_, chunk.log.claim) == chunk.log.claim || chunk.attempts == 1) return;
  note(fmt::format("--- {} ---", label_of(chunk)));
}

void LogPrinter::tell_of_cut(const LogChunk& chunk) {
  if (style_ == Style::json) return print_line(log_json(chunk, {}, chunk.cut));
  note(fmt::format("--- {}: {} of {} cut here ---", label_of(chunk), format_size(chunk.cut),
                   to_string(chunk.log.output_stream)));
}

void LogPrinter::show_lines(const LogChunk& chunk, std::string_view text) {
  const OutputStream output_stream = chunk.log.output_stream;
  const std::string prefix = style_ == Style::labelled ? label_of(chunk) + " | " : "";
  std::string shown;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (style_ == Style::json) {
      shown += log_json(chunk, line, 0) + '\n';
    } else if (goes_to_terminal(output_stream)) {
      shown += for_terminal(line, prefix);
    } else {
      shown.append(prefix).append(line).append(line.ends_with('\n') ? "" : "\n");
    }
    // Labels can make a page of short lines many times larger.
    if (text.empty() || shown.size() > log_head_bytes)
      write(style_ == Style::json ? OutputStream::out : output_stream, std::exchange(shown, {}));
  }
}

void LogPrinter::write(OutputStream output_stream, std::string_view text) {
  if (text.empty()) return;
  if (goes_to_terminal(output_stream) && terminal_width()) show_transient("");
  goes_to_stdout(output_stream) ? print(text) : print_on_stderr(text);
}

bool LogPrinter::goes_to_terminal(OutputStream output_stream) const {
  return style_ != Style::json && is_terminal_.at(goes_to_stdout(output_stream) ? 0 : 1);
}

}  // namespace artel::cli
