#include "lib/task/import/queue.hpp"

#include <algorithm>
#include <sstream>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/plain_text.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/late_value.hpp"

namespace artel::task_file {
namespace {

constexpr std::string_view item_separators = ", \t";

/// Removes what comes before the first of `ends`, and the separators after it.
std::string_view take_item(std::string_view& text, std::string_view ends = item_separators) {
  const std::string_view item = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.find_first_not_of(item_separators, item.size()), text.size()));
  return item;
}

void add_row(Queue& queue, std::string_view row) {
  if (queue.rows.size() == subtasks_max) refuse_in(queue.place, "over {} items; split the DAG", subtasks_max);
  if (!row.empty()) queue.rows.emplace_back(row);
}

void read_rows(Queue& queue, Remarks& remarks) {
  const std::string bytes = read_named_file(queue.file, queue.place);
  std::string text = in_file(queue.file, [&] { return plain_text(bytes, "save it as UTF-8"); });
  text.erase(text.find_last_not_of(white_space) + 1);
  std::istringstream lines(text);
  Place place{queue.file};
  for (std::string line; std::getline(lines, line);) {
    ++place.line;
    const std::string_view row = trimmed(line);
    if (row.ends_with('\\')) refuse_in(place, "a continued row cannot be carried over; put it on one line");
    if (row.empty()) remarks.note("their blank lines queue no job", place.file);
    add_row(queue, row);
  }
}

/// Reads the count and the variables, and returns `in` or `from`.
std::string take_head(std::string_view& rest, Queue& queue) {
  for (bool is_first = true; !rest.empty(); is_first = false) {
    std::string word = lower_case(take_item(rest, ", \t(["));
    if (word == "in" || word == "from") return word;
    if (word == "matching") {
      refuse_in(queue.place, "'queue ... matching' cannot be carried over; list the names in a file, and use 'from'");
    }
    if (is_first && parse_integer(word)) {
      queue.steps = count_in({"queue", word, queue.place}, 1, subtasks_max);
      if (rest.empty()) return "";
    } else if (is_setting_name(word) && !parse_integer(word) && queue.variables.size() < loop_variables_max) {
      queue.variables.push_back(word);
    } else {
      break;
    }
  }
  refuse_in(queue.place, "queue cannot be read; write a whole number, or up to {} names and then 'from' or 'in'",
            loop_variables_max);
}

}  // namespace

Queue queue_of(const Description& description, Macros& macros, const std::filesystem::path& folder, Remarks& remarks) {
  if (!description.queue) return {.rows = {""}};
  Queue queue{.place = description.queue->place};
  const std::string text = macros.expand(description.queue->value, queue.place);
  if (has_late_value(text))
    refuse_in(queue.place, "$(RETRY) cannot be carried over in 'queue'; queue the same each time");
  std::string_view rest = trimmed(text);
  const std::string mode = rest.empty() ? "" : take_head(rest, queue);
  if (mode.empty()) return {.steps = queue.steps, .rows = {""}};
  if (queue.variables.empty()) queue.variables.emplace_back("item");

  std::string_view after = rest;
  const bool is_table = mode == "from" && lower_case(take_item(after, " \t(")) == "table" && !after.empty();
  if (is_table || rest.starts_with('[') || (mode == "from" && rest.ends_with('|'))) {
    refuse_in(queue.place, "a slice, a TABLE or a command in 'queue' cannot be carried over; put the rows in a file");
  }
  const auto add_line = [&](std::string_view line) {
    if (mode == "from") return add_row(queue, line);
    while (!line.empty()) add_row(queue, take_item(line));
  };
  if (rest.starts_with('(')) {
    add_line(trimmed(rest.substr(1, rest.size() - (rest.ends_with(')') ? 2 : 1))));
    if (description.rows) std::ranges::for_each(*description.rows, add_line);
  } else if (mode == "in") {
    add_line(rest);
  } else {
    queue.file = (folder / rest).lexically_normal();
    read_rows(queue, remarks);
  }
  if (queue.rows.empty()) refuse_in(queue.place, "this queue has no items; add one, or make the node NOOP");
  return queue;
}

std::vector<Setting> items_of(const Queue& queue, std::size_t row) {
  std::vector<Setting> items;
  std::string_view rest = queue.rows[row];
  // A row that has ASCII's unit separator is split there alone.
  const std::string_view separators = rest.find('\x1f') == std::string_view::npos ? item_separators : "\x1f";
  for (const std::string& variable : queue.variables) {
    const bool is_last = items.size() + 1 == queue.variables.size();
    const std::string_view value = is_last ? rest : rest.substr(0, rest.find_first_of(separators));
    items.push_back({variable, std::string(trimmed(value)), queue.place});
    rest = trimmed(rest.substr(std::min(value.size() + 1, rest.size())));
  }
  return items;
}

}  // namespace artel::task_file
