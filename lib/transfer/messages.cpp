#include "lib/transfer/messages.hpp"

#include <fmt/core.h>

#include "lib/wire/packing.hpp"

namespace artel::bulk {
namespace {

constexpr std::size_t envelope_bytes_max = chunk_bytes + 1024;

}  // namespace

std::string encode(const Envelope& envelope) { return pack(envelope, {static_cast<char>(version)}); }

Envelope decode(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > envelope_bytes_max) throw InputError("malformed data: no valid size");
  if (const auto spoken = static_cast<std::uint8_t>(bytes.front()); spoken != version) {
    throw InputError(fmt::format("it is of transfer protocol {}, and this program speaks {}", spoken, version));
  }
  auto envelope = unpack<Envelope>(bytes.substr(1));
  if (auto* chunk = std::get_if<Chunk>(&envelope.message)) chunk->size = chunk->bytes.size();
  return envelope;
}

}  // namespace artel::bulk
