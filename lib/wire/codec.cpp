#include "lib/wire/codec.hpp"

#include <fmt/core.h>

#include "lib/wire/packing.hpp"

namespace artel {

std::string encode(const Message& message) { return pack(message, {static_cast<char>(protocol_version)}); }

Message decode_message(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > message_bytes_max) throw InputError("malformed data: a message of no valid size");
  if (const auto version = static_cast<std::uint8_t>(bytes.front()); version != protocol_version) {
    throw InputError(
        fmt::format("the other side speaks protocol {} and this program speaks {}; run one release on both", version,
                    protocol_version));
  }
  return unpack<Message>(bytes.substr(1));
}

std::string encode(const Task& task) { return pack(task); }

Task decode_task(std::string_view bytes) {
  if (bytes.size() > task_bytes_max) throw InputError("the task is larger than 1 GiB once encoded; split it");
  Task task = unpack<Task>(bytes);
  validate(task);
  return task;
}

Encoded<Batch> encoded(Batch batch) {
  std::string bytes = pack(batch);
  return {std::move(bytes), std::make_shared<const Batch>(std::move(batch))};
}

std::string encode(const Posting& posting) { return pack(posting); }
std::string encode(const Ending& ending) { return pack(ending); }
std::string encode(const Span& span) { return pack(span); }
std::string encode(const std::vector<Blob>& blobs) { return pack(blobs); }
std::string encode(const std::vector<CachedRun>& cached_runs) { return pack(cached_runs); }
std::string encode(const Settlement& settlement) { return pack(settlement); }
std::string encode(const market::Sale& sale) { return pack(sale); }
Posting decode_posting(std::string_view bytes) { return unpack<Posting>(bytes); }
Ending decode_ending(std::string_view bytes) { return unpack<Ending>(bytes); }
Span decode_span(std::string_view bytes) { return unpack<Span>(bytes); }
std::vector<Blob> decode_blobs(std::string_view bytes) { return unpack<std::vector<Blob>>(bytes); }
std::vector<CachedRun> decode_cached_runs(std::string_view bytes) { return unpack<std::vector<CachedRun>>(bytes); }
Settlement decode_settlement(std::string_view bytes) { return unpack<Settlement>(bytes); }
market::Sale decode_sale(std::string_view bytes) { return unpack<market::Sale>(bytes); }

}  // namespace artel
