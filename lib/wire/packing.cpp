#include "lib/wire/packing.hpp"

namespace artel::packing {
namespace {

constexpr std::size_t depth_max = 24;
constexpr Duration duration_max = std::chrono::years(100);  // Keeps sums of durations far from overflow.

/// msgpack::unpack allocates for the length that a container claims, so we first walk the bytes to see that it is true.
struct Inspector : msgpack::null_visitor {
  std::size_t depth = 0;

  bool start_array(std::uint32_t /*size*/) { return ++depth <= depth_max; }
  bool start_map(std::uint32_t /*size*/) { return ++depth <= depth_max; }
  bool end_array() { return depth-- > 0; }
  bool end_map() { return depth-- > 0; }
};

bool refer_to_input(msgpack::type::object_type /*type*/, std::size_t /*size*/, void* /*context*/) { return true; }

}  // namespace

msgpack::object_handle parse(std::string_view bytes) {
  Inspector inspector;
  std::size_t end = 0;
  if (bytes.empty() || !msgpack::parse(bytes.data(), bytes.size(), end, inspector) || end != bytes.size()) {
    throw InputError("malformed data: not one whole MessagePack value");
  }
  return msgpack::unpack(bytes.data(), bytes.size(), refer_to_input);
}

void Reader::read(const msgpack::object& from, Digest& digest) {
  require(from.type == msgpack::type::BIN && from.via.bin.size == digest.bytes.size());
  from.convert(digest.bytes);
}

void Reader::read(const msgpack::object& from, Hash128& hash) {
  if (from.type != msgpack::type::ARRAY) return void(from.convert(hash.low));
  const std::span<const msgpack::object> lanes = array_in(from);
  require(lanes.size() == 2);
  hash = {lanes[0].as<std::uint64_t>(), lanes[1].as<std::uint64_t>()};
}

void Reader::read(const msgpack::object& from, Duration& duration) {
  duration = Duration(from.as<Duration::rep>());
  require(-duration_max <= duration && duration <= duration_max);
}

void Reader::require(bool condition) {
  if (!condition) throw msgpack::type_error();
}

std::span<const msgpack::object> Reader::array_in(const msgpack::object& from) {
  require(from.type == msgpack::type::ARRAY);
  return {from.via.array.ptr, from.via.array.size};
}

const msgpack::object* Reader::find(const msgpack::object& map, std::string_view key, std::size_t likely) {
  require(map.type == msgpack::type::MAP);
  const std::span<const msgpack::object_kv> pairs(map.via.map.ptr, map.via.map.size);
  const auto matches = [key](const msgpack::object_kv& pair) { return pair.key.as<std::string_view>() == key; };
  if (likely < pairs.size() && matches(pairs[likely])) return &pairs[likely].val;
  const auto found = std::ranges::find_if(pairs, matches);
  return found == pairs.end() ? nullptr : &found->val;
}

}  // namespace artel::packing
