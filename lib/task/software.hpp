#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/fields.hpp"

namespace artel {

/// The environment or the image that a command runs in.
struct Software {
  enum class Kind : std::uint8_t { none, conda, container };

  Kind kind = Kind::none;
  std::string source;     // A name, or...
  bool is_input = false;  // ...the path of one of the command's inputs.

  explicit operator bool() const { return kind != Kind::none; }
  bool is_container() const { return kind == Kind::container; }
  bool operator==(const Software&) const = default;
  ARTEL_FIELDS(kind, source, is_input)
};

// What a node has by itself, where tags are its owner's word.
inline constexpr std::string_view conda_feature = "conda";
inline constexpr std::string_view apptainer_feature = "apptainer";
/// Any engine that runs an image from a Docker registry.
inline constexpr std::string_view container_feature = "container";
inline constexpr char secret_feature_mark = '$';
inline std::string secret_feature(const std::string& name) { return secret_feature_mark + name; }

inline constexpr std::string_view docker_scheme = "docker://";

}  // namespace artel
