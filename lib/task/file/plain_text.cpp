#include "lib/task/file/plain_text.hpp"

#include <algorithm>
#include <locale>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

using Utf = std::codecvt<char16_t, char8_t, std::mbstate_t>;

const Utf& utf() { return std::use_facet<Utf>(std::locale::classic()); }

std::string from_utf16(std::string_view bytes, bool is_big_endian, std::string_view advice) {
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]); };
    units += static_cast<char16_t>((byte(!is_big_endian) * 256) + byte(is_big_endian));
  }
  std::u8string text(3 * units.size(), u8'\0');
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  const auto result = utf().out(state, units.data(), units.data() + units.size(), read, text.data(),
                                text.data() + text.size(), written);
  if (result != Utf::ok || bytes.size() % 2 != 0) refuse("this is not text; {}", advice);
  return {text.data(), written};
}

}  // namespace

std::string plain_text(std::string_view bytes, std::string_view advice) {
  const bool is_big_endian = bytes.starts_with("\xfe\xff");
  const std::string decoded =
      is_big_endian || bytes.starts_with("\xff\xfe") ? from_utf16(bytes, is_big_endian, advice) : std::string(bytes);
  std::string text;
  for (std::size_t at = decoded.starts_with("\ufeff") ? 3 : 0; at < decoded.size(); ++at) {
    if (decoded.compare(at, 2, "\r\n") != 0) text += decoded[at] == '\r' ? '\n' : decoded[at];
  }
  std::mbstate_t state{};
  const auto* start = reinterpret_cast<const char8_t*>(text.data());
  const auto sound =
      std::min(text.find('\0'), static_cast<std::size_t>(utf().length(state, start, start + text.size(), text.size())));
  if (sound < text.size()) {
    refuse_at(1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, sound), '\n')),
              "this is not UTF-8 text; {}", advice);
  }
  return text + '\n';
}

}  // namespace artel::task_file
