#include "lib/graph/mentions.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

constexpr std::string_view word_ends = " \t\n;|&()<>`";
constexpr std::string_view command_ends = "\n;|&()`";
/// Within one word of the shell, a path may be an option's value, an item of a list or part of a nested script.
constexpr std::string_view name_ends = " \t\n;|&()<>`=,:'\"[]{}@";
/// No path is longer, and it keeps `a=$a$a` from growing without end.
constexpr std::size_t expanded_word_bytes_max = 4096;
constexpr std::size_t path_folders_max = 16;
constexpr std::size_t entered_folders_max = 64;

template <class Visit>
void for_each_piece(std::string_view text, std::string_view ends, Visit visit) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(ends, start), text.size());
    if (end > start) visit(text.substr(start, end - start));
    start = end + 1;
  }
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_number(std::string_view word) { return word.find_first_not_of("0123456789.") == std::string_view::npos; }

struct Word {
  std::string text;
  Use use = Use::unknown;
  bool is_glob = false;  // It has a wildcard or a brace outside quotes.
};

/// With a `*` for each `[...]` and `{...}`.
std::string as_pattern(std::string glob) {
  for (std::size_t start = 0; (start = glob.find_first_of("[{", start)) != std::string::npos; ++start) {
    const std::size_t end = glob.find(glob[start] == '[' ? ']' : '}', start);
    if (end != std::string::npos && end > start + 1) glob.replace(start, end - start + 1, "*");
  }
  return glob;
}

/// The local path in what follows a URL's scheme. Empty if it names another host.
std::string path_in_url(std::string_view url) {
  if (url.starts_with("//localhost/")) url.remove_prefix(url.find('/', 2));
  if (url.starts_with("///")) url.remove_prefix(std::min(url.find_first_not_of('/'), url.size()) - 1);
  if (url.starts_with("//")) return {};
  url = url.substr(0, url.find_first_of("?#'\" \t\n;)"));
  std::string path;
  for (; !url.empty(); url.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool is_escape = url.size() > 2 && url.front() == '%' &&
                           std::from_chars(url.data() + 1, url.data() + 3, byte, 16).ptr == url.data() + 3;
    path += is_escape ? static_cast<char>(byte) : url.front();
    if (is_escape) url.remove_prefix(2);
  }
  return path;
}

/// Follows a script, to tell where a `*` is no glob: in arithmetic, a here-document, or another language.
class GlobContext {
 public:
  explicit GlobContext(bool is_shell) : is_shell_(is_shell) {}

  bool allows_globs() const { return is_shell_ && arithmetic_depth_ == 0 && !is_in_document_; }

  /// `rest` starts with a character that ends words.
  void on_separator(std::string_view rest) {
    if (arithmetic_depth_ > 0 ? rest.starts_with('(') : rest.starts_with("((")) ++arithmetic_depth_;
    if (arithmetic_depth_ > 0 && rest.starts_with(')')) --arithmetic_depth_;
    if (rest.starts_with('\n')) is_in_document_ = !delimiter_.empty();
    if (rest.starts_with('<') && allows_globs()) ++arrows_;
  }

  void on_word(std::string_view word) {
    if (is_in_document_ && word == delimiter_) delimiter_.clear();
    if (std::exchange(arrows_, 0) == 2) delimiter_ = word.substr(word.starts_with('-') ? 1 : 0);
  }

 private:
  bool is_shell_;
  int arithmetic_depth_ = 0;
  int arrows_ = 0;  // The `<` since the last word.
  std::string delimiter_;
  bool is_in_document_ = false;
};

/// What an option says of its value, which is the next word or follows its `=`.
Use use_after(std::string_view option) {
  if (option.find('=') != std::string_view::npos) return Use::unknown;
  if (is_among(option, {"--log", "--log-file", "--logfile"})) return Use::appended;
  return option == "-o" || option == "of" || option.starts_with("--out") ? Use::written : Use::unknown;
}

void mark_targets(std::vector<Word>& command) {
  const std::string& program = command.front().text;
  Use all = is_among(program, {"tee", "touch", "truncate", "rm", "mv"}) ? Use::written : Use::unknown;
  if (program == "tee" && std::ranges::count(command, "-a", &Word::text) > 0) all = Use::appended;
  Word* last_argument = nullptr;
  for (std::size_t index = 1; index < command.size(); ++index) {
    Word& word = command[index];
    if (word.use == Use::unknown && !is_number(word.text)) last_argument = &word;  // Not the 2 of `2>`.
    const std::string_view option = std::string_view(word.text).substr(0, word.text.find('='));
    word.use = std::max({word.use, all, use_after(command[index - 1].text), use_after(option)});
  }
  if (last_argument != nullptr && is_among(program, {"cp", "install", "ln", "rsync"}))
    last_argument->use = Use::written;
}

class MentionFinder {
 public:
  explicit MentionFinder(const std::map<std::string, std::string>& others) : others_(others) {}

