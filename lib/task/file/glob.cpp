#include "lib/task/file/glob.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

using Kind = Token::Kind;

/// Removes the last UTF-8 character of text that is not empty. Comparing these compares their code points.
std::string_view take_last(std::string_view& text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && (static_cast<unsigned char>(text[start]) & 0xc0U) == 0x80) --start;
  const std::string_view last = text.substr(start);
  text.remove_suffix(last.size());
  return last;
}

bool set_holds(std::string_view set, std::string_view character) {
  while (!set.empty()) {
    const std::string_view high = take_last(set);
    std::string_view low = high;
    if (set.size() > 1 && set.ends_with('-')) {
      set.remove_suffix(1);
      low = take_last(set);
    }
    if (low <= character && character <= high) return true;
  }
  return false;
}

/// Removes the least that `token` can match from the end of `name`.
bool take_match(const Token& token, std::string_view& name) {
  if (token.kind == Kind::text) {
    if (!name.ends_with(token.text)) return false;
    name.remove_suffix(token.text.size());
    return true;
  }
  if (token.kind == Kind::any && token.text.empty()) return true;
  if (name.empty()) return false;
  const std::string_view last = take_last(name);
  return token.kind == Kind::any || set_holds(token.text, last) == (token.kind == Kind::one_of);
}

/// Works from the right, and on a mismatch widens only the latest `*`: no pattern takes more than quadratic time.
/// `starts`, unless it is empty, gets the place where each token's match begins.
bool match_tokens(const std::vector<Token>& tokens, std::string_view name, std::span<std::size_t> starts) {
  std::size_t next = tokens.size();
  std::size_t star = 0;
  std::string_view before_star;
  while (next > 0 || !name.empty()) {
    if (next > 0 && take_match(tokens[next - 1], name)) {
      if (tokens[--next].kind == Kind::any) {
        star = next;
        before_star = name;
      }
    } else {
      if (before_star.empty()) return false;
      take_last(before_star);
      next = star;
      name = before_star;
    }
    if (!starts.empty()) starts[next] = name.size();
  }
  return true;
}

/// Reads the `[...]` that `text` starts with, if it is closed. A `]` that comes first is a member.
std::optional<Token> take_set(std::string_view& text) {
  const bool is_negated = text.starts_with("[!") || text.starts_with("[^");
  const std::size_t first = is_negated ? 2 : 1;
  const std::size_t close = text.find(']', first + 1);
  if (close == std::string_view::npos) return std::nullopt;
  Token set{is_negated ? Kind::none_of : Kind::one_of, std::string(text.substr(first, close - first))};
  text.remove_prefix(close + 1);
  return set;
}

/// Reads the wildcard that `text` starts with, unless it is a bracket that stands for itself.
std::optional<Token> take_wildcard(std::string_view& text, const std::string& variable, Brackets brackets) {
  if (text.starts_with('[')) return brackets == Brackets::sets ? take_set(text) : std::nullopt;
  const Kind kind = text.starts_with('?') ? Kind::none_of : Kind::any;
  text.remove_prefix(1);
  return Token{kind, variable};
}

/// `part` is a view into the expansion's text.
NamePattern parse_part(const Expansion& expansion, std::string_view part, Brackets brackets) {
  std::vector<Token> tokens;
  while (!part.empty()) {
    const auto position = static_cast<std::size_t>(part.data() - expansion.text.data());
    const auto typed = std::ranges::lower_bound(expansion.wildcards, position, {}, &Expansion::Wildcard::position);
    if (typed != expansion.wildcards.end() && typed->position == position) {
      if (auto wildcard = take_wildcard(part, typed->variable, brackets)) {
        tokens.push_back(std::move(*wildcard));
        continue;
      }
    }
    if (tokens.empty() || tokens.back().kind != Kind::text) tokens.emplace_back();
    tokens.back().text += part.front();
    part.remove_prefix(1);
  }
  const auto is_star = [](const Token& token) { return token.kind == Kind::any && token.text.empty(); };
  if (tokens.size() == 2 && std::ranges::all_of(tokens, is_star)) {
    refuse("a path may have '**' only once; write one '*/' for each level of the other");
  }
  return {std::move(tokens)};
}

}  // namespace

