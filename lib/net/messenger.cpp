#include "lib/net/messenger.hpp"

#include <fmt/core.h>

#include <optional>

#include "lib/base/text.hpp"
#include "lib/io/process_limits.hpp"
#include "lib/net/private_file.hpp"
#include "lib/net/router.hpp"
#include "lib/net/seal.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

template <class Handler, class... Arguments>
void call(const Handler& handler, Arguments&&... arguments) {
  if (handler) handler(std::forward<Arguments>(arguments)...);
}

std::string frame_of(const Revocations& revocations) { return make_frame(Tag::revocations, revocations.encode()); }
std::string frame_of(const BoardChanges& changes) { return make_frame(Tag::board_changes, changes.encode()); }

/// Named for the pool, since a folder may serve another pool later.
std::filesystem::path file_for(const Pool& pool, const std::filesystem::path& folder, const std::string& kind) {
  return folder / (kind + '-' + to_hex(std::span(pool.pool_key).first(8)));
}

}  // namespace

/// Turns frames into events, and keeps the revocations and the changes to the boards in step with every peer's.
struct Messenger::Desk {
  Desk(Loop& loop, Pool pool, Handlers given)
      : identity{std::move(pool)},
        handlers(std::move(given)),
        router(loop, identity,
               {.on_opened = std::bind_front(&Desk::on_opened, this),
                .on_frame = std::bind_front(&Desk::on_frame, this),
                .on_closed = std::bind_front(&Desk::on_closed, this),
                .on_denied = [this](const Address& address, const std::string& reason) {
                  call(handlers.on_denied, address, reason);
                }}) {}

  void send(const Address& to, const Message& message) {
    const std::string body = encode(message);
    if (body.size() <= message_bytes_max) return router.send(to, Channel::control, make_frame(Tag::control, body));
    warn(fmt::format("dropped a message for {}: it is larger than {} bytes", to, message_bytes_max));
  }

  void on_opened(const Address& address, const Greeting& peer) {
    if (peer.channel != Channel::control) return;
    if (peer.revocations != identity.revocations.fingerprint() && identity.pool.own.role != Role::user)
      router.send(address, Channel::control, frame_of(identity.revocations));
    if (peer.board_changes < identity.pool.changes.size())
      router.send(address, Channel::control, frame_of(identity.pool.changes));
    if (const Dialler* ours = router.find_direct(address)) {
      call(handlers.on_connected, address, Callee{peer.node, peer.release, peer.timing, ours->round_trip()});
    }
  }

  void on_frame(const Router::Sender& sender, std::string_view frame) {
    if (sender.role == Role::volunteer && frame.size() > volunteer_message_bytes_max)
      return warn(fmt::format("dropped a message from the volunteer {}: it is too large", sender.name));
    if (frame_tag_of(frame) == Tag::bulk)
      return call(bulk_handlers.on_received, sender.address, sender.role, sender.name, frame.substr(1));
    if (frame_tag_of(frame) == Tag::revocations) return on_revocations(sender, frame.substr(1));
    if (frame_tag_of(frame) == Tag::board_changes) return on_board_changes(sender, frame.substr(1));
    std::optional<Message> message;
    try {
      if (frame_tag_of(frame) != Tag::control) throw InputError("it is on no known channel");
      message = decode_message(frame.substr(1));
    } catch (const InputError& error) {
      return warn(fmt::format("dropped a message from {} {}: {}", to_string(sender.role), sender.name, error.what()));
    }
    call(handlers.on_received, Received{sender.address, sender.role, std::move(*message), std::string(sender.name)});
  }

  void on_revocations(const Router::Sender& sender, std::string_view encoded) {
    bool has_news = false;
    Message answer = Accepted{};
    try {
      has_news = identity.revocations.merge(encoded, identity.pool.pool_key);
      unsaved = revocations_file && (unsaved || has_news);
      // This holds up the loop for a sync, but only once for each `artel revoke`.
      if (unsaved && revocations_file) replace_private_file(*revocations_file, identity.revocations.encode());
      unsaved = false;
    } catch (const InputError& error) {
      warn(fmt::format("revocations from {}: {}", sender.name, error.what()));
      answer = Refused{error.what()};
    }
    if (sender.role == Role::user) send(sender.address, answer);
    if (!has_news) return;
    router.drop_revoked();
    if (identity.pool.own.role != Role::user) router.broadcast(frame_of(identity.revocations));
  }

