#include "lib/task/file/plain_text.hpp"

#include <algorithm>
#include <locale>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"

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

/// The accents of Latin, Greek and Cyrillic, the vowels and finals of Hangul, and the voicing marks of kana.
bool is_combining(std::string_view character) {
  const auto within = [character](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  return within("\u0300", "\u036f") || within("\u1160", "\u11ff") || within("\u3099", "\u309a");
}

std::string_view first_character(std::string_view text) {
  std::size_t bytes = 1;
  while (bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80U) ++bytes;
  return text.substr(0, bytes);
}

/// Removes a character and its marks, and returns them.
std::string_view take_grapheme(std::string_view& text) {
  std::size_t bytes = first_character(text).size();
  while (is_combining(first_character(text.substr(bytes)))) bytes += first_character(text.substr(bytes)).size();
  return take_bytes(text, bytes);
}

}  // namespace

bool differ_in_composition(std::string_view one, std::string_view other) {
  const auto is_composed = [](std::string_view text) { return text.size() > 1 && first_character(text) == text; };
  const auto is_decomposed = [](std::string_view text) { return first_character(text) != text; };
  if (one == other) return false;
  while (!one.empty() && !other.empty()) {
    const std::string_view a = take_grapheme(one);
    const std::string_view b = take_grapheme(other);
    if (a != b && !(is_composed(a) && is_decomposed(b)) && !(is_decomposed(a) && is_composed(b))) return false;
  }
  return one == other;
}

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