  void add_variable(const Variable& variable) { values_[variable.name] = variable.value; }

  void add_script(std::string_view rest, bool is_nested, bool is_shell = true) {
    std::vector<Word> command;
    GlobContext context(is_shell);
    for (Use redirection = Use::unknown; !rest.empty();) {
      const char next = rest.front();
      if (word_ends.find(next) == std::string_view::npos) {
        Word& word = command.emplace_back(take_word(rest));
        word.use = std::exchange(redirection, Use::unknown);
        // A `*` that starts a command, or ends the head of a `case`, is a label.
        word.is_glob = word.is_glob && context.allows_globs() && command.size() > 1 && command.front().text != "case";
        context.on_word(word.text);
        continue;
      }
      context.on_separator(rest);
      rest.remove_prefix(1);
      if (next == '>') redirection = redirection == Use::unknown ? Use::written : Use::appended;
      if (next == '(') redirection = Use::unknown;
      if (command_ends.find(next) != std::string_view::npos) add_command(std::exchange(command, {}), is_nested);
    }
    add_command(std::move(command), is_nested);
  }

  Mentions finish() {
    for (const auto& [name, value] : values_) {
      if (!name.ends_with("PATH")) add_names({value});
    }
    for (const auto& [name, use] : relative_) {
      if (!is_number(name) && name.find('/') == std::string::npos && name.size() <= name_bytes_max)
        found_.try_emplace(name);
      // Arithmetic, SQL or an unknown variable must not tie the run to all that a folder holds.
      if (name.starts_with('*') && name.find_first_not_of("*?/.") == std::string::npos) continue;
      add_within(entered_, name, use);
      if (!name.starts_with('*')) add_within(on_path_, name, use);
    }
    for (const auto& [pattern, use] : globs_) add_within(entered_, pattern, use);
    return std::move(found_);
  }

 private:
  Word take_word(std::string_view& rest) const {
    std::string word;
    bool is_glob = false;
    for (char quote = 0; !rest.empty() && (quote != 0 || word_ends.find(rest.front()) == std::string_view::npos);) {
      const char next = rest.front();
      rest.remove_prefix(1);
      if (next == quote || (quote == 0 && (next == '\'' || next == '"'))) {
        quote = quote == 0 ? next : '\0';
      } else if (next == '\\' && quote == 0 && !rest.empty()) {
        if (rest.front() != '\n') word += rest.front();
        rest.remove_prefix(1);
      } else if (next == '$' || (next == '~' && rest.starts_with('/'))) {
        const std::string value = next == '$' ? take_variable(rest) : value_of("HOME");
        if (word.size() + value.size() <= expanded_word_bytes_max) word += value;
      } else if ((next == '[' || next == '{') && quote == 0 && word.starts_with('/')) {
        take_until(rest, next == '[' ? ']' : '}');
        word += '*';
      } else {
        is_glob = is_glob || (quote == 0 && (next == '*' || next == '[' || next == '{'));
        word += next;
      }
    }
    return {.text = std::move(word), .is_glob = is_glob};
  }

  /// Within the line, and with its end removed too.
  static std::string_view take_until(std::string_view& rest, char end) {
    const std::string_view taken = rest.substr(0, rest.find_first_of(std::string{end, '\n'}));
    rest.remove_prefix(taken.size());
    if (rest.starts_with(end)) rest.remove_prefix(1);
    return taken;
  }

  /// What follows a `$`.
  std::string take_variable(std::string_view& rest) const {
    if (!rest.starts_with('{')) {
      const std::string_view name = rest.substr(0, variable_name_length(rest));
      rest.remove_prefix(name.size());
      return value_of(name);
    }
    const std::string_view inside = take_until(rest, '}').substr(1);
    std::string value = value_of(inside.substr(0, variable_name_length(inside)));
    std::string_view operation = inside.substr(variable_name_length(inside));
    if (operation.starts_with(':')) operation.remove_prefix(1);
    if (operation.empty() || operation.starts_with('?')) return value;
    if (operation.starts_with('-') || operation.starts_with('='))
      return value == "*" ? std::string(operation.substr(1)) : value;
    if (operation == "%/*") return value.substr(0, value.rfind('/'));
    return operation.starts_with('#') ? "*" : value.substr(0, value.rfind('/') + 1) + '*';
  }

  std::string value_of(std::string_view name) const {
    const std::string key(name);
    if (const auto own = values_.find(key); own != values_.end())
      return own->second.substr(0, expanded_word_bytes_max + 1);
    const auto other = others_.find(key);
    return other == others_.end() || name == "PATH" ? "*" : other->second;
  }

