#include "agent/host/run/secret_mask.hpp"

#include <algorithm>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

/// A shorter line of a secret, such as a lone brace, tells nothing.
constexpr std::size_t masked_line_bytes_min = 8;

}  // namespace

SecretMask::SecretMask(const Variables& secrets) {
  for (const auto& [name, value] : secrets) {
    if (!value.empty()) secrets_.push_back(value);
    for (std::string& line : split(value, "\r\n")) {
      if (line.size() >= masked_line_bytes_min && line != value) secrets_.push_back(std::move(line));
    }
  }
  std::ranges::stable_sort(secrets_, std::greater{}, &std::string::size);
}

std::string SecretMask::masked(std::string text) const {
  for (const std::string& secret : secrets_) {
    std::string clean;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(secret, from)) != std::string::npos; from = at + secret.size())
      clean.append(text, from, at - from).append("***");
    if (from > 0) text = std::move(clean.append(text, from));
  }
  return text;
}

std::string SecretMask::feed(std::string_view bytes) {
  std::string text = masked(finish().append(bytes));
  std::size_t held = 0;
  for (const std::string_view secret : secrets_) {
    for (std::size_t length = std::min(secret.size() - 1, text.size()); length > held; --length) {
      if (text.ends_with(secret.substr(0, length))) held = length;
    }
  }
  held_ = text.substr(text.size() - held);
  text.resize(text.size() - held);
  return text;
}

}  // namespace artel