bool NamePattern::matches(std::string_view name, std::vector<Variable>* bound) const {
  if (name.starts_with('.') && !sees_hidden()) return false;
  if (bound == nullptr) return match_tokens(tokens, name, {});

  std::vector<Token> narrowed = tokens;
  for (Token& token : narrowed) {
    const auto known = std::ranges::find(*bound, token.text, &Variable::name);
    if (token.kind == Kind::any && known != bound->end()) token = {Kind::text, known->value};
  }
  std::vector<std::size_t> starts(tokens.size() + 1, name.size());
  if (!match_tokens(narrowed, name, starts)) return false;
  for (std::size_t i = 0; i < narrowed.size(); ++i) {
    const auto& [kind, variable] = narrowed[i];
    if (kind != Kind::any || variable.empty()) continue;
    if (std::ranges::count(*bound, variable, &Variable::name) != 0) {
      refuse("the variable {} comes twice in one name; write '*' for one of them", quote(variable));
    }
    bound->push_back({variable, std::string(name.substr(starts[i], starts[i + 1] - starts[i]))});
  }
  return true;
}

Glob Glob::parse(const Expansion& expansion, Brackets brackets) {
  Glob glob{.wants_directory = normal_path(expansion.text).ends_with('/')};
  for (std::string_view rest = expansion.text; !rest.empty();) {
    const std::string_view part = take_part(rest);
    if (!part.empty() && part != ".") glob.parts.push_back(parse_part(expansion, part, brackets));
  }
  return glob;
}

bool Glob::starts_like(std::string_view path, std::vector<Variable>* bound) const {
  for (const NamePattern& part : parts) {
    if (path.empty()) break;
    if (!part.matches(take_part(path), bound)) return false;
  }
  return path.empty();
}

bool Glob::reaches_into(std::string_view directory) const {
  return depth_of(directory) < parts.size() && starts_like(directory);
}

bool Glob::covers(std::string_view path) const {
  if (path.ends_with('/') && reaches_into(path)) return true;
  return depth_of(path) >= parts.size() &&
         std::ranges::all_of(parts, [&path](const NamePattern& part) { return part.matches(take_part(path)); });
}

std::optional<std::size_t> find_globstar(const Expansion& path) {
  for (std::size_t index = 0; index + 1 < path.wildcards.size(); ++index) {
    const auto& [position, variable] = path.wildcards[index];
    const Expansion::Wildcard& next = path.wildcards[index + 1];
    const bool is_typed = variable.empty() && next.variable.empty() && next.position == position + 1;
    if (is_typed && ('/' + path.text + '/').compare(position, 4, "/**/") == 0) return position;
  }
  return std::nullopt;
}

Expansion folders_below(const Expansion& path, std::size_t levels) {
  Expansion folders{path.text.substr(0, find_globstar(path).value_or(0)), path.wildcards};
  std::erase_if(folders.wildcards, [&](const auto& wildcard) { return wildcard.position >= folders.text.size(); });
  for (; levels > 0; --levels) {
    folders.wildcards.push_back({folders.text.size()});
    folders.text += "*/";
  }
  return folders;
}

Expansion with_levels(const Expansion& path, std::size_t levels) {
  const std::size_t star = find_globstar(path).value_or(0);
  const bool is_last = star + 3 >= path.text.size();
  const std::size_t rest = star + (is_last ? 1 : 3);
  Expansion whole = folders_below(path, is_last ? 0 : levels);
  for (const auto& [position, variable] : path.wildcards) {
    if (position >= rest) whole.wildcards.push_back({position - rest + whole.text.size(), variable});
  }
  whole.text += path.text.substr(rest);
  return whole;
}

std::vector<Glob> globs_for(const Expansion& path) {
  std::vector<Glob> globs;
  const auto add = [&globs](const Expansion& plain) {
    globs.push_back(Glob::parse(plain, Brackets::literal));
    if (plain.text.find('[') != std::string::npos) globs.push_back(Glob::parse(plain, Brackets::sets));
  };
  if (!find_globstar(path)) add(path);
  for (std::size_t levels = 0; levels <= globstar_levels_max && find_globstar(path); ++levels)
    add(with_levels(path, levels));
  return globs;
}

std::size_t depth_of(std::string_view path) {
  return static_cast<std::size_t>(std::ranges::count(path, '/')) + (path.ends_with('/') ? 0 : 1);
}

std::string_view take_part(std::string_view& path) {
  const std::string_view part = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(part.size() + 1, path.size()));
  return part;
}

}  // namespace artel::task_file
