// A client's connection, limits and actors. server_memory.cpp has its buffers.

#include "cluster/server/server_session.hpp"

#include "cluster/wire/versions.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

constexpr std::size_t handshake_ticks = 20;
constexpr std::size_t farewell_ticks = 8;

/// More large requests than this would only wait here, so their arrays stay with the client.
constexpr std::size_t max_large_requests = 8;

/// A deadline beyond this is none.
constexpr std::uint64_t max_nanoseconds = std::uint64_t{1} << 60;

constexpr std::size_t max_error_text = 1 << 20;

constexpr std::size_t max_amendment = 64;

time_point time_after(std::optional<std::uint64_t> nanoseconds) {
  if (nanoseconds.value_or(max_nanoseconds) >= max_nanoseconds)
    return time_point::max();
  return std::chrono::steady_clock::now() + std::chrono::nanoseconds(*nanoseconds);
}

failure is_leaving() {
  return {errc::unreachable, "it is shutting down"};
}

} // namespace

server_session::charge::charge(std::shared_ptr<ledger> to, bool for_request, bool for_large)
    : books{std::move(to)}, is_request{for_request}, is_large{for_large} {
  books->requests += is_request ? 1U : 0U;
  books->large += is_large ? 1U : 0U;
}

server_session::charge::~charge() {
  set(0);
  is_not_large();
  books->requests -= is_request ? 1U : 0U;
}

void server_session::charge::set(std::size_t now) {
  books->bytes += now - std::exchange(bytes, now);
}

void server_session::charge::is_not_large() {
  books->large -= std::exchange(is_large, false) ? 1U : 0U;
}

server_session::server_session(catalog& offered, std::shared_ptr<task_queue> queue,
                               std::function<void()> on_end)
    : catalog_{offered}, queue_{std::move(queue)}, on_end_{std::move(on_end)} {}

// -- the connection -------------------------------------------------------------------------------

void server_session::on_open(connection& line) {
  line_ = &line;
}

void server_session::on_greeting(std::span<const std::byte> payload) {
  const auto version = wire::choose_version(payload);
  version_ = version.value_or(wire::first_version);
  // A client that has no version in common gets the greeting alone, and closes.
  line_->write(frame_kind::handshake, wire::encode(wire::greeting{.version = version_}),
               version ? wire::encode(catalog_.welcome()) : wire::bytes{});
  if (version)
    channel_ = std::make_shared<channel>(*line_, *this, queue_, catalog_.allocators);
}

void server_session::on_frame(frame_kind kind, std::span<const std::byte> payload) {
  if ((kind == frame_kind::handshake) == (channel_ != nullptr))
    wire::malformed("the handshake is missing or repeated");
  if (channel_)
    channel_->on_frame(payload);
  else
    on_greeting(payload);
}

void server_session::on_writable() {
  if (!channel_)
    return;
  channel_->pump();
  channel_->review_offers();
}

void server_session::on_tick() {
  const bool is_idle = !channel_ || (leaving_ && ledger_->requests == 0 && line_->backlog() == 0);
  idle_ticks_ = is_idle ? idle_ticks_ + 1 : 0;
  if (idle_ticks_ > (leaving_ ? farewell_ticks : handshake_ticks))
    throw is_leaving();
  on_writable();
}

void server_session::leave() {
  if (line_ == nullptr || std::exchange(leaving_, true))
    return;
  if (!channel_) {
    line_->close(is_leaving());
    return;
  }
  channel_->send({.what = wire::verb::leaving});
  std::vector<std::uint64_t> ids;
  ids.reserve(open_.size());
  for (const auto& entry : open_)
    ids.push_back(entry.first);
  for (const auto id : ids)
    settle_gate(id, is_leaving());
  fail_awaited(is_leaving());
}

