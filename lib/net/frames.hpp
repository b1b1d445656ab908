#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/net/address.hpp"
#include "lib/net/credential.hpp"

// What crosses a connection, below messages. Decoders take a whole frame, and throw InputError.
namespace artel {

/// The first byte of every frame.
enum class Tag : char {
  control = 'c',
  bulk = 'b',
  greeting = 'h',
  denial = 'x',
  revocations = 'v',
  relay = 'r',
  goodbye = 'f'
};

/// Each has connections of its own.
enum class Channel : char { control = 'c', bulk = 'b' };

inline Tag frame_tag_of(std::string_view frame) { return static_cast<Tag>(frame.empty() ? '\0' : frame.front()); }
std::string make_frame(Tag tag, std::string_view body);

/// Each side's first frame. The side that dialled sends nothing more until it has the other's.
struct Greeting {
  Channel channel = Channel::control;
  NodeId node{};
  std::uint64_t revocations = 0;  // Their fingerprint.
  Credential credential;
  Key proof{};  // From the side that listens, that the credential is its own.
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

}  // namespace artel
