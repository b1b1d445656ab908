#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "lib/task/import/remarks.hpp"

// The language of HTCondor's submit files. All of this throws InputError.
namespace artel::task_file {

struct Statement {
  std::string text;
  Place place;
};

/// Of a submit file or a DAG: without comments and blank lines, and with continued lines joined.
std::vector<Statement> statements_in(const std::string& file, std::string_view bytes);
std::string read_named_file(const std::filesystem::path& file, const Place& named_at);
std::vector<Statement> read_statements(const std::filesystem::path& file, const Place& named_at);

/// A command and a macro are the same thing.
struct Setting {
  std::string name;  // In lower case.
  std::string value;
  Place place;
};

struct Description {
  std::vector<Setting> settings;
  std::optional<Setting> queue;
  std::optional<std::vector<std::string>> rows;  // The lines after a `queue` that leaves a '(' open.
  std::filesystem::path file;                    // Empty if it stands in the DAG.
};

bool is_setting_name(std::string_view name);
Description description_of(std::span<const Statement> statements, Remarks& remarks);

/// The settings of one job.
class Macros {
 public:
  /// `spent` counts the bytes that macros have stood for, over all jobs.
  Macros(Remarks& remarks, std::size_t& spent) : remarks_(&remarks), spent_(&spent) {}

  void define(Setting setting);
  /// The first of these spellings that has a value, with its macros filled in.
  std::optional<Setting> take(std::initializer_list<std::string> names);
  /// As `take`, but the value may hold late values.
  std::optional<Setting> take_late(std::initializer_list<std::string> names);
  std::string expand(std::string_view text, const Place& place, std::size_t depth = 0);
  /// Those that the user gave a value, and that were not taken.
  std::vector<Setting> untaken() const;
  bool was_filled_in(const std::string& name) const { return filled_in_.contains(name); }

 private:
  std::string value_of(std::string_view reference, const Place& place, std::size_t depth);
  void spend(std::size_t bytes, const Place& place);

  Remarks* remarks_;
  std::size_t* spent_;
  std::map<std::string, Setting> settings_;
  std::set<std::string> taken_;
  std::set<std::string> filled_in_;
};

/// The value, which must be a whole number in this range.
std::uint32_t count_in(const Setting& setting, std::uint32_t least, std::uint32_t most);

/// The words of `arguments`, or the entries of `environment`, in either syntax.
std::vector<std::string> split_arguments(const Setting& setting);
std::vector<std::string> split_environment(const Setting& setting);

/// The items of a list of files, trimmed, which may be in quotes as a whole.
std::vector<std::string> split_files(std::string_view list);

/// Without the double quotes around it, if it has them.
std::string_view unquoted(std::string_view text);

}  // namespace artel::task_file
