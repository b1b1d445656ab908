#include "lib/net/frames.hpp"

#include <fmt/core.h>

#include "lib/wire/codec.hpp"

namespace artel {

std::string make_frame(Tag tag, std::string_view body) {
  std::string frame;
  frame.reserve(1 + body.size());
  frame.append(1, static_cast<char>(tag)).append(body);
  return frame;
}

std::string encode(const Greeting& greeting) {
  ByteWriter writer;
  writer.number(static_cast<std::uint8_t>(Tag::greeting)).number(protocol_version);
  writer.number(static_cast<std::uint8_t>(greeting.channel)).number(static_cast<std::uint64_t>(greeting.node));
  write_credential(writer.number(greeting.revocations), greeting.credential);
  writer.array(greeting.proof).number(greeting.board_changes).text(greeting.release);
  writer.number(static_cast<std::uint64_t>(greeting.timing.heartbeat.count()));
  return writer.number(greeting.timing.patience).take();
}

Greeting decode_greeting(std::string_view frame) {
  if (frame_tag_of(frame) != Tag::greeting) throw InputError("the first frame is no greeting");
  ByteReader reader(frame.substr(1));
  if (const auto version = reader.number<std::uint8_t>(); version != protocol_version) {
    throw InputError(
        fmt::format("a greeting in protocol {} met a program of protocol {}; run one release on both sides", version,
                    protocol_version));
  }
  Greeting greeting{.channel = static_cast<Channel>(reader.number<std::uint8_t>()),
                    .node = NodeId{reader.number<std::uint64_t>()},
                    .revocations = reader.number<std::uint64_t>(),
                    .credential = read_credential(reader)};
  reader.array(greeting.proof);
  greeting.board_changes = reader.number<std::uint32_t>();
  greeting.release = reader.text();
  greeting.timing = {Duration(reader.number<std::uint64_t>()), reader.number<std::uint32_t>()};
  return greeting;
}

std::string encode(const Relayed& relayed) {
  ByteWriter writer;
  writer.number(static_cast<std::uint8_t>(Tag::relay)).number(static_cast<std::uint8_t>(relayed.kind));
  writer.number(static_cast<std::uint64_t>(relayed.node)).text(relayed.caller).text(relayed.sender);
  return writer.raw(relayed.frame).take();
}

Relayed decode_relayed(std::string_view frame) {
  ByteReader reader(frame.substr(1));
  return {.kind = static_cast<Relayed::Kind>(reader.number<std::uint8_t>()),
          .node = NodeId{reader.number<std::uint64_t>()},
          .caller = reader.text(),
          .sender = reader.text(),
          .frame = reader.rest()};
}

std::string encode(const Upgrade& upgrade) {
  ByteWriter writer;
  writer.number(static_cast<std::uint8_t>(Tag::upgrade)).number(static_cast<std::uint8_t>(upgrade.step));
  writer.number(static_cast<std::uint8_t>(upgrade.cipher)).number(static_cast<std::uint8_t>(upgrade.is_local));
  return writer.number(upgrade.port).number(upgrade.source_port).array(upgrade.secret).take();
}

Upgrade decode_upgrade(std::string_view frame) {
  ByteReader reader(frame.substr(1));
  Upgrade upgrade{.step = static_cast<Upgrade::Step>(reader.number<std::uint8_t>()),
                  .cipher = static_cast<Cipher>(reader.number<std::uint8_t>()),
                  .is_local = reader.number<std::uint8_t>() != 0,
                  .port = reader.number<std::uint16_t>(),
                  .source_port = reader.number<std::uint16_t>()};
  reader.array(upgrade.secret);
  return upgrade;
}

}  // namespace artel
