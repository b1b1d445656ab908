#include "cli/output.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "lib/io/descriptor.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t default_width = 80;

bool is_stderr_in_mid_line = false;

/// False, with errno set, if the descriptor takes no more.
bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor has made it non-blocking.
      pollfd room{.fd = descriptor, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

bool starts_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

}  // namespace

void print(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE) throw OutputClosed();
  checked(-1, "write to standard output");
}

void print_line(std::string_view line) { print(fmt::format("{}\n", line)); }

void print_on_stderr(std::string_view text) {
  write_all(STDERR_FILENO, text);
  is_stderr_in_mid_line = !text.ends_with('\n');
}

void note(std::string_view line) {
  if (terminal_width()) show_transient("");
  print_on_stderr(fmt::format("{}{}\n", is_stderr_in_mid_line ? "\n" : "", line));
}

std::optional<std::size_t> terminal_width() {
  winsize size{};
  const char* kind = std::getenv("TERM");
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return {};
  return size.ws_col > 0 ? size.ws_col : default_width;
}

void show_transient(std::string_view line) { write_all(STDERR_FILENO, fmt::format("\r{}\033[K", line)); }

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_a_character));
}

std::string cut_to(std::string_view text, std::size_t characters) {
  if (characters_in(text) <= characters) return std::string(text);
  std::size_t end = 0;
  for (std::size_t seen = 0; (seen += starts_a_character(text[end]) ? 1 : 0) < characters;) ++end;
  return std::string(text.substr(0, end)) + (characters > 0 ? "…" : "");
}

std::string tabulate(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text.append(row[i]).append(widths[i] - characters_in(row[i]) + 2, ' ');
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace artel::cli
