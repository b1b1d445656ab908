#include "lib/task/file/recipe.hpp"

#include <fmt/core.h>

#include <charconv>

#include "lib/base/error.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

// A number is decimal, and ends with a space. A text is its length and its bytes; a list, its length and its items.
namespace artel::task_file {
namespace {

struct RecipeWriter {
  std::string bytes;

  void number(std::size_t value) { bytes += std::to_string(value) + ' '; }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  void paths(const std::vector<std::string>& list) {
    number(list.size());
    for (const std::string& path : list) text(path);
  }
  void pairs(const auto& list) {
    number(list.size());
    for (const auto& [name, value] : list) {
      text(name);
      text(value);
    }
  }
};

struct RecipeReader {
  std::string_view rest;

  static void require(bool holds) {
    if (!holds) throw InputError("the task is malformed: its recipe is damaged");
  }
  std::size_t number() {
    const std::size_t space = rest.find(' ');
    require(space != std::string_view::npos);
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + space, value);
    require(error == std::errc() && end == rest.data() + space);
    rest.remove_prefix(space + 1);
    return value;
  }
  std::string text() {
    const std::size_t size = number();
    require(size <= rest.size());
    return std::string(take_bytes(rest, size));
  }
  std::vector<std::string> paths() {
    std::vector<std::string> list;
    for (std::size_t left = number(); left > 0; --left) require(is_safe_path(list.emplace_back(text())));
    return list;
  }
};

}  // namespace

std::string encode_recipe(const Recipe& recipe) {
  RecipeWriter writer;
  writer.number(recipe_format);
  writer.text(recipe.file);
  writer.text(recipe.source);
  writer.pairs(recipe.overrides);
  writer.pairs(recipe.sheets);
  writer.paths(recipe.matched);
  writer.paths(recipe.found);
  writer.number(recipe.dismissed.size());
  for (const auto& [reader, maker] : recipe.dismissed) {
    writer.number(index_of(reader));
    writer.number(index_of(maker));
  }
  writer.paths(recipe.absolute);
  writer.paths(recipe.results);
  writer.number(recipe.left_out.size());
  for (const RuleId rule : recipe.left_out) writer.number(index_of(rule));
  return std::move(writer.bytes);
}

Recipe decode_recipe(std::string_view bytes) {
  RecipeReader reader{bytes};
  const std::size_t format = reader.number();
  if (format == 0 || format > recipe_format) {
    throw InputError(
        fmt::format("the task's recipe is in format {}, and this artel reads format {}; upgrade artel here", format,
                    recipe_format));
  }
  // Braces evaluate in order.
  Recipe recipe{.file = reader.text(), .source = reader.text()};
  for (std::size_t left = reader.number(); left > 0; --left) recipe.overrides.push_back({reader.text(), reader.text()});
  for (std::size_t left = reader.number(); left > 0; --left) recipe.sheets.insert({reader.text(), reader.text()});
  recipe.matched = reader.paths();
  recipe.found = reader.paths();
  for (std::size_t left = reader.number(); left > 0; --left) {
    recipe.dismissed.insert({static_cast<RuleId>(reader.number()), static_cast<RuleId>(reader.number())});
  }
  if (format > 1) {
    recipe.absolute = reader.paths();
    recipe.results = reader.paths();
    for (std::size_t left = reader.number(); left > 0; --left)
      recipe.left_out.insert(static_cast<RuleId>(reader.number()));
  }
  RecipeReader::require(reader.rest.empty());
  return recipe;
}

}  // namespace artel::task_file
