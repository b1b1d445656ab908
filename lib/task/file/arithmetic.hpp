#pragma once

#include <cstdint>
#include <string_view>

#include "lib/task/file/scope.hpp"

namespace artel::task_file {

/// What stands between `$((` and `))`, with bash's precedence. Unlike bash, it throws Mistake on overflow.
std::int64_t evaluate(std::string_view expression, const Scope& scope);

/// The same for a `when`, where `==` and `!=` compare text too, `!` negates, and true and false are 1 and 0.
bool holds(std::string_view condition, const Scope& scope);
/// Whether any word of the condition is this name.
bool may_use(std::string_view condition, std::string_view variable);

/// Throws Mistake if the text has arithmetic with `--x` or `++x`, which is two signs here and a step in a shell.
void refuse_increment(std::string_view text);

}  // namespace artel::task_file
