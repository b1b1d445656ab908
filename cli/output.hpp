#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Results go to stdout; progress and remarks go to stderr. Users' text must have been made printable.
namespace artel::cli {

/// Whoever read stdout has gone, as `head` does.
class OutputClosed : public std::exception {};

void print(std::string_view text);
void print_line(std::string_view line);

void print_on_stderr(std::string_view text);
/// A line of its own on stderr, in place of any transient one.
void note(std::string_view line);

/// The columns of stderr, if it is a terminal that can redraw a line.
std::optional<std::size_t> terminal_width();
/// Shows a line on that terminal until the next is written.
void show_transient(std::string_view line);

/// Of UTF-8. Each is taken to fill one column.
std::size_t characters_in(std::string_view text);
/// No longer than this, with `…` for what is cut off.
std::string cut_to(std::string_view text, std::size_t characters);

using Row = std::vector<std::string>;
/// Lines of aligned columns.
std::string tabulate(const std::vector<Row>& rows);

}  // namespace artel::cli