void server_session::on_closed(const failure&) noexcept {
  const failure lost{errc::cancelled, "its client is lost"};
  line_ = nullptr;
  channel_ = nullptr;
  for (const auto& [id, request] : std::exchange(open_, {})) {
    if (request.behind_gate)
      request.ticket->gate->settle(lost);
    if (request.ticket)
      request.ticket->cancel();
    abandon(request.submitted, lost);
  }
  fail_awaited(lost);
  buffers_.clear();
  actors_.clear();
  if (on_end_)
    on_end_();
}

// -- limits ---------------------------------------------------------------------------------------

bool server_session::has_room(std::size_t bytes) const {
  const auto limit = catalog_.per_client.bytes;
  const auto free = limit - std::min<std::size_t>(ledger_->bytes, limit);
  // Outputs and scratch memory come on top of what arrives.
  return ledger_->large == 0 || (ledger_->large < max_large_requests && bytes <= free / 3);
}

void server_session::reserve(charge& cost, std::size_t bytes) const {
  const auto others = ledger_->bytes - cost.bytes;
  const auto limit = catalog_.per_client.bytes;
  if (others > limit || bytes > limit - others)
    throw failure{errc::overloaded,
                  fmt::format("this client has {} bytes there, and the request needs {}; its limit "
                              "is {} bytes",
                              others, bytes, limit)};
  cost.set(std::max(cost.bytes, bytes));
}

channel::allocator server_session::expect(wire::envelope& announced, std::size_t size) {
  if (version_ == 1 && announced.what > wire::verb::leaving)
    wire::malformed("it has an unknown code");
  if (is_notice(announced.what)) {
    if (size > (announced.what == wire::verb::amend ? max_amendment : 0) ||
        !announced.values.empty())
      wire::malformed("a notice has contents");
    return nullptr;
  }
  const auto& values = announced.values;
  if (announced.what != wire::verb::call &&
      std::any_of(values.begin(), values.end(), [](const wire::value& x) { return x.axes; }))
    wire::malformed("only a call has tensors");
  if (leaving_)
    throw is_leaving();
  const bool is_covered = claim_awaited(announced, size);
  if (!is_covered && ledger_->requests >= catalog_.per_client.requests)
    throw failure{errc::overloaded,
                  fmt::format("this client has its limit of {} requests pending there",
                              catalog_.per_client.requests)};
  const auto cost = std::make_shared<charge>(ledger_, true, size > channel::chunk_size);
  if (!is_covered)
    reserve(*cost, size);
  announced.charge = cost;
  std::vector<host_factory> factories(announced.values.size());
  auto index = wire::any_device;
  if (announced.what == wire::verb::call) {
    const auto& subject = actor_numbered(announced.subject);
    if (factories.size() != subject.forms.inputs.size())
      wire::malformed("a call has the wrong number of values");
    for (std::size_t i = 0; i < factories.size(); ++i) {
      wire::check_value(announced.values[i], subject.forms.inputs[i]);
      factories[i] = subject.forms.inputs[i].where.make;
    }
    index = subject.facts.device;
    cost->actor = subject.runs;
  }
  return [&offered = catalog_, index, factories = std::move(factories)](std::size_t i,
                                                                        std::size_t bytes) {
    if (factories[i] != nullptr)
      return factories[i](bytes);
    const bool is_pooled = bytes > small_transfer && !offered.core->devices().empty();
    return allocate_host(bytes, is_pooled ? offered.device_at(index)->open().host_pool() : nullptr);
  };
}

// -- requests -------------------------------------------------------------------------------------

void server_session::check_expected(const wire::envelope& request) const {
  if (is_notice(request.what) || open_.contains(request.id))
    wire::malformed("the request is unexpected");
  // Refusals are not charged for, so only this bounds them.
  if (channel_->queued() / 2 > std::max(catalog_.per_client.requests, limits{}.requests))
    throw failure{errc::overloaded, "the client does not read its answers"};
}

