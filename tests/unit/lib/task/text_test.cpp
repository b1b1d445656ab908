#include "lib/base/text.hpp"

#include <doctest/doctest.h>

namespace artel::test {
namespace {

TEST_CASE("times and sizes are read") {
  CHECK(parse_duration("90") == 90s);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration("1h 30min") == 90min);
  CHECK(parse_duration("2d") == 48h);
  for (const char* bad : {"", "s", "-1s", "1h30", "1x", "nan", "1e99", "1,5s"}) CHECK_FALSE(parse_duration(bad));
  CHECK(parse_size("512") == 512);
  CHECK(parse_size("1.5k") == 1536);
  CHECK(parse_size("4 GiB") == std::uint64_t{4} << 30U);
  for (const char* bad : {"", "G", "-1", "1G1M", "4 gigs", "99999P"}) CHECK_FALSE(parse_size(bad));
}

TEST_CASE("times and sizes round into the next unit") {
  CHECK(format_duration(12ms) == "12ms");
  CHECK(format_duration(999'900us) == "1.0s");
  CHECK(format_duration(59'990ms) == "1m00s");
  CHECK(format_duration(-125s) == "-2m05s");
  CHECK(format_duration(3'599'900ms) == "1h00m");
  CHECK(format_size(17) == "17 B");
  CHECK(format_size(1'048'575) == "1.0 MiB");
  CHECK(format_size(UINT64_MAX) == "16.0 EiB");
}

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("мост 😀 a\\b") == "мост 😀 a\\b");
  CHECK(printable("a\n\x1b[2J\xc2\x9b") == "a\\n\\x1b[2J\\u009b");
  CHECK(printable("\xc0\xaf\xed\xa0\x80\xd0") == "\\xc0\\xaf\\xed\\xa0\\x80\\xd0");
}

}  // namespace
}  // namespace artel::test
