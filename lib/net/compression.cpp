#include "lib/net/compression.hpp"

#include <zstd.h>

#include <memory>

#include "lib/base/error.hpp"
#include "lib/net/frames.hpp"

namespace artel {
namespace {

/// It runs on the loop, and takes about a millisecond for a chunk.
constexpr int zstd_level = 1;
constexpr std::size_t least_saving_divisor = 16;

}  // namespace

std::optional<std::string> compress_frame(std::string_view frame) {
  if (frame.size() < compressible_bytes_min || frame.size() > bulk_frame_bytes_max) return std::nullopt;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) return std::nullopt;
  std::string compressed(frame.size() - (frame.size() / least_saving_divisor), static_cast<char>(Tag::compressed));
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), &compressed[1], compressed.size() - 1, frame.data(), frame.size(), zstd_level);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return compressed.substr(0, 1 + size);  // A copy, since queues count sizes and not capacities.
}

std::string expand_frame(std::string_view compressed) {
  compressed.remove_prefix(1);
  // What stands for an unknown size or an error is larger still.
  const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > bulk_frame_bytes_max) throw InputError("a compressed frame has no valid size");
  std::string frame(size, '\0');
  if (ZSTD_decompress(frame.data(), frame.size(), compressed.data(), compressed.size()) != size)
    throw InputError("a compressed frame is malformed");
  return frame;
}

}  // namespace artel
