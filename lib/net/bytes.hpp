#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/error.hpp"

// Fields laid end to end, for what is signed or must be read before a peer is trusted. Numbers are big-endian, and a
// text is a 2-byte length and its bytes.
namespace artel {

class ByteWriter {
 public:
  template <std::unsigned_integral Number>
  ByteWriter& number(Number value) {
    for (std::size_t left = sizeof value; left-- > 0;) bytes_ += static_cast<char>(value >> (8 * left));
    return *this;
  }
  template <std::size_t size>
  ByteWriter& array(const std::array<std::uint8_t, size>& bytes) {
    bytes_.append(bytes.begin(), bytes.end());
    return *this;
  }
  ByteWriter& text(std::string_view text) { return number(static_cast<std::uint16_t>(text.size())).raw(text); }
  ByteWriter& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Throws InputError if the bytes run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <std::unsigned_integral Number>
  Number number() {
    std::uint64_t value = 0;
    for (const char byte : raw(sizeof(Number))) value = value << 8U | static_cast<std::uint8_t>(byte);
    return static_cast<Number>(value);
  }
  template <std::size_t size>
  void array(std::array<std::uint8_t, size>& bytes) {
    std::ranges::copy(raw(size), bytes.begin());
  }
  std::string_view text() { return raw(number<std::uint16_t>()); }
  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) throw InputError("malformed data: it is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace artel
