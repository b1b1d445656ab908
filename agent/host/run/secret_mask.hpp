#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/host/run/environment.hpp"

namespace artel {

/// Puts `***` in the place of each secret in a stream, wherever that is cut into pieces.
class SecretMask {
 public:
  explicit SecretMask(const Variables& secrets);

  bool is_needless() const { return secrets_.empty(); }
  /// Holds back an end that may be the start of a secret.
  std::string feed(std::string_view bytes);
  std::string finish() { return std::exchange(held_, {}); }
  std::string masked(std::string text) const;

 private:
  std::vector<std::string> secrets_;  // The longest first.
  std::string held_;
};

}  // namespace artel
