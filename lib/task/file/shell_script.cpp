#include "lib/task/file/shell_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

class ScriptScanner {
 public:
  ScriptScanner(std::string_view text, ShellScript& found) : whole_(text), rest_(text), found_(found) {}

  bool is_done() const { return rest_.empty(); }

  /// Up to the `)` that closes them, or the end.
  void commands(std::size_t depth) {
    bool starts_word = true;
    while (!rest_.empty() && !accept(")")) {
      const char next = rest_.front();
      if (starts_word && next == '#') {
        skip_to("\n");
      } else if (starts_word && rest_.starts_with(". ")) {
        found_.runs_other_code = found_.runs_other_code || starts_command_;
        take(1);
      } else if (starts_word && variable_name_length(rest_) > 0) {
        bare_word();
      } else if (!quoting(depth) && !expansion(depth)) {
        take(1);
        if (next == '*') found_.has_glob = true;
        if (next == '(' && depth < nesting_max) commands(depth + 1);
        if (next == '\n') here_document(depth);
      }
      if (next != ' ' && next != '\t')
        starts_command_ = std::string_view(";&|{\n").find(next) != std::string_view::npos;
      starts_word = std::string_view(" \t\n;&|{`").find(next) != std::string_view::npos;
    }
  }

 private:
  std::string_view take(std::size_t bytes) { return take_bytes(rest_, bytes); }
  std::string_view skip_to(std::string_view end) { return take(rest_.find(end)); }
  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }

  void bare_word() {
    const std::string word(take(variable_name_length(rest_)));
    if (word == "source" || word == "eval" || word == "module" || word == "coproc") found_.runs_other_code = true;
    if (rest_.starts_with('=')) found_.assigned.insert(word);
    // As in `awk -v n=$n`, which sets nothing.
    const auto passes = [&](std::string_view start) { return rest_.starts_with(std::string(start) + word); };
    if (std::ranges::none_of(std::array{"=$", "=\"$", "=${", "=\"${"}, passes)) found_.bare_words.insert(word);
  }

  bool quoting(std::size_t depth) {
    if (accept("<<<")) return true;
    if (accept("<<")) {
      accept("-");
      std::string_view line = rest_.substr(0, rest_.find('\n'));
      here_word_ = take_word(line);
    } else if (accept("'")) {
      skip_to("'");
      take(1);
    } else if (accept("\"")) {
      while (!rest_.empty() && !accept("\"")) {
        if (!expansion(depth)) take(1);
      }
    } else {
      return false;
    }
    return true;
  }

  void here_document(std::size_t depth) {
    if (here_word_.empty()) return;
    std::string word(std::exchange(here_word_, {}));
    const bool is_quoted = std::erase_if(word, [](char c) { return c == '\'' || c == '"' || c == '\\'; }) > 0;
    while (!rest_.empty()) {
      ScriptScanner line(skip_to("\n"), found_);
      if (trimmed(line.rest_) == word) return;
      take(1);
      while (!is_quoted && !line.rest_.empty()) {
        if (!line.expansion(depth)) line.take(1);
      }
    }
  }

  /// Or an escaped character, which is no expansion.
  bool expansion(std::size_t depth) {
    if (rest_.starts_with('\\') || rest_.starts_with("$$")) {
      take(2);
    } else if (accept("$((")) {
      arithmetic(skip_to("))"));
      take(2);
    } else if (depth < nesting_max && accept("$(")) {
      commands(depth + 1);
    } else if (accept("$")) {
      variable(accept("{"));
    } else {
      return false;
    }
    return true;
  }

  void variable(bool is_braced) {
    const std::string name(take(variable_name_length(rest_)));
    const std::string_view operation = rest_.substr(rest_.starts_with(':') ? 1 : 0, 1);
    const bool has_default = is_braced && operation.find_first_of("-=+?") == 0;
    const std::string_view before(whole_.data(), rest_.data() - name.size());
    const bool is_tested =
        std::ranges::any_of(std::array{"-n \"$", "-z \"$", "-n \"${", "-z \"${"},
                            [&](const char* test) { return before.ends_with(fmt::format("[ {}", test)); });
    if (!name.empty()) (has_default || is_tested ? found_.bare_words : found_.read).insert(name);
  }

  void arithmetic(std::string_view text) {
    for (bool has_base = false; !text.empty();) {
      const std::string name(text.substr(0, variable_name_length(text)));
      if (!name.empty()) found_.bare_words.insert(name);
      if (!name.empty() && !has_base) found_.in_arithmetic.insert(name);
      has_base = text.front() == '#' || (has_base && (text.front() == '$' || text.front() == '{'));
      text.remove_prefix(std::max<std::size_t>(name.size(), 1));
    }
  }

  std::string_view whole_;
  std::string_view rest_;
  ShellScript& found_;
  std::string_view here_word_;  // It ends the here-document that starts on the next line.
  bool starts_command_ = true;
};

}  // namespace

ShellScript::ShellScript(std::string_view text) {
  for (ScriptScanner scanner(text, *this); !scanner.is_done();) scanner.commands(0);
}

}  // namespace artel::task_file