  void on_board_changes(const Router::Sender& sender, std::string_view encoded) {
    try {
      if (!identity.pool.adopt(BoardChanges::decode(encoded, identity.pool.pool_key))) return;
    } catch (const InputError& error) {
      return warn(fmt::format("from {}: {}", sender.name, error.what()));
    }
    save_board_changes();
    router.broadcast(frame_of(identity.pool.changes));
    call(handlers.on_boards_changed);
  }

  void save_board_changes() try {
    if (!changes_file) return;
    std::error_code told_below;
    std::filesystem::create_directories(changes_file->parent_path(), told_below);
    replace_private_file(*changes_file, identity.pool.changes.encode());
  } catch (const InputError& error) {
    warn(fmt::format("the pool's boards have changed, and that cannot be remembered: {}", error.what()));
  }

  void on_closed(const Address& address, Channel channel) const {
    channel == Channel::bulk ? call(bulk_handlers.on_closed, address) : call(handlers.on_closed, Closed{address});
  }

  Identity identity;
  Handlers handlers;
  BulkHandlers bulk_handlers;
  Router router;
  std::optional<std::filesystem::path> revocations_file;
  std::optional<std::filesystem::path> changes_file;
  bool unsaved = false;
  RareWarning warn;
};

Messenger::Messenger(Loop& loop, Pool pool, Handlers handlers) {
  require_descriptors(descriptors_min);
  raise_descriptor_limit();
  desk_ = std::make_unique<Desk>(loop, std::move(pool), std::move(handlers));
}

Messenger::~Messenger() = default;

const Pool& Messenger::pool() const { return desk_->identity.pool; }

NodeId Messenger::node() const { return desk_->identity.node; }

std::string Messenger::signer_of(std::string_view seal, TaskId task, const Digest& graph) const {
  return artel::signer_of(seal, task, graph, pool().pool_key, desk_->identity.revocations);
}

void Messenger::keep_revocations_in(const std::filesystem::path& folder) {
  const std::filesystem::path file = file_for(pool(), folder, "revoked");
  desk_->revocations_file = file;
  if (!std::filesystem::exists(file)) return;
  const std::string encoded = read_start_of(file, message_bytes_max, "read");
  try {
    desk_->identity.revocations.merge(encoded, pool().pool_key);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: {}; remove it, and run `artel revoke` again", printable(file.native()), error.what()));
  }
}

void Messenger::keep_board_changes_in(const std::filesystem::path& folder) {
  desk_->changes_file = file_for(pool(), folder, "boards");
  recall_board_changes_from(folder);
}

void Messenger::recall_board_changes_from(const std::filesystem::path& folder) {
  const std::filesystem::path file = file_for(pool(), folder, "boards");
  if (std::error_code unreadable; !std::filesystem::exists(file, unreadable)) return;
  try {
    desk_->identity.pool.adopt(BoardChanges::decode(read_start_of(file, message_bytes_max, "read"), pool().pool_key));
  } catch (const InputError& error) {
    log(LogLevel::warning, fmt::format("{}: {}; going by the pool file", file.native(), error.what()));
  }
}

void Messenger::announce(Timing timing) { desk_->identity.timing = timing; }

void Messenger::dial(const Address& to) { desk_->router.dial(to); }

std::string Messenger::origin_of(const Address& from) const { return desk_->router.origin_of(from); }

void Messenger::send_revocations(const Address& to, const Revocations& revocations) {
  desk_->router.send(to, Channel::control, frame_of(revocations));
}

Address Messenger::listen(const Address& address) { return desk_->router.listen(address); }

Resolver& Messenger::resolver() { return desk_->router.resolver(); }

void Messenger::send(const Address& to, const Message& message) { desk_->send(to, message); }

void Messenger::hang_up(const Address& address) { desk_->router.hang_up(address, Channel::control); }

void Messenger::hang_up_on_agents() { desk_->router.hang_up_on_agents(); }

void Messenger::flush(Duration patience) { desk_->router.flush(patience); }

void Messenger::set_bulk_handlers(BulkHandlers handlers) { desk_->bulk_handlers = std::move(handlers); }

void Messenger::send_bulk(const Address& to, std::string_view bytes) {
  desk_->router.send(to, Channel::bulk, make_frame(Tag::bulk, bytes));
}

void Messenger::hang_up_bulk(const Address& address) { desk_->router.hang_up(address, Channel::bulk); }

std::uint64_t Messenger::bulk_traffic(const Address& address) const { return desk_->router.bulk_traffic(address); }

}  // namespace artel
