#include "lib/net/route.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr Duration seek_interval = 500ms;
/// With two round trips, what boards and dials get to answer once a way has closed. A kill may take this long to
/// notice.
constexpr Duration confirmation_time = 150ms;
/// A transfer cannot change its way, so files leave a detour only after a lull.
constexpr Duration bulk_lull_min = 1s;
/// For the same reason, a dial for files that has been answered gets this long in all. A transfer stalls soon after.
constexpr Duration bulk_handshake_time = 2s;

}  // namespace

Route::Route(Loop& loop, zmq::context_t& context, const Identity& identity, Resolver& resolver, Plan plan,
             Detours detours, Dialler::Handlers handlers)
    : loop_(loop),
      context_(context),
      identity_(identity),
      resolver_(resolver),
      plan_(std::move(plan)),
      detours_(std::move(detours)),
      handlers_(std::move(handlers)),
      seeking_(loop, [this] { seek(); }),
      reporting_(loop, [this] { handlers_.on_closed(); }),
      resolving_(loop, [this] { look_up_names(); }) {
  if (plan_.channel == Channel::control) detour_ = detours_.line_from_peer();
  if (detour_) {
    last_way_ = Way::line;
    return;
  }
  if (node() != NodeId{}) seeking_.set_after(plan_.head_start);
  dial();
  on_dial_failed();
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
  resolving_.cancel();
}

void Route::drop_if_revoked() {
  if (direct_ != nullptr) direct_->drop_if_revoked();
}

void Route::on_resolved(const std::string& name) {
  const std::vector<HostPort>& places = plan_.endpoints.places;
  if (!is_dialling_ || direct_ != nullptr || std::ranges::count(places, name, &HostPort::host) == 0) return;
  for (const HostPort& place : places) match_diallers(place);
  on_dial_failed();
}

void Route::on_found(const Address& via) {
  const bool is_shorter = direct_ == nullptr && is_inbound(via) && plan_.channel == Channel::control;
  if (has_way() && !is_shorter) return;
  detour_ = via;
  on_way_opened();
}

void Route::on_missing(const Address& board, bool for_good) {
  on_detour_closed(board);
  if (has_way()) return;
  missing_from_[board] = for_good;
  judge();
}

void Route::on_detour_closed(const Address& via) {
  // A reset often takes all connections at once, and our question to that board with them.
  if (!has_way() && sought_ && !overdue_ && std::ranges::count(detours_.boards(), via) > 0)
    detours_.send(via, encode(Relayed{.kind = Relayed::Kind::seek, .node = node()}));
  if (detour_ != via) return;
  detour_.reset();
  if (!is_dialling_) dial();
  on_way_closed();
}

void Route::dial() {
  is_dialling_ = true;
  look_up_names();
  for (const HostPort& place : plan_.endpoints.places) match_diallers(place);
}

/// Over and over until a connection is established, since a name may come to mean another machine.
void Route::look_up_names() {
  for (const HostPort& place : plan_.endpoints.places) {
    if (!place.is_name()) continue;
    resolver_.look_up(place);
    resolving_.set_after(Resolver::interval_min);
  }
}

/// Leaves one for each address that the place has now.
void Route::match_diallers(const HostPort& place) {
  const std::vector<std::string> literals = resolver_.literals_of(place);
  std::erase_if(diallers_, [&](const auto& dialler) {
    const Dialler::Target& target = dialler->target();
    const bool is_stale = target.place.host == place.host && std::ranges::count(literals, target.literal) == 0;
    if (is_stale && proven_ == dialler.get()) proven_ = nullptr;
    return is_stale;
  });
  for (const std::string& literal : literals) {
    if (find_dialler(place, literal) != nullptr) continue;
    const Dialler::Target target{place, literal, plan_.channel, node(), plan_.is_board, plan_.upgrade_from};
    Dialler::Handlers handlers{.on_established = std::bind_front(&Route::on_established, this, target),
                               .on_frame = handlers_.on_frame,
                               .on_closed = std::bind_front(&Route::on_dialler_closed, this, target),
                               .on_denied = std::bind_front(&Route::on_denied, this)};
    diallers_.push_back(std::make_unique<Dialler>(loop_, context_, identity_, target, std::move(handlers)));
  }
}

Dialler* Route::find_dialler(const HostPort& place, const std::string& literal) const {
  const auto found = std::ranges::find_if(diallers_, [&](const auto& dialler) {
    return dialler->target().place == place && dialler->target().literal == literal;
  });
  return found == diallers_.end() ? nullptr : found->get();
}

