#include "lib/task/file/lists.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "lib/task/file/mistake.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  for (const auto item : std::views::split(list, list_separator)) items.emplace_back(item.begin(), item.end());
  if (items.empty()) items.emplace_back();
  return items;
}

}  // namespace

Sheet grouped(const Sheet& sheet, std::span<const std::size_t> by) {
  std::vector<std::size_t> order(by.begin(), by.end());
  for (std::size_t column = 0; column < sheet.columns.size(); ++column) {
    if (std::ranges::count(by, column) == 0) order.push_back(column);
  }
  Sheet groups;
  for (const std::size_t column : order) groups.columns.push_back(sheet.columns[column]);
  std::map<std::vector<std::string>, std::size_t> places;
  for (const std::vector<std::string>& row : sheet.rows) {
    std::vector<std::string> key;
    for (const std::size_t column : by) key.push_back(row[column]);
    const auto [place, is_new] = places.try_emplace(key, groups.rows.size());
    if (is_new) groups.rows.emplace_back(std::move(key)).resize(order.size());
    for (std::size_t index = by.size(); index < order.size(); ++index) {
      std::string& list = groups.rows[place->second][index];
      list.append(is_new ? 0 : 1, list_separator).append(row[order[index]]);
      if (list.size() > text_bytes_max)
        refuse("the list {} comes to over {} bytes; group by more columns", quote(groups.columns[index]),
               text_bytes_max);
    }
  }
  return groups;
}

void for_each_item(const Rule& rule, const Text& entry, const Scope& scope,
                   const std::function<void(const Scope&)>& visit) {
  at_line(entry.line, [&] {
    std::map<std::size_t, std::vector<std::string>> named;
    for (const std::size_t index : rule.lists) {
      if (!mentions(entry.value, scope.loop[index])) continue;
      named[index] = items_of(scope.values[index]);
      if (named[index].size() != named.begin()->second.size())
        refuse("{} names lists of unequal lengths; write a path for each sheet", quote(entry.value));
    }
    if (named.empty()) return visit(scope);
    std::vector<std::string> values(scope.values.begin(), scope.values.end());
    for (std::size_t row = 0; row < named.begin()->second.size(); ++row) {
      for (const auto& [index, items] : named) values[index] = items[row];
      visit({scope.vars, scope.loop, values});
    }
  });
}

std::vector<std::string> with_agreed_values(const Scope& scope, const std::function<bool(std::string_view)>& is_used) {
  std::vector<std::string> values(scope.values.begin(), scope.values.end());
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index].find(list_separator) == std::string::npos || !is_used(scope.loop[index])) continue;
    const std::vector<std::string> items = items_of(values[index]);
    if (const auto other = std::ranges::adjacent_find(items, std::not_equal_to()); other != items.end())
      refuse("the rows of {} differ in {}, which is {} and {}; make them agree, or add it to 'by'",
             quote(values.front()), quote(scope.loop[index]), quote(other[0]), quote(other[1]));
    values[index] = items.front();
  }
  return values;
}

}  // namespace artel::task_file
