#include "lib/task/file/python_command.hpp"

#include <algorithm>
#include <utility>

#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace task_file {
namespace {

/// Splits a simple command into words. Throws Mistake at whatever else a shell would act on.
class WordSplitter {
 public:
  WordSplitter(std::string_view text, const ValueOf& value_of) : rest_(trimmed(text)), value_of_(value_of) {
    while (!rest_.empty()) step();
    end_word();
  }

  std::vector<std::string> words;
  std::optional<std::size_t> redirection;  // How many words come before a `>`.

 private:
  static void require(bool is_plain) {
    if (!is_plain) refuse("it needs a shell");
  }

  bool accept(std::string_view text) { return rest_.starts_with(text) && !take_bytes(rest_, text.size()).empty(); }
  void add(std::string_view text) { (word_ ? *word_ : word_.emplace()) += text; }
  void end_word() {
    if (word_) words.push_back(*std::exchange(word_, std::nullopt));
  }

  void step() {
    const char next = rest_.front();
    if (accept("\\\n")) return;
    if (accept(" ") || accept("\t")) return end_word();
    if (accept("\\")) return add(take_bytes(rest_, 1));
    if (accept("\"")) return double_quoted();
    if (next == '$') return add_unquoted(expansion());
    if (accept("'")) {
      add(take_bytes(rest_, rest_.find('\'')));
      return require(accept("'"));
    }
    if (accept(">")) return require(!word_ && !std::exchange(redirection, words.size()));
    require(is_word_character(next) || static_cast<unsigned char>(next) >= 0x80 ||
            std::string_view("%+,-./:=@").find(next) != std::string_view::npos);
    add(take_bytes(rest_, 1));
  }

  void double_quoted() {
    for (add(""); !accept("\"");) {
      require(!rest_.empty() && !rest_.starts_with('`'));
      if (accept("\\\n")) continue;
      const bool is_escape = rest_.starts_with('\\') && rest_.substr(1, 1).find_first_of("$`\"\\") == 0;
      if (is_escape) accept("\\");
      !is_escape&& rest_.starts_with('$') ? add(expansion()) : add(take_bytes(rest_, 1));
    }
  }

  void add_unquoted(const std::string& value) {
    require(value.find_first_of("*?[\\") == std::string::npos);
    for (const char character : value)
      character == ' ' || character == '\t' || character == '\n' ? end_word() : add({&character, 1});
  }

  std::string expansion() {
    if (rest_.starts_with("$((")) return arithmetic(take_bytes(rest_, arithmetic_length(rest_)));
    const Reference reference = reference_at(rest_);
    rest_.remove_prefix(reference.length);
    return value_for(reference.name);
  }

  std::string value_for(std::string_view name) const {
    const std::optional<std::string> value = name.empty() ? std::nullopt : value_of_(std::string(name));
    require(value.has_value());
    return *value;
  }

  std::string arithmetic(std::string_view text) const {
    refuse_increment(text);
    Vars vars;
    for (std::string_view rest = text; !rest.empty();) {
      const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin());
      const std::string_view word = take_bytes(rest, std::max<std::size_t>(length, 1));
      if (length == 0) continue;
      const std::string number = is_variable_name(word) ? vars[std::string(word)] = value_for(word) : std::string(word);
      require(std::to_string(parse_integer(number).value_or(0)) == number);  // To a shell, 010 is eight.
    }
    return expand(text, {&vars}).text;
  }

  std::string_view rest_;
  const ValueOf& value_of_;
  std::optional<std::string> word_;
};

bool is_python(std::string_view program) {
  return program.find('=') == std::string_view::npos && program.substr(program.rfind('/') + 1).starts_with("python");
}

/// How many words the interpreter's option takes up. Zero for what is none, or one that a fork cannot follow.
std::size_t option_length(std::string_view word) {
  if (word.starts_with("-W") || word.starts_with("-X")) return word.size() == 2 ? 2 : 1;
  return word.size() > 1 && word.starts_with('-') && word.find_first_not_of("bBEIOPqsSu", 1) == std::string_view::npos
             ? 1
             : 0;
}

}  // namespace
}  // namespace task_file

std::optional<PythonCommand> parse_python_command(std::string_view run, const ValueOf& value_of) try {
  task_file::WordSplitter splitter(run, value_of);
  std::vector<std::string>& words = splitter.words;
  PythonCommand python;
  if (splitter.redirection) {
    if (*splitter.redirection + 1 != words.size() || words.back().empty()) return std::nullopt;
    python.output = words.back();
    words.pop_back();
  }
  if (words.empty() || !task_file::is_python(words.front())) return std::nullopt;
  std::size_t first = 1;
  while (first < words.size() && task_file::option_length(words[first]) > 0)
    first += task_file::option_length(words[first]);
  if (first >= words.size()) return std::nullopt;
  const bool takes_code = (words[first] == "-m" || words[first] == "-c") && first + 1 < words.size();
  if (words[first].starts_with('-') && !takes_code) return std::nullopt;
  python.interpreter.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(first));
  python.arguments.assign(words.begin() + static_cast<std::ptrdiff_t>(first), words.end());
  return python;
} catch (const task_file::Mistake&) {
  return std::nullopt;
}

}  // namespace artel