void Route::on_established(const Dialler::Target& target, const Greeting& callee) {
  proven_ = direct_ = find_dialler(target.place, target.literal);
  for (const auto& dialler : diallers_) {
    if (dialler.get() != direct_) dialler->close();
  }
  resolving_.cancel();
  denial_.reset();
  if (plan_.channel == Channel::control) detour_.reset();
  on_way_opened();
  handlers_.on_established(callee);
}

void Route::on_dialler_closed(const Dialler::Target& target) {
  if (direct_ != find_dialler(target.place, target.literal)) return on_dial_failed();
  direct_ = nullptr;
  for (const auto& dialler : diallers_) dialler->reopen();
  look_up_names();
  if (!detour_) on_way_closed();
}

void Route::on_denied(Dialler::Denial denial, const std::string& reason) {
  const auto has_failed = [](const auto& dialler) { return dialler->has_failed(); };
  if (denial == Dialler::Denial::stated || std::ranges::all_of(diallers_, has_failed)) {
    return handlers_.on_denied(denial, reason);
  }
  denial_.emplace(denial, reason);
}

void Route::on_dial_failed() {
  if (has_way()) return;
  if (!is_undiallable()) return judge();
  if (const auto denial = std::exchange(denial_, std::nullopt)) handlers_.on_denied(denial->first, denial->second);
  if (node() == NodeId{}) return go_down();
  if (!sought_) seeking_.set_after({});
  judge();
}

bool Route::is_undiallable() const {
  const auto is_known = [this](const HostPort& place) { return resolver_.has_answered(place); };
  return std::ranges::all_of(plan_.endpoints.places, is_known) && std::ranges::all_of(diallers_, &Dialler::has_failed);
}

bool Route::is_shaking_hands() const {
  return std::ranges::any_of(diallers_,
                             [](const auto& dialler) { return dialler->is_connected() && !dialler->has_failed(); });
}

void Route::on_way_opened() {
  last_way_ = !detour_ ? Way::direct : is_inbound(*detour_) ? Way::line : Way::board;
  down_ = sought_ = overdue_ = false;
  seeking_.cancel();
  missing_from_.clear();
  queue_bytes_ = 0;
  touch();
  for (std::string& frame : std::exchange(queue_, {})) send(std::move(frame));
}

/// What was on its way to a board is sent again on the news, and a transfer starts again.
void Route::on_way_closed() {
  if (node() == NodeId{} || plan_.channel == Channel::bulk) return go_down();
  seeking_.set_after({});
}

void Route::seek() {
  if (has_way()) return;
  if (const std::optional<Address> line = detours_.line_from_peer()) return on_found(*line);
  const Duration left = begun_ + bulk_handshake_time - Loop::now();
  if (plan_.channel == Channel::bulk && left > 0s && is_shaking_hands()) return seeking_.set_after(left);
  overdue_ = std::exchange(sought_, true);
  judge();
  const bool is_confirming = last_way_ != Way::none && !overdue_;
  seeking_.set_after(is_confirming ? confirmation_time + (2 * detours_.round_trip()) : seek_interval);
  if (down_ && queue_.empty()) return;
  const std::string question = encode(Relayed{.kind = Relayed::Kind::seek, .node = node()});
  for (const Address& board : detours_.boards()) detours_.send(board, question);
}

/// Goes down once no way is left to wait for, and something shows that the node has ended.
void Route::judge() {
  if (node() == NodeId{} || has_way() || !sought_ || detours_.awaits_line_from_peer()) return;
  for (const Address& board : detours_.boards()) {
    const auto word = missing_from_.find(board);
    if (word == missing_from_.end() ? !overdue_ : !word->second) return;
  }
  const bool is_disowned = std::ranges::any_of(missing_from_, [](const auto& word) { return word.second; });
  if (is_shaking_hands()) return;

  // A dial that fails says nothing of a node behind a firewall, and one that is not answered says nothing of any.
  const bool is_refused = proven_ != nullptr ? proven_->has_failed() : is_undiallable();
  const bool is_out_of_reach = is_refused || overdue_;
  switch (last_way_) {
    case Way::none:
      if (is_disowned && is_refused) go_down();
      break;
    case Way::direct:
      if (is_refused || (is_disowned && overdue_)) go_down();
      break;
    case Way::line:
      if (is_out_of_reach) go_down();
      break;
    case Way::board:
      if (is_disowned && is_out_of_reach) go_down();
      break;
  }
}

void Route::go_down() {
  if (!std::exchange(down_, true)) reporting_.set_after({});
}

}  // namespace artel
