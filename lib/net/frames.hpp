#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/net/address.hpp"
#include "lib/net/credential.hpp"
#include "lib/net/frame_cipher.hpp"
#include "lib/wire/effects.hpp"

// What crosses a connection, below messages. Decoders take a whole frame, and throw InputError.
namespace artel {

/// The first byte of every frame.
enum class Tag : char {
  control = 'c',
  bulk = 'b',
  greeting = 'h',
  denial = 'x',
  revocations = 'v',
  board_changes = 'p',
  relay = 'r',
  goodbye = 'f',
  upgrade = 'u',
  compressed = 'z'
};

/// Each has connections of its own.
enum class Channel : char { control = 'c', bulk = 'b' };

/// The most that a frame may hold on a data connection, or once it is expanded: a chunk, with room for its headers.
inline constexpr std::size_t bulk_frame_bytes_max = std::size_t{260} * 1024;

inline Tag frame_tag_of(std::string_view frame) { return static_cast<Tag>(frame.empty() ? '\0' : frame.front()); }
std::string make_frame(Tag tag, std::string_view body);

/// Each side's first frame. The side that dialled sends nothing more until it has the other's.
struct Greeting {
  Channel channel = Channel::control;
  NodeId node{};
  std::uint64_t revocations = 0;  // Their fingerprint.
  Credential credential;
  Key proof{};                      // From the side that listens, that the credential is its own.
  std::uint32_t board_changes = 0;  // How many it knows of.
  std::string release;
  Timing timing;  // Only a board's means anything.
};

std::string encode(const Greeting& greeting);
/// Of another version of the protocol, the error names both.
Greeting decode_greeting(std::string_view frame);

/// Between an agent and a board that stands in for another agent.
struct Relayed {
  enum class Kind : char {
    seek = 's',    // Do you have `node`?
    found = 'f',   // Yes, and you will hear when it is gone.
    gone = 'g',    // No.
    wait = 'w',    // Its connection has just closed. You will hear whether it opens another.
    call = 'c',    // `frame` is for `node`; once forwarded, it is from `node`, which `caller` names.
    answer = 'a',  // `frame` is for `caller`; once forwarded, it is from `node`.
  };

  Kind kind = Kind::seek;
  NodeId node{};
  std::string_view caller;  // The board's name for the connection that the call came by.
  std::string_view sender;  // The name in the credential at the far end.
  std::string_view frame;
};

std::string encode(const Relayed& relayed);
/// The result points into the frame.
Relayed decode_relayed(std::string_view frame);

/// A step in moving a bulk connection's frames from CURVE to a data connection. It is itself sent over CURVE.
struct Upgrade {
  enum class Step : char {
    request = 'r',   // From the side that dialled: its best cipher, and the connection as it sees that.
    offer = 'o',     // The cipher, the secret, and the port to dial. There is no answer if there can be no offer.
    switched = 's',  // From each side: my further frames are on the data connection.
    broken = 'b',    // From the side that listens: hang up.
  };

  Step step = Step::request;
  Cipher cipher = Cipher::chacha20_poly1305;
  bool is_local = false;  // Both ends have one address, so a Unix socket will do.
  std::uint16_t port = 0;
  std::uint16_t source_port = 0;
  Key secret{};
};

std::string encode(const Upgrade& upgrade);
Upgrade decode_upgrade(std::string_view frame);

}  // namespace artel
