#include "lib/task/file/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/plain_text.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::string_view without_spaces(std::string_view cell) {
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00a0", "\u200b"}) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

struct Record {
  std::size_t line = 0;
  std::vector<std::string> cells;
};

/// RFC 4180, but for spaces around a cell, and quotes inside a cell that does not start with one.
class RecordReader {
 public:
  RecordReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// The next that is not blank.
  std::optional<Record> next() {
    while (!rest_.empty()) {
      Record record{line_};
      do {
        record.cells.emplace_back(without_spaces(cell()));
        if (record.cells.size() > sheet_columns_max) {
          refuse_at(record.line, "the row has over {} cells; keep one sample in each row", sheet_columns_max);
        }
      } while (take(1) != "\n");
      if (!std::ranges::all_of(record.cells, &std::string::empty)) return record;
    }
    return std::nullopt;
  }

 private:
  std::string_view take(std::size_t bytes) {
    const std::string_view taken = take_bytes(rest_, bytes);
    line_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
    return taken;
  }

  std::string_view take_unquoted() { return take(rest_.find_first_of(std::string{separator_, '\n'})); }

  std::string cell() {
    take(rest_.find_first_not_of(' '));
    if (!rest_.starts_with('"')) return std::string(take_unquoted());
    const std::size_t opened = line_;
    std::string text;
    for (bool is_first = true; rest_.starts_with('"'); is_first = false) {
      const std::size_t close = rest_.find('"', 1);
      if (close == std::string_view::npos) refuse_at(opened, "a quote is never closed; close it, or remove it");
      text += take(close).substr(is_first ? 1 : 0);
      take(1);
    }
    if (!without_spaces(take_unquoted()).empty()) {
      refuse_at(opened, "text follows a closing quote; put quotes around the whole cell, and double those inside it");
    }
    return text;
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

/// The commonest outside quotes in the first line that has anything else; a tab wins wherever there is one.
char separator_of(std::string_view text, char by_default) {
  const std::size_t first = std::min(text.find_first_not_of(" \t\n,;|"), text.size() - 1);
  std::map<char, std::size_t> counts;
  bool is_quoted = false;
  for (const char character : text.substr(text.substr(0, first).rfind('\n') + 1)) {
    if (character == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (character == '\n') break;
    ++counts[character];
  }
  if (counts['\t'] > 0) return '\t';
  const char best = std::ranges::max({';', ',', '|'}, {}, [&](char separator) { return counts[separator]; });
  return counts[best] > 0 ? best : by_default;
}

/// Spreadsheets save columns that were once used, with nothing in them.
std::vector<std::string> named_cells(const Record& header, Record record) {
  const auto is_named = [&](std::size_t column) {
    return column < header.cells.size() && !header.cells[column].empty();
  };
  std::vector<std::string> cells;
  for (std::size_t column = 0; column < std::max(header.cells.size(), record.cells.size()); ++column) {
    const bool is_there = column < record.cells.size();
    if (is_named(column) && !is_there) {
      refuse_at(record.line, "the row ends before the column {}; give it a cell for each, or remove it",
                quote(header.cells[column]));
    }
    if (is_there && record.cells[column].size() > text_bytes_max) {
      refuse_at(record.line, "a cell is over {} bytes; put it in a file, and name that", text_bytes_max);
    }
    if (is_named(column)) {
      cells.push_back(std::move(record.cells[column]));
    } else if (column > 0 && is_there && !record.cells[column].empty()) {
      refuse_at(record.line,
                "{} is in column {}, which line {} does not name; the first row must name every column, with no title "
                "above it, and a cell that holds the separator needs quotes",
                quote(record.cells[column]), column + 1, header.line);
    }
  }
  return cells;
}

/// Whether the last row calls itself a total, and is one in some column. Either alone may well be data.
bool ends_with_totals(const std::vector<std::vector<std::string>>& rows) {
  const auto is_label = [](const std::string& cell) {
    const std::string label = lower_case(cell);
    return label.starts_with("total") || label == "sum" || label == "grand total";
  };
  if (rows.size() < 3 || std::ranges::none_of(rows.back(), is_label)) return false;
  for (std::size_t column = 0; column < rows.back().size(); ++column) {
    const double total = parse_number(rows.back()[column]).value_or(0);
    double sum = 0;
    for (const auto& row : std::span(rows).first(rows.size() - 1)) sum += parse_number(row[column]).value_or(0);
    if (std::abs(sum - total) < 1e-9 * std::abs(total)) return true;
  }
  return false;
}

/// pandas and R write the rows' labels first, with no name above them. Labels that only count the rows say nothing.
bool has_row_labels(const Record& header, RecordReader rows) {
  if (header.cells.size() < 2 || !header.cells[0].empty()) return false;
  std::optional<std::int64_t> expected;
  while (const std::optional<Record> row = rows.next()) {
    const std::optional<std::int64_t> number = parse_integer(row->cells[0]);
    if (!expected && (number == 0 || number == 1)) expected = number;
    if (!row->cells[0].empty() && (!number || number != expected)) return true;
    if (expected) ++*expected;
  }
  return false;
}

Sheet parse_sheet(std::string text, char separator) {
  // Excel's own way to name the separator. Spaces keep the lines' numbers.
  if (text.starts_with("sep=") && text.find('\n') == 5) {
    separator = text[4];
    text.replace(0, 5, " ");
  } else {
    separator = separator_of(text, separator);
  }
  RecordReader reader(text, separator);
  Record header = reader.next().value_or(Record{1});
  if (has_row_labels(header, reader)) header.cells[0] = "column1";
  Sheet sheet;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (header.cells[column].empty()) continue;
    std::string name = variable_for(header.cells[column], column);
    if (std::ranges::count(sheet.columns, name) > 0) {
      refuse_at(header.line, "two columns give the variable {}; rename one", quote(name));
    }
    sheet.columns.push_back(std::move(name));
  }
  std::map<std::vector<std::string>, std::size_t> lines{{named_cells(header, header), header.line}};
  std::size_t line = header.line;
  while (std::optional<Record> record = reader.next()) {
    line = record->line;
    if (record->cells.front().starts_with('#') && record->cells.size() < sheet.columns.size())
      refuse_at(line, "only lines above the header can be comments; move this one up, or remove it");
    if (record->cells.front().starts_with('#') && sheet.remark.empty())
      sheet.remark =
          fmt::format("{}: the row starts with '#', and counts like any other; to leave it out, remove it", line);
    const auto [first, is_new] = lines.emplace(named_cells(header, std::move(*record)), line);
    if (!is_new) refuse_at(line, "the row repeats the one on line {}; remove one", first->second);
    if (sheet.rows.size() == subtasks_max) refuse_at(line, "the sheet has over {} rows; split it", subtasks_max);
    sheet.rows.push_back(first->first);
  }
  if (sheet.rows.empty()) refuse_at(header.line, "the sheet has no rows; name the columns in one, and add some below");
  if (ends_with_totals(sheet.rows))
    refuse_at(line, "this row adds up the others; remove it, or if it is data, move it up");
  return sheet;
}

/// The variables that a line would give as the header.
std::vector<std::string> variables_in(std::string_view line, char separator) try {
  const std::string text = std::string(line) + '\n';
  std::vector<std::string> cells = RecordReader(text, separator_of(text, separator)).next().value_or(Record{}).cells;
  for (std::size_t column = 0; column < cells.size(); ++column) cells[column] = variable_for(cells[column], column);
  return cells;
} catch (const Mistake&) {
  return {};
}

/// The lines above are emptied, so that the others keep their numbers.
std::string from_header_on(const std::string& text, char separator,
                           const std::function<bool(const std::string&)>& is_used) {
  const auto line_at = [&text](std::size_t start) {
    return std::string_view(text).substr(start, text.find('\n', start) - start);
  };
  const std::size_t top = text.starts_with("sep=") && text.find('\n') == 5 ? 6 : 0;
  std::optional<std::size_t> comment;
  std::size_t header = top;
  for (; header < text.size(); header += line_at(header).size() + 1) {
    const std::string_view line = without_spaces(line_at(header));
    if (line.starts_with('#') || line.starts_with("\"#")) {
      comment = header;
    } else if (line.find_first_not_of(" \t,;|") != std::string_view::npos) {
      break;
    }
  }
  if (!comment) return text;
  header = std::min(header, text.size());
  const std::vector<std::string> above = variables_in(line_at(*comment), separator);
  const std::vector<std::string> below = variables_in(line_at(header), separator);
  const auto lead = std::ranges::count_if(above, is_used) - std::ranges::count_if(below, is_used);
  const bool looks_like_a_header = above.size() == below.size() && !line_at(*comment).starts_with("# ");
  const bool is_below_used = std::ranges::any_of(below, is_used);
  if (above.size() == below.size() && (lead > 0 || (lead == 0 && looks_like_a_header && !is_below_used)))
    header = *comment;
  const auto lines = std::ranges::count(std::string_view(text).substr(top, header - top), '\n');
  return text.substr(0, top) + std::string(static_cast<std::size_t>(lines), '\n') + text.substr(header);
}

}  // namespace

bool is_sheet(std::string_view path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".csv") || lower.ends_with(".tsv") || lower.ends_with(".txt");
}

std::string variable_for(std::string_view header, std::size_t column) {
  std::string name;
  bool is_apart = false;
  for (const char character : header) {
    const bool belongs = is_word_character(character);
    if (belongs && is_apart && !name.empty()) name += '_';
    if (belongs) name += character;
    is_apart = !belongs;
  }
  if (name.empty()) return fmt::format("column{}", column + 1);
  return variable_name_length(name) == 0 ? '_' + name : name;
}

Sheet read_sheet(std::string_view path, std::string_view bytes,
                 const std::function<bool(const std::string&)>& is_used) {
  try {
    const std::string text = plain_text(bytes, "save the sheet as CSV in UTF-8");
    const char separator = lower_case(path).ends_with(".csv") ? ',' : '\t';
    Sheet sheet = parse_sheet(from_header_on(text, separator, is_used), separator);
    if (!sheet.remark.empty()) sheet.remark = fmt::format("{}:{}", path, sheet.remark);
    return sheet;
  } catch (const Mistake& mistake) {
    refuse("{}:{}: {}", path, std::max<std::size_t>(mistake.line, 1), mistake.what());
  }
}

}  // namespace artel::task_file
