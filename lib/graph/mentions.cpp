#include "lib/graph/mentions.hpp"

#include <algorithm>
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
constexpr std::size_t added_folders_max = 16;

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

  void add_script(std::string_view rest, bool is_nested) {
    std::vector<Word> command;
    for (Use redirection = Use::unknown; !rest.empty();) {
      const char next = rest.front();
      if (word_ends.find(next) == std::string_view::npos) {
        command.push_back({take_word(rest), std::exchange(redirection, Use::unknown)});
        continue;
      }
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
      if (name.starts_with('*')) continue;
      for (const std::string& folder : folders_) add_name((folder + '/').append(name), use);
    }
    return std::move(found_);
  }

 private:
  std::string take_word(std::string_view& rest) const {
    std::string word;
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
        word += next;
      }
    }
    return word;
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
    for (const Word& word : command) {
      add_names(word);
      note_assignment(word.text);
      if (previous == "cd" || previous == "-C") add_folder(word.text);
      // As with the `activate` of a Python environment, which puts its own folder on PATH.
      if (previous == "source" || previous == ".") add_folder(parent_of(word.text));
      if (previous == "-c" && !is_nested) add_script(word.text, true);
      previous = word.text;
    }
  }

  void note_assignment(std::string_view word) {
    const std::size_t name = variable_name_length(word);
    if (name == 0 || !word.substr(name).starts_with('=')) return;
    const std::string_view value = word.substr(name + 1);
    if (word.starts_with("PATH="))
      return for_each_piece(value, ":", [this](std::string_view each) { add_folder(each); });
    // It may be only an argument, as in `dd if=x`, so a variable of the task's keeps its value.
    values_.try_emplace(std::string(word.substr(0, name)), value.empty() ? "*" : value);
  }

  void add_folder(std::string_view folder) {
    if (folder.starts_with('/') && folders_.size() < added_folders_max) folders_.emplace(without_slash(folder));
  }

  void add_names(const Word& word) {
    // Whole, for a path with blanks or punctuation in it.
    const std::string_view text = word.text;
    if (text.starts_with('/')) add_name(text, word.use);
    if (const std::size_t equals = text.find("=/"); equals != std::string_view::npos)
      add_name(text.substr(equals + 1), word.use);
    for_each_piece(text, name_ends, [&](std::string_view piece) {
      add_name(piece.starts_with('-') ? piece.substr(std::min(piece.find('/'), piece.size())) : piece, word.use);
    });
  }

  void add_name(std::string_view name, Use use) {
    if (name.empty() || name.starts_with("//") || name.size() > expanded_word_bytes_max) return;
    Use& known = (name.starts_with('/') ? found_ : relative_)[std::string(name)];
    known = std::max(known, use);
  }

  const std::map<std::string, std::string>& others_;
  std::map<std::string, std::string> values_;
  std::set<std::string> folders_;  // Those that it enters, or puts on PATH.
  Mentions relative_;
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
