#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/ids.hpp"
#include "lib/net/crypto.hpp"

namespace artel {

inline constexpr std::size_t board_changes_max = 1000;

/// All that `artel boards` has done to a pool's list of boards, signed by the pool's key. It holds steps and not the
/// list, because a pool file may know a board by another address, as through a tunnel.
class BoardChanges {
 public:
  struct Change {
    bool is_addition = true;
    Address board;
    std::uint8_t place = 0;  // In the list, before a removal or after an addition.
  };

  std::uint32_t size() const { return static_cast<std::uint32_t>(changes_.size()); }
  bool has_removed(const Address& board) const;
  void append(Change change, const Key& pool_seed);
  /// Brings a list up to date that has had so many of the changes.
  void apply(std::vector<Address>& boards, std::uint32_t had) const;

  std::string encode() const;
  /// Throws InputError unless the pool's key signed them.
  static BoardChanges decode(std::string_view encoded, const Key& pool_key);

 private:
  std::string signed_bytes() const;

  std::vector<Change> changes_;
  Signature signature_{};
};

}  // namespace artel