  void add_command(std::vector<Word> command, bool is_nested) {
    if (command.empty()) return;
    mark_targets(command);
    std::string_view previous;
    bool has_shell = false;
    for (const Word& word : command) {
      add_names(word);
      note_assignment(word.text);
      note_change_of_folder(previous, word.text);
      // As with the `activate` of a Python environment, which puts its own folder on PATH.
      if (previous == "source" || previous == ".") add_to_path(parent_of(word.text));
      if (previous == "-c" && !is_nested) add_script(word.text, true, has_shell);
      has_shell = has_shell || word.text.ends_with("sh");
      // The options of `cd` come before its folder.
      if (!is_among(previous, {"cd", "pushd"}) || !word.text.starts_with('-')) previous = word.text;
    }
    if (command.size() == 1 && previous == "cd") enter(value_of("HOME"));
  }

  void note_change_of_folder(std::string_view previous, std::string_view word) {
    const auto takes_folder = [](std::string_view option) {
      return is_among(option, {"-C", "--directory", "--chdir", "--cwd", "--workdir"});
    };
    const std::size_t equals = word.find('=');
    if (is_among(previous, {"cd", "pushd"}) || takes_folder(previous)) {
      if (!word.starts_with('-')) enter(word == "~" ? value_of("HOME") : word);
    } else if (equals != std::string_view::npos && takes_folder(word.substr(0, equals))) {
      enter(word.substr(equals + 1));
    } else if (word.starts_with("-C/")) {
      enter(word.substr(2));
    }
  }

  /// A subshell or a branch may have undone earlier steps, so a relative one may start from any folder so far.
  void enter(std::string_view folder) {
    const bool is_absolute = folder.starts_with('/');
    if (folder.empty() || entered_.size() >= entered_folders_max || (!is_absolute && entered_.empty())) return;
    const std::string step = as_pattern(std::string(without_slash(folder)));
    if (!is_absolute) {
      for (const std::string& start : std::set(entered_)) {
        if (entered_.size() < entered_folders_max / 2) entered_.insert((start + '/').append(step));
      }
    }
    current_ = is_absolute ? std::string(without_slash(folder)) : current_ + '/' + step;
    entered_.insert(current_);
  }

  void note_assignment(std::string_view word) {
    const std::size_t name = variable_name_length(word);
    if (name == 0 || !word.substr(name).starts_with('=')) return;
    const std::string_view value = word.substr(name + 1);
    if (word.starts_with("PATH="))
      return for_each_piece(value, ":", [this](std::string_view each) { add_to_path(each); });
    // It may be only an argument, as in `dd if=x`, so a variable of the task's keeps its value.
    values_.try_emplace(std::string(word.substr(0, name)), value.empty() ? "*" : value);
  }

  void add_to_path(std::string_view folder) {
    if (folder.starts_with('/') && on_path_.size() < path_folders_max) on_path_.emplace(without_slash(folder));
  }

  void add_names(const Word& word) {
    // Whole, for a path with blanks or punctuation in it.
    const std::string_view text = word.text;
    add_name(text, word.use);
    if (word.is_glob && !text.starts_with('/')) globs_.emplace(as_pattern(word.text), word.use);
    if (const std::size_t equals = text.find("=/"); equals != std::string_view::npos)
      add_name(text.substr(equals + 1), word.use);
    for_each_piece(text, name_ends, [&](std::string_view piece) {
      add_name(piece.starts_with('-') ? piece.substr(std::min(piece.find('/'), piece.size())) : piece, word.use);
      // As in `os.chdir("/data")`.
      if (std::exchange(is_after_chdir_, is_among(piece, {"os.chdir", "chdir", "setwd", "cwd"}))) enter(piece);
    });
    for (std::size_t colon = 0; (colon = text.find(':', colon)) != std::string_view::npos; ++colon) {
      const std::string_view url = text.substr(colon + 1, expanded_word_bytes_max);
      if (text.substr(0, colon).ends_with("file") || (url.starts_with('/') && !url.starts_with("//localhost")))
        add_name(path_in_url(url.substr(0, url.find(":/"))), word.use);
    }
  }

  void add_within(const std::set<std::string>& folders, const std::string& name, Use use) {
    for (const std::string& folder : folders) add_name((folder + '/').append(name), use);
  }

  void add_name(std::string_view name, Use use) {
    if (name.empty() || name.starts_with("//") || name.size() > expanded_word_bytes_max) return;
    Use& known = (name.starts_with('/') ? found_ : relative_)[std::string(name)];
    known = std::max(known, use);
  }

  const std::map<std::string, std::string>& others_;
  std::map<std::string, std::string> values_;
  std::set<std::string> on_path_;
  std::set<std::string> entered_;
  std::string current_;  // The last that it entered, if no step was undone.
  bool is_after_chdir_ = false;
  Mentions relative_;
  std::set<std::pair<std::string, Use>> globs_;  // Relative ones that the shell expands.
  Mentions found_;
};

}  // namespace

Mentions mentions_in(std::string_view run, std::span<const std::string> shell, std::span<const Variable> variables,
                     const std::map<std::string, std::string>& others) {
  MentionFinder finder(others);
  for (const Variable& variable : variables) finder.add_variable(variable);
  for (const std::string& word : shell) finder.add_script(word, false);
  finder.add_script(run, false);
  return finder.finish();
}

}  // namespace artel