void server_session::declined(wire::envelope announced, const failure& reason) {
  check_expected(announced);
  spoil_target(announced, reason);
  send_report(announced.id, refused_with(reason), {}, {}, nullptr);
}

void server_session::receive(wire::envelope whole) {
  if (is_notice(whole.what)) {
    on_notice(whole);
    return;
  }
  check_expected(whole);
  auto& state = open_[whole.id];
  state.cost = std::static_pointer_cast<charge>(std::move(whole.charge));
  try {
    begin(whole, state);
  } catch (...) {
    const auto reason = current_failure();
    state.behind_gate = false;
    spoil_target(whole, reason);
    on_report(whole.id, refused_with(reason));
  }
  // A request that waits for a gate has left its place to another.
  channel_->review_offers();
}

void server_session::on_notice(const wire::envelope& notice) {
  if (notice.what == wire::verb::release) {
    buffers_.erase(notice.subject);
    actors_.erase(notice.subject);
  } else if (notice.what == wire::verb::open_gate) {
    settle_gate(notice.id, std::nullopt);
  } else if (notice.what == wire::verb::cancel) {
    cancel(notice.id);
  } else if (notice.what == wire::verb::amend) {
    amend(notice.id, wire::decode<wire::amendment>(notice.body));
  } else {
    wire::malformed("only a server says this");
  }
}

void server_session::cancel(std::uint64_t id) {
  const failure reason{errc::cancelled, "its client has cancelled it"};
  const auto found = open_.find(id);
  if (found == open_.end() && version_ > 1)
    channel_->refuse(id, reason);
  else if (found != open_.end() && found->second.behind_gate)
    settle_gate(id, reason);
  else if (found != open_.end() && found->second.ticket)
    found->second.ticket->cancel();
}

void server_session::amend(std::uint64_t id, const wire::amendment& news) {
  const auto found = open_.find(id);
  if (found == open_.end() || !found->second.ticket)
    return;
  auto& ticket = *found->second.ticket;
  if (news.aborted)
    ticket.abort();
  ticket.finish_by(time_after(news.nanoseconds_to_finish));
  ticket.set_deadline(time_after(news.nanoseconds_left));
}

void server_session::settle_gate(std::uint64_t id, const std::optional<failure>& refusal) {
  const auto found = open_.find(id);
  if (found == open_.end() || !std::exchange(found->second.behind_gate, false))
    return;
  found->second.ticket->gate->settle(refusal);
  if (auto end = std::exchange(found->second.withheld, std::nullopt))
    on_report(id, std::move(*end));
}

void server_session::begin(wire::envelope& request, open_request& state) {
  if (request.what == wire::verb::call)
    begin_call(request, state);
  else if (request.what == wire::verb::create || request.what == wire::verb::prepare)
    begin_create(request, state);
  else if (request.what == wire::verb::supply)
    begin_supply(request);
  else if (request.what <= wire::verb::spawn)
    begin_building(request);
  else
    begin_memory_request(request, state);
}

void server_session::begin_building(wire::envelope& request) {
  if (actors_.size() + building_ >= max_actors)
    throw failure{errc::overloaded, fmt::format("a client has at most {} actors", max_actors)};
  ++building_;
  catalog_.builders.post([&offered = catalog_, self = weak_from_this(), queue = queue_,
                          version = version_, payer = payer_, order = std::move(request)] {
    report news{.answers = true, .ends = true};
    std::optional<served_actor> made;
    wire::bytes result;
    try {
      if (self.expired())
        return;
      if (order.what == wire::verb::spawn) {
        const auto [wanted, hints] = wire::decode_spawn(order.body, version);
        made = offered.spawn(wanted, {payer, hints});
      }
      result = made ? wire::encode(made->facts)
                    : wire::encode(offered.build(wire::decode<wire::source_order>(order.body)));
    } catch (...) {
      news.error = current_failure();
    }
    queue->post([self, id = order.id, number = order.subject, news, made, result] {
      const auto alive = self.lock();
      if (!alive || !alive->channel_)
        return;
      --alive->building_;
      if (made)
        alive->actors_.insert_or_assign(number, *made);
      alive->on_report(id, news, result);
    });
  });
}

