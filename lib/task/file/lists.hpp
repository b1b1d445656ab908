#pragma once

#include <functional>

#include "lib/task/file/sheet.hpp"
#include "lib/task/file/spec.hpp"

// Loop variables that are lists, as `by` makes of a sheet's other columns. Both functions throw Mistake.
namespace artel::task_file {

/// One row for each distinct value of these columns, which come first. Each other cell lists those of its rows.
Sheet grouped(const Sheet& sheet, std::span<const std::size_t> by);

/// Visits the scope once for each item of the lists that the entry names, or else once as it is.
void for_each_item(const Rule& rule, const Text& entry, const Scope& scope,
                   const std::function<void(const Scope&)>& visit);

/// For where a variable can have only one value. Throws Mistake if the items of a list that is used differ.
std::vector<std::string> with_agreed_values(const Scope& scope, const std::function<bool(std::string_view)>& is_used);

}  // namespace artel::task_file
