#pragma once

#include <string>
#include <string_view>

#include "lib/task/task.hpp"
#include "lib/wire/messages.hpp"

// Every decoder throws InputError on bytes that it cannot read, and allocates in proportion to their number.
namespace artel {

/// The first byte of every message.
inline constexpr std::uint8_t protocol_version = 2;
inline constexpr std::size_t message_bytes_max = std::size_t{64} << 20U;
inline constexpr std::size_t task_bytes_max = std::size_t{1} << 30U;

std::string encode(const Message& message);
Message decode_message(std::string_view bytes);

std::string encode(const Task& task);
/// The task is valid.
Task decode_task(std::string_view bytes);

Encoded<Batch> encoded(Batch batch);

// What a board stores.
std::string encode(const Posting& posting);
std::string encode(const Ending& ending);
std::string encode(const Span& span);
std::string encode(const std::vector<Blob>& blobs);
std::string encode(const std::vector<CachedRun>& cached_runs);
std::string encode(const Settlement& settlement);
std::string encode(const market::Sale& sale);
Posting decode_posting(std::string_view bytes);
Ending decode_ending(std::string_view bytes);
Span decode_span(std::string_view bytes);
std::vector<Blob> decode_blobs(std::string_view bytes);
std::vector<CachedRun> decode_cached_runs(std::string_view bytes);
Settlement decode_settlement(std::string_view bytes);
market::Sale decode_sale(std::string_view bytes);

}  // namespace artel
