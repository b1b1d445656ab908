#include "cli/commands/price_rules.hpp"

#include <algorithm>
#include <charconv>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/plain_text.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/load/local_folder.hpp"

namespace artel::cli {
namespace {

using task_file::Keys;
using task_file::refuse_at;

constexpr double surcharge_percent_max = 10'000;

/// The sign is required: 0.25 could be a quarter, or a quarter of a percent.
market::Rate read_rate(const task_file::Entry& entry, double percent_max) {
  const std::string& text = task_file::read_text(entry);
  double percent = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (const std::string_view unit = end; (unit != "%" && unit != " %") || !(percent >= 0 && percent <= percent_max)) {
    refuse_at(entry.key->line, "{} cannot be {}; write a percentage up to {}%, such as 12.5%",
              task_file::quote(entry.key->text), task_file::quote(text), percent_max);
  }
  return static_cast<market::Rate>(std::lround(percent * market::whole_rate / 100));
}

/// A discount has two keys, and needs both: whom or what it is for, and how much.
std::pair<const task_file::Entry&, market::Rate> read_discount(const task_file::Entry& rule, std::string_view condition,
                                                               std::string_view example) {
  const std::array<std::string_view, 2> names{condition, "discount"};
  const Keys keys(task_file::read_map(rule, example), names, task_file::quote(rule.key->text));
  for (const std::string_view name : names) {
    if (keys.find(name) == nullptr)
      refuse_at(rule.key->line, "'{}' lacks '{}'; write it like {}", rule.key->text, name, example);
  }
  return {*keys.find(condition), read_rate(*keys.find("discount"), 100)};
}

market::PriceRules read_price_rules(const task_file::Node& root) {
  if (root.is_null()) return {};
  if (root.kind != task_file::Node::Kind::map)
    refuse_at(root.line, "these are no price rules; start with 'local:', 'volume:' or 'rent:'");
  const Keys keys(root, std::array<std::string_view, 3>{"local", "volume", "rent"}, "the price rules");
  market::PriceRules rules;
  if (const auto* local = keys.find("local")) {
    const auto [users, discount] = read_discount(*local, "users", "{users: [ann, bob], discount: 25%}");
    for (const task_file::Text& user : task_file::read_texts(users)) {
      if (user.value.find(',') != std::string::npos)
        refuse_at(user.line, "several users need brackets, like [ann, bob]");
      rules.local_users.push_back(user.value);
    }
    rules.local_discount = discount;
  }
  if (const auto* volume = keys.find("volume")) {
    const auto [above, discount] = read_discount(*volume, "above", "{above: 5000, discount: 10%}");
    const task_file::Vars none;
    rules.volume_above = to_amount(task_file::read_amount(above, {.vars = &none}));
    rules.volume_discount = discount;
  }
  if (const auto* rent = keys.find("rent")) {
    for (const task_file::Entry& tag : task_file::read_map(*rent, "{matlab: 15%}").entries)
      rules.rents[tag.key->text] = read_rate(tag, surcharge_percent_max);
  }
  return rules;
}

}  // namespace

market::PriceRules load_price_rules(const std::string& path) {
  return task_file::in_file(path, [&] {
    const std::string_view advice = "give the path of a file of price rules";
    const std::string source = task_file::plain_text(task_file::read_whole(path, advice), advice);
    return read_price_rules(task_file::Document(source).root());
  });
}

}  // namespace artel::cli
