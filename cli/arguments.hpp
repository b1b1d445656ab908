#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/time.hpp"

namespace artel::cli {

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
  std::optional<double> number(const std::string& name, double low, double high) const;
  std::optional<Duration> duration(const std::string& name, Duration low, Duration high) const;
  std::optional<std::uint64_t> size(const std::string& name) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace artel::cli
