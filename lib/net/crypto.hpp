#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace artel {

/// Call it before any use of libsodium. After the first time it costs nothing.
void start_sodium();

std::uint64_t random_number();

std::string to_hex(std::span<const std::uint8_t> bytes);
/// False unless `hex` is two digits for each of the bytes.
bool from_hex(std::string_view hex, std::span<std::uint8_t> bytes);

}  // namespace artel
