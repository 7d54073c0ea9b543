// How requests get to a server and their reports back. node_buffers.cpp and node_tickets.cpp have
// the rest.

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
  if (own_hold && news.ends)
    own_hold->over = true;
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
  on_reminder();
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
  gates_.clear();
  due_.clear();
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
    for (const auto& [gate, ids] : std::exchange(self->gates_, {}))
      for (const auto id : ids)
        self->review(id);
    self->close_if_done();
  });
}

void client_session::close_if_done() {
  if (!up_ && open_.empty() && line_ != nullptr)
    line_->close({errc::unreachable, "it has been shut down"});
}

// -- requests -------------------------------------------------------------------------------------

void client_session::start(exchange_ptr next) {
  if (!next->uses.empty())
    note_holds(*next);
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
  if (next->ticket)
    next->ticket->watch(reviewer(next->id));
  unblock(next);
  if (!next->dispatched && !next->answered && next->holds.count() > 0)
    next->pass_on({.gated = true});
  if (next->ticket && !next->sent)
    review(next->id);
}

void client_session::unblock(const exchange_ptr& next) {
  if (--next->blockers > 0 || lost_)
    return;
  if (next->answered) {
    deliver(next, {.ends = true, .error = next->withdrawn});
    return;
  }
  try {
    dispatch(next);
  } catch (...) {
    const auto cause = current_failure();
    // Nobody hears of a change that a handle asked for, so its buffer must tell.
    for (const auto& used : next->uses)
      if (used.writes && next->verb != wire::verb::call)
        used.buffer->spoil(cause);
    deliver(next, missing_input(*next) ? failed_with(cause) : refused_with(cause));
  }
}

void client_session::dispatch(const exchange_ptr& next) {
  if (const auto cause = missing_input(*next))
    throw failure{*cause};
  if (next->ticket)
    describe_ticket(*next);
  if (next->call)
    next->message.body = wire::encode_call(*next->call, version_);
  next->message.id = next->id;
  if (next->told.gated)
    next->pass_on({.gated = true});
  next->dispatched = true;
  next->offer = channel_->send(std::move(next->message), [this, next] { on_sent(next); });
}

void client_session::on_sent(const exchange_ptr& subject) {
  subject->sent = true;
  if (!subject->passes_late)
    deliver(subject, {});
  if (subject->ticket)
    review(subject->id);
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
    if (subject->ticket)
      forget_ticket(*subject);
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
    const bool was_withdrawn = subject->withdrawn && heard.error->code == errc::cancelled;
    const auto own = was_withdrawn ? subject->withdrawn : missing_input(*subject);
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