const served_actor& server_session::actor_numbered(std::uint64_t number) const {
  const auto found = actors_.find(number);
  if (found == actors_.end())
    throw failure{errc::invalid_argument, "this client has no such actor"};
  return found->second;
}

void server_session::begin_call(wire::envelope& request, open_request& state) {
  const auto& subject = actor_numbered(request.subject);
  auto order = wire::decode_call(request.body, version_);
  submission next{{{}, nullptr, std::move(order.computed)}, reporter(request.id)};
  // The number may have gone to another actor while a large request was on its way.
  const auto& forms = subject.forms.inputs;
  if (state.cost->actor != subject.runs)
    wire::malformed("the actor has been replaced");
  next.values.inputs.reserve(forms.size());
  for (std::size_t i = 0; i < forms.size(); ++i)
    next.values.inputs.push_back(
        resolve(request.values[i], state, forms[i].layout == value_layout::image));
  if (order.has_ticket) {
    state.ticket = next.values.ticket = std::make_shared<ticket_state>();
    if (order.gated)
      state.ticket->gate = std::make_shared<gate_state>();
    state.behind_gate = order.gated;
    state.ticket->priority = own_priority{order.priority};
    state.ticket->finish_by(time_after(order.nanoseconds_to_finish));
    state.ticket->set_deadline(time_after(order.nanoseconds_left));
  }
  if (state.behind_gate)
    state.cost->is_not_large();
  next.reserve = [&](std::size_t transient, std::size_t resident) {
    reserve(*state.cost, checked_add(std::max(transient, state.cost->bytes), resident));
  };
  state.submitted = subject.runs->submit(std::move(next));
  subject.runs->flush(open_.size() == 1);
}

// -- reports --------------------------------------------------------------------------------------

std::function<void(report)> server_session::reporter(std::uint64_t id) {
  return [self = weak_from_this(), queue = queue_, id](report news) {
    queue->post([self, id, news = std::move(news)]() mutable {
      if (const auto alive = self.lock())
        alive->on_report(id, std::move(news));
    });
  };
}

void server_session::on_report(std::uint64_t id, report news, wire::bytes result) {
  const auto found = open_.find(id);
  if (found == open_.end())
    return;
  auto& state = found->second;
  if (news.gated)
    state.cost->is_not_large();
  if (news.error && state.behind_gate)
    state.ticket->gate->settle(news.error);
  else if (news.ends && state.behind_gate && std::exchange(news.ends, false))
    state.withheld = report{.ends = true};
  std::vector<wire::value> values;
  values.reserve(news.outputs.size());
  for (auto& output : news.outputs)
    values.push_back(announce(std::move(output), state));
  state.answered = state.answered || news.answers;
  state.ended = state.ended || news.ends;
  auto cost = state.cost;
  if (state.answered && state.ended)
    open_.erase(found);
  if (news.answers || news.ends || news.gated)
    send_report(id, news, std::move(values), std::move(result), std::move(cost));
  channel_->review_offers();
}

void server_session::send_report(std::uint64_t id, const report& news,
                                 std::vector<wire::value> values, wire::bytes result,
                                 std::shared_ptr<void> cost) {
  wire::news body{
      news.answers, news.ends, news.gated || (news.refused && version_ > 1), {}, std::move(result)};
  if (const auto& error = news.error)
    body.error = {error->code(), std::string{error->what()}.substr(0, max_error_text)};
  try {
    channel_->send(
        {wire::verb::report, id, 0, std::move(values), wire::encode(body), std::move(cost)});
  } catch (const failure& too_large) {
    line_->close(too_large);
  }
}

} // namespace compute::detail
