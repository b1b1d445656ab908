#include "lib/net/route.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr Duration seek_interval = 500ms;
/// A transfer cannot change its way, so files leave a detour only after a lull.
constexpr Duration bulk_lull_min = 1s;

}  // namespace

Route::Route(Loop& loop, zmq::context_t& context, const Identity& identity, Plan plan, Detours detours,
             Dialler::Handlers handlers)
    : loop_(loop),
      context_(context),
      identity_(identity),
      plan_(std::move(plan)),
      detours_(std::move(detours)),
      handlers_(std::move(handlers)),
      seeking_(loop, [this] { seek(); }),
      reporting_(loop, [this] { handlers_.on_closed(); }) {
  if (plan_.channel == Channel::control) detour_ = detours_.line_from_peer();
  was_reached_ = had_its_line_ = detour_.has_value();
  if (detour_) return;
  dial();
  if (node() != NodeId{}) seeking_.set_after(diallers_.empty() ? Duration() : plan_.head_start);
}

void Route::send(std::string frame) {
  if (direct_ != nullptr && Loop::now() - last_used_ >= bulk_lull_min) detour_.reset();
  touch();
  if (detour_) {
    const bool is_plain = is_inbound(*detour_) && plan_.channel == Channel::control;
    if (!is_plain) frame = encode(Relayed{.kind = Relayed::Kind::call, .node = node(), .frame = frame});
    detours_.send(*detour_, std::move(frame));
  } else if (direct_ != nullptr) {
    direct_->send(std::move(frame));
  } else if (queue_.size() < queue_messages_max && queue_bytes_ < queue_bytes_max) {
    queue_bytes_ += frame.size();
    queue_.push_back(std::move(frame));
  }
}

void Route::close(Duration linger) {
  for (const auto& dialler : diallers_) dialler->close(linger);
  seeking_.cancel();
  reporting_.cancel();
}

void Route::drop_if_revoked() {
  if (direct_ != nullptr) direct_->drop_if_revoked();
}

void Route::on_found(const Address& via) {
  const bool is_shorter = direct_ == nullptr && is_inbound(via) && plan_.channel == Channel::control;
  if (has_way() && !is_shorter) return;
  detour_ = via;
  on_way_opened();
}

void Route::on_gone(const Address& board) {
  on_detour_closed(board);
  if (has_way()) return;
  boards_without_.insert(board);
  judge(false);
}

void Route::on_detour_closed(const Address& via) {
  if (detour_ != via) return;
  detour_.reset();
  if (plan_.channel == Channel::bulk) return go_down();
  if (diallers_.empty()) dial();
  seeking_.set_after({});
  sought_ = false;
}

void Route::dial() {
  for (const HostPort& place : plan_.whereabouts.places) add_dialler(place, place.is_ipv6());
}

void Route::add_dialler(const HostPort& place, bool ipv6) {
  const std::size_t index = diallers_.size();
  Dialler::Handlers handlers = handlers_;
  handlers.on_established = std::bind_front(&Route::on_established, this, index);
  handlers.on_closed = std::bind_front(&Route::on_dialler_closed, this, index);
  const Dialler::Target target{place, plan_.channel, node(), plan_.is_board, ipv6};
  diallers_.push_back(std::make_unique<Dialler>(loop_, context_, identity_, target, std::move(handlers)));
}

void Route::on_established(std::size_t index, const Greeting& callee) {
  direct_ = diallers_[index].get();
  for (const auto& dialler : diallers_) {
    if (dialler.get() != direct_) dialler->close();
  }
  if (plan_.channel == Channel::control) detour_.reset();
  on_way_opened();
  handlers_.on_established(callee);
}

void Route::on_dialler_closed(std::size_t index) {
  const Dialler::Target target = diallers_[index]->target();
  if (direct_ == diallers_[index].get()) {
    direct_ = nullptr;
    for (const auto& dialler : diallers_) dialler->reopen();
    if (detour_) return;
    if (node() != NodeId{}) seeking_.set_after(plan_.head_start);
    return go_down();
  }
  const auto is_its_twin = [&](const auto& other) {
    return other->target().ipv6 && other->target().place.host == target.place.host;
  };
  if (target.place.is_name() && std::ranges::none_of(diallers_, is_its_twin)) return add_dialler(target.place, true);
  if (has_way() || !is_undiallable()) return;
  if (node() == NodeId{}) return go_down();
  if (!sought_) seeking_.set_after({});
  judge(false);
}

bool Route::is_undiallable() const { return std::ranges::all_of(diallers_, &Dialler::has_failed); }

void Route::on_way_opened() {
  was_reached_ = true;
  had_its_line_ = detour_ && is_inbound(*detour_);
  down_ = sought_ = false;
  seeking_.cancel();
  boards_without_.clear();
  queue_bytes_ = 0;
  touch();
  for (std::string& frame : std::exchange(queue_, {})) send(std::move(frame));
}

void Route::seek() {
  if (has_way()) return;
  if (const std::optional<Address> line = detours_.line_from_peer()) return on_found(*line);
  judge(std::exchange(sought_, true));
  seeking_.set_after(seek_interval);
  if (down_ && queue_.empty()) return;
  const std::string question = encode(Relayed{.kind = Relayed::Kind::seek, .node = node()});
  for (const Address& board : detours_.boards()) detours_.send(board, question);
}

/// A dial that fails says nothing of a node behind a firewall: only a board's word does. If no board
/// answers, it is enough that the node's own connection has closed too.
void Route::judge(bool has_waited) {
  if (had_its_line_ && is_undiallable() && (has_waited || detours_.boards().empty())) return go_down();
  if (boards_without_.empty() || !(was_reached_ || is_undiallable())) return;
  const auto has_answered = [this](const Address& board) { return boards_without_.contains(board); };
  if (has_waited || std::ranges::all_of(detours_.boards(), has_answered)) go_down();
}

void Route::go_down() {
  if (!std::exchange(down_, true)) reporting_.set_after({});
}

}  // namespace artel
