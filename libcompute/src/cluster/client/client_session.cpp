// How requests get to a server and their reports back. node_buffers.cpp has the rest.

#include "cluster/client/client_session.hpp"

#include "cluster/wire/versions.hpp"
#include "engine/ticket_state.hpp"

namespace compute::detail {

namespace {

void go_after(const std::weak_ptr<exchange>& earlier, const exchange_ptr& next) {
  if (const auto other = earlier.lock(); other && other != next && !other->passed) {
    other->successors.push_back(next);
    ++next->blockers;
  }
}

/// Returns why one of a request's buffers has no contents.
std::optional<failure> missing_input(const exchange& subject) {
  for (const auto& next : subject.uses)
    if (next.buffer->error)
      return next.buffer->error;
  return std::nullopt;
}

std::optional<std::uint64_t> time_left(const ticket_state& ticket) {
  const auto deadline = ticket.deadline();
  if (deadline == time_point::max())
    return std::nullopt;
  const std::chrono::nanoseconds left = deadline - std::chrono::steady_clock::now();
  return static_cast<std::uint64_t>(std::max<std::int64_t>(left.count(), 0));
}

} // namespace

void exchange::fail(const failure& cause) {
  if (!answered || !ended)
    pass_on({.answers = !answered, .ends = !ended, .error = cause});
}

void exchange::pass_on(report news) {
  answered = answered || news.answers;
  ended = ended || news.ends;
  news.repeatable = news.error && news.error->code() == errc::unreachable && !ticket &&
                    std::none_of(uses.begin(), uses.end(), [](const use& x) { return x.writes; });
  if (ticket && news.ends)
    ticket->status = news.error ? ticket_status::failed : ticket_status::complete;
  if (tell)
    tell(std::move(news));
}

client_session::client_session(std::string address, std::shared_ptr<task_queue> queue,
                               thread_pool& helper, std::weak_ptr<memory_pool> pool)
    : address_{std::move(address)}, queue_{std::move(queue)}, helper_{helper}, pool_{std::move(
                                                                                   pool)} {}

// -- the connection -------------------------------------------------------------------------------

void client_session::on_open(connection& line) {
  line_ = &line;
  channel_ = std::make_shared<channel>(line, *this, queue_, helper_);
  line.write(frame_kind::handshake, wire::encode_hello());
}

wire::welcome client_session::await_welcome(std::chrono::nanoseconds timeout) {
  auto result = welcome_.get_future();
  if (result.wait_for(timeout) != std::future_status::ready)
    throw failure{errc::unreachable, "it does not answer"};
  return result.get();
}

void client_session::on_welcome(std::span<const std::byte> payload) {
  wire::reader from{payload};
  version_ = wire::read_choice(from);
  auto facts = wire::decode<wire::welcome>(from.take(from.remaining()));
  welcomed_ = true;
  up_ = !winding_down_;
  welcome_.set_value(std::move(facts));
}

void client_session::on_frame(frame_kind kind, std::span<const std::byte> payload) {
  if (kind == frame_kind::handshake)
    on_welcome(payload);
  else
    channel_->on_frame(payload);
}

void client_session::on_writable() {
  channel_->pump();
}

void client_session::on_tick() {
  for (const auto& entry : std::unordered_map{gated_})
    review_gate(entry.first);
}

void client_session::on_closed(const failure& reason) noexcept {
  up_ = false;
  closed_ = true;
  line_ = nullptr;
  channel_ = nullptr;
  lost_ = at_node({winding_down_ ? errc::shut_down : errc::unreachable, reason.what()});
  if (!welcomed_) {
    const std::string hint = " during the handshake; a server closes it if it is full, if it does "
                             "not accept the certificate, or if only one side uses TLS";
    const bool by_peer = std::string_view{reason.what()}.ends_with("was closed");
    welcome_.set_exception(
        std::make_exception_ptr(failure{reason.code(), reason.what() + (by_peer ? hint : "")}));
  }
  gated_.clear();
  // In the order of sending, so that what is repeated elsewhere keeps it.
  for (const auto& [id, pending] : std::map{open_.begin(), open_.end()})
    pending->fail(*lost_);
  open_.clear();
  closing_.set_value();
}

void client_session::wind_down() {
  up_ = false;
  queue_->post([self = shared_from_this()] {
    self->winding_down_ = true;
    if (self->line_ != nullptr)
      self->on_tick();
    self->close_if_done();
  });
}

void client_session::close_if_done() {
  if (!up_ && open_.empty() && line_ != nullptr)
    line_->close({errc::unreachable, "it has been shut down"});
}

// -- requests -------------------------------------------------------------------------------------

void client_session::start(exchange_ptr next) {
  queue_->post([self = shared_from_this(), next = std::move(next)] { self->enter(next); });
}

wire::bytes client_session::ask(exchange_ptr next) {
  const auto outcome = std::make_shared<std::promise<wire::bytes>>();
  auto result = outcome->get_future();
  next->tell = [outcome, &subject = *next, done = false](const report& news) mutable {
    if ((!news.error && !(subject.answered && subject.ended)) || std::exchange(done, true))
      return;
    if (news.error)
      outcome->set_exception(std::make_exception_ptr(*news.error));
    else
      outcome->set_value(std::move(subject.result));
  };
  start(std::move(next));
  return result.get();
}

void client_session::release(std::uint64_t number) {
  queue_->post([self = shared_from_this(), number] {
    if (self->channel_)
      self->channel_->send({.what = wire::verb::release, .subject = number});
  });
}

void client_session::enter(const exchange_ptr& next) {
  if (lost_) {
    next->fail(*lost_);
    return;
  }
  next->id = ++ids_;
  open_.emplace(next->id, next);
  ++next->blockers;
  for (const auto& [buffer, root, writes] : next->uses) {
    go_after(buffer->last_writer, next);
    auto& readers = buffer->readers;
    if (writes) {
      for (const auto& reader : std::exchange(readers, {}))
        go_after(reader, next);
      buffer->last_writer = next;
      continue;
    }
    if (readers.size() == readers.capacity()) {
      std::erase_if(readers, [](const auto& reader) { return reader.expired(); });
      readers.reserve(2 * readers.size());
    }
    readers.push_back(next);
  }
  unblock(next);
}

void client_session::unblock(const exchange_ptr& next) {
  if (--next->blockers > 0 || lost_)
    return;
  try {
    dispatch(next);
  } catch (...) {
    const auto cause = current_failure();
    // Nobody hears of a change that a handle asked for, so its buffer must tell.
    for (const auto& used : next->uses)
      if (used.writes && next->verb != wire::verb::call)
        used.buffer->spoil(cause);
    deliver(next, failed_with(cause));
  }
}

void client_session::dispatch(const exchange_ptr& next) {
  if (const auto cause = missing_input(*next))
    throw failure{*cause};
  bool gated = false;
  if (const auto& ticket = next->ticket) {
    gated = ticket->gate && ticket->gate->check_shut();
    if (gated)
      ticket->check();
    else
      ticket->start();
    next->call->has_ticket = true;
    next->call->gated = gated;
    next->call->nanoseconds_left = time_left(*ticket);
  }
  if (next->call)
    next->message.body = wire::encode_call(*next->call, version_);
  next->message.id = next->id;
  if (gated)
    next->pass_on({.gated = true});
  channel_->send(std::move(next->message), [this, next, gated] { on_sent(next, gated); });
}

void client_session::on_sent(const exchange_ptr& sent, bool gated) {
  if (gated && !sent->ended) {
    gated_.emplace(sent->id, sent);
    const auto review = [self = weak_from_this(), id = sent->id] {
      if (const auto alive = self.lock())
        alive->review_gate(id);
    };
    sent->ticket->gate->listen([queue = queue_, review] { queue->post(review); });
  }
  if (!sent->passes_late)
    deliver(sent, {});
}

void client_session::review_gate(std::uint64_t id) {
  const auto found = gated_.find(id);
  if (found == gated_.end())
    return;
  auto& held = *found->second;
  try {
    held.ticket->check();
    const bool is_shut = held.ticket->gate->check_shut();
    if (is_shut && !winding_down_)
      return;
    if (is_shut)
      throw failure{errc::shut_down, "the manager has shut down"};
    held.ticket->start();
  } catch (const failure& cause) {
    held.withdrawn = cause;
  }
  const auto what = held.withdrawn ? wire::verb::cancel : wire::verb::open_gate;
  gated_.erase(found);
  channel_->send({.what = what, .id = id});
}

// -- reports --------------------------------------------------------------------------------------

void client_session::deliver(const exchange_ptr& subject, report news) {
  if (!news.gated && !std::exchange(subject->passed, true)) {
    // Through the queue, since a chain of them can be long.
    for (auto& next : std::exchange(subject->successors, {}))
      queue_->post([self = shared_from_this(), next = std::move(next)] { self->unblock(next); });
  }
  if (news.answers || news.ends || news.gated)
    subject->pass_on(std::move(news));
  if (subject->answered && subject->ended) {
    gated_.erase(subject->id);
    open_.erase(subject->id);
    close_if_done();
  }
}

channel::allocator client_session::expect(wire::envelope& announced, std::size_t) {
  if (announced.values.empty())
    return nullptr;
  const auto found = open_.find(announced.id);
  if (found == open_.end() || found->second->answered ||
      announced.values.size() != found->second->results.size())
    wire::malformed("it has values that nobody asked for");
  const auto& subject = *found->second;
  for (std::size_t i = 0; i < subject.results.size(); ++i)
    wire::check_value(announced.values[i], subject.results[i]);
  return [results = subject.results, owner = subject.owner, into = subject.into,
          pool = pool_](std::size_t index, std::size_t bytes) {
    if (index == 0 && into.data != nullptr && into.bytes == bytes)
      return into;
    const auto make = results[index].where.make;
    return make != nullptr ? make(bytes) : allocate_host(bytes, pool);
  };
}

void client_session::declined(wire::envelope announced, const failure& reason) {
  const auto found = open_.find(announced.id);
  if (found == open_.end() || reason.code() != errc::out_of_memory)
    throw failure{reason};
  deliver(exchange_ptr{found->second}, failed_with(reason));
}

void client_session::receive(wire::envelope whole) {
  if (whole.what == wire::verb::leaving) {
    up_ = false;
    close_if_done();
    return;
  }
  const auto found = open_.find(whole.id);
  auto heard = wire::decode<wire::news>(whole.body);
  if (whole.what != wire::verb::report || found == open_.end())
    wire::malformed("it reports on no request");
  const auto subject = found->second;
  const bool has_values = heard.answers && !heard.error;
  // To CAF, an error with the code zero is none.
  if ((heard.error && heard.error->code == errc{}) || (heard.answers && subject->answered) ||
      (heard.ends && subject->ended) ||
      whole.values.size() != (has_values ? subject->results.size() : 0))
    wire::malformed("the report is unexpected");
  report news{.answers = heard.answers, .ends = heard.ends};
  news.gated = heard.gated && !heard.answers && !heard.ends;
  if (heard.error) {
    const auto own = subject->withdrawn ? subject->withdrawn : missing_input(*subject);
    news.error = own ? *own : at_node({heard.error->code, heard.error->text});
  }
  for (std::size_t i = 0; i < whole.values.size(); ++i)
    news.outputs.push_back(to_operand(*subject, whole.values[i], subject->results[i]));
  if (heard.answers)
    subject->result = std::move(heard.result);
  if (heard.gated && !news.gated)
    subject->pass_on({.gated = true});
  deliver(subject, std::move(news));
}

} // namespace compute::detail
