#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.hpp"

namespace artel::cli {

/// The place of an option's value among the names that it may be, in either letter case. Throws InputError.
std::size_t place_among(std::span<const std::string_view> names, const std::string& option, const std::string& value);

/// What the user typed, by option name. A reader gives nothing for an absent option, and throws InputError for a value
/// that is malformed or outside its inclusive range.
class Arguments {
 public:
  void set(const std::string& name, std::vector<std::string> values) { values_[name] = std::move(values); }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  /// Refuses an empty value, which is most often an unset shell variable.
  std::optional<std::string> text(const std::string& name) const;
  std::string required(const std::string& name) const;
  std::optional<std::uint32_t> count(const std::string& name, std::uint32_t low, std::uint32_t high) const;
  std::optional<std::int32_t> integer(const std::string& name, std::int32_t low, std::int32_t high) const;
  std::optional<double> number(const std::string& name, double low, double high) const;
  std::optional<Duration> duration(const std::string& name, Duration low, Duration high) const;
  std::optional<std::uint64_t> size(const std::string& name) const;
  /// `names` are in the order of the enumeration.
  template <class Choice>
  std::optional<Choice> choice(const std::string& name, std::span<const std::string_view> names) const {
    return has(name) ? std::optional(static_cast<Choice>(place_among(names, name, required(name)))) : std::nullopt;
  }

 private:
  template <class Whole>
  std::optional<Whole> whole_number(const std::string& name, Whole low, Whole high) const;

  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace artel::cli
