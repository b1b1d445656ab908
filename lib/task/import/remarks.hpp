#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {

struct Place {
  std::string file;
  std::size_t line = 0;
};

/// `file:line: text`, made printable.
std::string at(const Place& place, std::string_view text);

template <class... Args>
[[noreturn]] void refuse_in(const Place& place, fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(at(place, fmt::format(format, std::forward<Args>(args)...)));
}

/// Several reasons, so that one look tells the user all that must change.
struct Refusals : InputError {
  explicit Refusals(std::vector<std::string> all)
      : InputError("nothing was written; change what is named above, and import again"), reasons(std::move(all)) {}

  std::vector<std::string> reasons;
};

/// As `refuse_in`, where there is no going on.
template <class... Args>
[[noreturn]] void give_up_in(const Place& place, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusals({at(place, fmt::format(format, std::forward<Args>(args)...))});
}

/// What an import has to tell.
class Remarks {
 public:
  /// Goes on after an InputError in `work`, until there are more than anyone would read.
  template <class Work>
  void attempt(Work work) {
    try {
      work();
    } catch (const Refusals&) {
      throw;
    } catch (const InputError& error) {
      add_reason(error.what());
    }
  }
  template <class... Args>
  void add_refusal(const Place& place, fmt::format_string<Args...> format, Args&&... args) {
    add_reason(at(place, fmt::format(format, std::forward<Args>(args)...)));
  }
  void throw_if_refused() const;

  /// Each topic becomes one line, with its first few subjects.
  void note(const std::string& topic, const std::string& subject) { notes_[topic].insert(subject); }
  void leave_out(const std::string& name) { note("left out, as they change no result", name); }
  std::vector<std::string> notes() const;

 private:
  void add_reason(const std::string& reason);

  std::vector<std::string> refusals_;
  std::map<std::string, std::set<std::string>> notes_;
};

}  // namespace artel::task_file
