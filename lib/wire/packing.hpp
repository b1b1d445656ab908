#pragma once

// MessagePack for any type that lists its members as in lib/base/fields.hpp. Slow to compile: keep it out of headers.

#include <algorithm>
#include <cmath>
#include <msgpack.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/base/encoded.hpp"
#include "lib/base/error.hpp"
#include "lib/base/hash.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// Decoding allocates at most this many bytes for each byte of input, plus `unpack_bytes_fixed`.
inline constexpr std::size_t unpack_bytes_per_byte = 96;
inline constexpr std::size_t unpack_bytes_fixed = std::size_t{64} * 1024;

template <class T>
T unpack(std::string_view bytes);

namespace packing {

template <class T>
concept Record = requires(T record) { record.fields(); };
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept List = requires(T list) { list.resize(0); } && !std::same_as<T, std::string>;
template <class T>
concept NamedRecord = Record<T> && requires { T::field_names; };
template <class T>
constexpr std::size_t field_count = std::tuple_size_v<decltype(std::declval<T&>().fields())>;

template <NamedRecord T>
constexpr auto names_of = [] {
  std::array<std::string_view, field_count<T>> names;
  const std::string_view list = T::field_names;
  std::size_t start = 0;
  for (std::string_view& name : names) {
    while (list[start] == ' ' || list[start] == ',') ++start;
    std::size_t end = start;
    while (end < list.size() && list[end] != ',') ++end;
    name = list.substr(start, end - start);
    start = end;
  }
  return names;
}();

class Writer {
 public:
  explicit Writer(std::string& bytes) : sink_{bytes}, packer_(sink_) {}

  void write(std::string_view text) {
    packer_.pack_str(length(text.size())).pack_str_body(text.data(), length(text.size()));
  }
  void write(const Digest& digest) { packer_.pack(digest.bytes); }
  void write(Hash128 hash) {
    hash.high == 0 ? packer_.pack(hash.low) : packer_.pack_array(2).pack(hash.low).pack(hash.high);
  }
  void write(Duration duration) { packer_.pack(duration.count()); }

  template <class T>
    requires std::is_arithmetic_v<T>
  void write(T number) {
    packer_.pack(number);
  }

  template <class T>
    requires std::is_enum_v<T>
  void write(T value) {
    packer_.pack(static_cast<std::underlying_type_t<T>>(value));
  }

  template <class T>
  void write(const Encoded<T>& value) {
    write(std::string_view(value.bytes));
  }

  template <Optional T>
  void write(const T& value) {
    if (value) return write(*value);
    packer_.pack_nil();
  }

  template <List T>
  void write(const T& values) {
    packer_.pack_array(length(values.size()));
    for (const auto& value : values) write(value);
  }

  template <class... Kinds>
  void write(const std::variant<Kinds...>& value) {
    packer_.pack_array(2).pack(value.index());
    std::visit([this](const auto& kind) { this->write(kind); }, value);
  }

  template <Record T>
  void write(const T& record) {
    if constexpr (NamedRecord<T>) {
      packer_.pack_map(field_count<T>);
      const std::string_view* name = names_of<T>.data();
      std::apply([&](const auto&... field) { ((write(*name++), write(field)), ...); }, record.fields());
    } else {
      packer_.pack_array(field_count<T>);
      std::apply([&](const auto&... field) { (write(field), ...); }, record.fields());
    }
  }

 private:
  struct Sink {
    std::string& bytes;
    void write(const char* data, std::size_t size) { bytes.append(data, size); }
  };
  static std::uint32_t length(std::size_t size) { return static_cast<std::uint32_t>(size); }

  Sink sink_;
  msgpack::packer<Sink> packer_;
};

/// Fills values from a parsed document, within an allowance: an empty map takes one byte and can stand for a large
/// type.
class Reader {
 public:
  explicit Reader(std::size_t allowance) : allowance_(allowance) {}

  static void read(const msgpack::object& from, std::string& text) { from.convert(text); }
  static void read(const msgpack::object& from, Digest& digest);
  static void read(const msgpack::object& from, Hash128& hash);
  static void read(const msgpack::object& from, Duration& duration);

  template <class T>
    requires std::is_arithmetic_v<T>
  void read(const msgpack::object& from, T& number) {
    from.convert(number);
    if constexpr (std::is_floating_point_v<T>) require(std::isfinite(number));
  }

  template <class T>
    requires std::is_enum_v<T>
  void read(const msgpack::object& from, T& value) {
    value = static_cast<T>(from.as<std::underlying_type_t<T>>());
  }

  template <class T>
  void read(const msgpack::object& from, Encoded<T>& value) {
    from.convert(value.bytes);
    if (!value.bytes.empty()) value.value = std::make_shared<const T>(unpack<T>(value.bytes));
  }

  template <Optional T>
  void read(const msgpack::object& from, T& value) {
    if (!from.is_nil()) read(from, value.emplace());
  }

  template <List T>
  void read(const msgpack::object& from, T& values) {
    const std::span<const msgpack::object> elements = array_in(from);
    const std::size_t bytes = elements.size() * sizeof *values.data();
    require(bytes <= allowance_);
    allowance_ -= bytes;
    values.resize(elements.size());
    for (std::size_t index = 0; index < elements.size(); ++index) read(elements[index], values.data()[index]);
  }

  template <class... Kinds>
  void read(const msgpack::object& from, std::variant<Kinds...>& value) {
    const std::span<const msgpack::object> pair = array_in(from);
    require(pair.size() == 2);
    const auto kind = pair[0].as<std::size_t>();
    std::size_t index = 0;
    require(((index++ == kind && (read(pair[1], value.template emplace<Kinds>()), true)) || ...));
  }

  template <Record T>
  void read(const msgpack::object& from, T& record) {
    std::size_t index = 0;
    const auto read_next = [&](auto& field) {
      const msgpack::object* found = nullptr;
      if constexpr (NamedRecord<T>) {
        found = find(from, names_of<T>[index], index);
      } else if (index < array_in(from).size()) {
        found = &array_in(from)[index];
      }
      if (found != nullptr) read(*found, field);
      ++index;
    };
    std::apply([&](auto&... field) { (read_next(field), ...); }, record.fields());
  }

 private:
  static void require(bool condition);
  static std::span<const msgpack::object> array_in(const msgpack::object& from);
  /// Looks at position `likely` first.
  static const msgpack::object* find(const msgpack::object& map, std::string_view key, std::size_t likely);

  std::size_t allowance_;
};

/// Refuses a document that is cut short, too deep or followed by more, before it allocates anything for it.
msgpack::object_handle parse(std::string_view bytes);

}  // namespace packing

/// Appends the value to `bytes`.
template <class T>
std::string pack(const T& value, std::string bytes = {}) {
  packing::Writer(bytes).write(value);
  return bytes;
}

/// Throws InputError unless the bytes are a T.
template <class T>
T unpack(std::string_view bytes) {
  try {
    const msgpack::object_handle document = packing::parse(bytes);
    T value{};
    // The document itself takes up to half of the stated bound.
    packing::Reader(((unpack_bytes_per_byte / 2) * bytes.size()) + (unpack_bytes_fixed / 2)).read(*document, value);
    return value;
  } catch (const msgpack::type_error&) {
    throw InputError("malformed data: a value has the wrong type or size");
  }
}

}  // namespace artel
