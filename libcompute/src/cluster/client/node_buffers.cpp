// What a client does with resident memory on a server. client_session.cpp has the rest.

#include "cluster/client/client_session.hpp"
#include "values/checked.hpp"

namespace compute::detail {

namespace {

using memory_action = memory_request::action;

/// A request that waits for more gates than this counts as gated until it ends.
constexpr std::size_t max_holds = 8;

/// Makes a request expect one value on the host.
void expect_contents(exchange& reading, const image_shape& shape, host_factory make) {
  const auto layout = shape.size.empty() ? value_layout::array : value_layout::image;
  const auto form =
      std::make_shared<value_form>(value_form{layout, element_type_of<std::byte>, {.make = make}});
  reading.results = {form.get(), 1};
  reading.owner = form;
}

/// Passes on the contents that a request gets, which must have this size.
void take_contents(exchange& reading, std::size_t bytes, contents_sink to) {
  reading.tell = [bytes, to = std::move(to)](report news) {
    if (!news.answers)
      return;
    if (!news.error && news.outputs.front().host.bytes != bytes)
      news.error = failure{errc::unreachable, "the node has sent contents of the wrong size"};
    to(news.error ? host_memory{} : std::move(news.outputs.front().host), news.error);
  };
}

wire::part part_of(const selection& chosen) {
  return {chosen.element_size, chosen.first, chosen.count, chosen.block};
}

std::size_t bytes_in(const selection& chosen) {
  return chosen.element_size * (chosen.block ? checked_product(chosen.block->size) : chosen.count);
}

/// Returns a request that makes `made` exist, or else spoils it.
exchange_ptr creation_of(const std::shared_ptr<node_buffer>& made, wire::verb how) {
  auto next = std::make_shared<exchange>(how, made->number);
  next->uses.push_back({made, nullptr, true});
  next->tell = [made, how](const report& news) {
    // A clone that fails after its admission recovers when it is overwritten.
    if (news.error && (news.answers || how == wire::verb::create))
      made->spoil(*news.error);
  };
  return next;
}

} // namespace

node_buffer::node_buffer(const std::shared_ptr<client_session>& holder, std::uint64_t id,
                         const block_kind& contents)
    : remote_memory{holder}, session{*holder}, number{id}, kind{contents} {}

node_buffer::~node_buffer() {
  session.release(number);
}

bool node_buffer::is_lost() const noexcept {
  return spoiled_ || session.is_closed();
}

bool node_buffer::waits_for_gate() {
  const std::lock_guard lock{session.holds_mutex};
  return writer_holds.count() > 0;
}

void node_buffer::spoil(const failure& cause) {
  if (!spoiled_.exchange(true))
    error = cause;
}

void node_buffer::download(contents_sink to) {
  auto next = std::make_shared<exchange>(wire::verb::read);
  next->uses.push_back({shared_from_this(), nullptr, false});
  next->message.values.push_back({number, 0, kind.bytes, kind.image});
  next->message.body = wire::encode(wire::memory_order{{.count = kind.bytes}});
  expect_contents(*next, kind.image, nullptr);
  take_contents(*next, kind.bytes, std::move(to));
  session.start(std::move(next));
}

void client_session::note_holds(exchange& next) {
  const std::lock_guard lock{holds_mutex};
  for (const auto& [buffer, root, writes] : next.uses) {
    next.holds.add(buffer->writer_holds);
    if (writes)
      next.holds.add(buffer->reader_holds);
  }
  const bool has_too_many = next.holds.count() >= max_holds;
  if (has_too_many || (next.ticket && next.ticket->gate)) {
    next.own_hold = std::make_shared<hold>();
    if (has_too_many)
      next.holds = {};
    else
      next.own_hold->gate = next.ticket->gate;
    next.holds.add(next.own_hold);
  }
  for (const auto& [buffer, root, writes] : next.uses) {
    if (writes) {
      buffer->writer_holds = next.holds;
      buffer->reader_holds = {};
    } else {
      buffer->reader_holds.add(next.holds);
    }
  }
}

std::shared_ptr<remote_memory> client_session::receive(const allocation& root, std::size_t device,
                                                       bool gated, contents_sink& fill) {
  const auto& shape = root.kind.image;
  const bool is_image = !shape.size.empty();
  auto made =
      std::make_shared<node_buffer>(shared_from_this(), new_number(), block_kind{root.size, shape});
  const auto arrival = std::make_shared<hold>();
  if (gated)
    made->writer_holds.add(arrival);
  if (gated && version_ > 1) {
    // The buffer is made without its contents, so that the server can admit the work on it.
    const auto next = creation_of(made, wire::verb::prepare);
    next->message.body = wire::encode(wire::create_order{device, is_image, root.size, shape});
    start(next);
    fill = [self = shared_from_this(), made, arrival](host_memory contents,
                                                      const std::optional<failure>& error) {
      arrival->over = true;
      self->supply(made, std::move(contents), error);
    };
    return made;
  }
  const auto next = creation_of(made, wire::verb::create);
  next->message.body = wire::encode(wire::create_order{device, is_image});
  next->blockers = 1;
  start(next);
  fill = [self = shared_from_this(), next, made, arrival](host_memory contents,
                                                          const std::optional<failure>& error) {
    arrival->over = true;
    self->queue_->post([self, next, made, contents = std::move(contents), error] {
      const auto& image = made->kind.image;
      if (error)
        made->spoil(*error);
      next->message.values.push_back(
          wire::on_host({contents, {}, image, image.size[0] * image.format.size()}));
      self->unblock(next);
    });
  };
  return made;
}

void client_session::supply(const std::shared_ptr<node_buffer>& made, host_memory contents,
                            const std::optional<failure>& error) {
  auto next = std::make_shared<exchange>(wire::verb::supply, made->number);
  wire::supply_order order;
  if (error) {
    order.error = {error->code(), error->what()};
    queue_->post([made, cause = *error] { made->spoil(cause); });
  } else {
    next->message.values.push_back(wire::on_host({std::move(contents)}));
  }
  next->message.body = wire::encode(order);
  next->tell = [made](const report& news) {
    if (news.error)
      made->spoil(*news.error);
  };
  start(std::move(next));
}

operand client_session::make_resident(const operand& values, bool is_image, std::size_t device) {
  const auto kind = is_image ? image_block(values.shape) : block_kind{values.bytes()};
  const auto made = std::make_shared<node_buffer>(shared_from_this(), new_number(), kind);
  auto next = std::make_shared<exchange>(wire::verb::create, made->number);
  next->message.body = wire::encode(wire::create_order{device, is_image, kind.bytes, values.shape});
  if (values.host.data != nullptr)
    next->message.values.push_back(wire::on_host(values));
  ask(std::move(next));
  return {.resident = remote_handle(made, kind), .shape = values.shape};
}

void client_session::add_value(exchange& to, operand value, usage how, std::size_t device,
                               std::optional<mover>& moves) {
  const auto& [root, offset, bytes] = value.resident;
  if (!root) {
    to.message.values.push_back(wire::on_host(std::move(value)));
    return;
  }
  if (!moves)
    moves.emplace();
  const auto copy = moves->bring(root, how, {nullptr, shared_from_this(), device});
  auto buffer = std::static_pointer_cast<node_buffer>(copy->remote);
  to.message.values.push_back(
      {buffer->number, offset, bytes, value.shape, value.pitch, std::move(value.axes)});
  to.uses.push_back({std::move(buffer), root, how >= usage::may_write});
}

operand client_session::to_operand(const exchange& subject, wire::value& given,
                                   const value_form& form) {
  operand result{std::move(given.host), {}, given.shape, given.pitch, std::move(given.axes)};
  if (given.buffer == 0)
    return result;
  for (const auto& [buffer, root, writes] : subject.uses) {
    if (buffer->number != given.buffer)
      continue;
    if (given.offset > root->size || given.bytes > root->size - given.offset)
      wire::malformed("a result lies outside its buffer");
    result.resident = {root, given.offset, given.bytes};
    return result;
  }
  const auto kind = form.where.image ? image_block(given.shape) : block_kind{given.bytes};
  result.resident =
      remote_handle(std::make_shared<node_buffer>(shared_from_this(), given.buffer, kind), kind);
  return result;
}

void client_session::perform(std::span<memory_request> requests) {
  std::size_t bytes = 0;
  for (const auto& request : requests)
    bytes += request.values.bytes();
  const auto counted = std::make_shared<load_charge>();
  counted->take(direct_load_, bytes);
  std::vector<exchange_ptr> all;
  std::optional<mover> moves;
  for (auto& request : requests) {
    auto& next = *all.emplace_back(exchange_for(request, moves));
    next.tell = [counted, tell = std::move(next.tell)](report news) {
      if (tell)
        tell(std::move(news));
    };
  }
  for (auto& next : all)
    start(std::move(next));
}

exchange_ptr client_session::exchange_for(memory_request& request, std::optional<mover>& moves) {
  static constexpr std::array verbs{wire::verb::write, wire::verb::fill, wire::verb::copy,
                                    wire::verb::clone, wire::verb::read, wire::verb::ready};
  const auto what = request.what;
  const bool changes = what <= memory_action::copy;
  const auto& subject = changes ? request.to : request.from;
  auto next = std::make_shared<exchange>(verbs.at(static_cast<std::size_t>(what)));
  if (what == memory_action::clone) {
    const block_kind kind{subject.memory.bytes, subject.memory.root->kind.image};
    const auto made = std::make_shared<node_buffer>(shared_from_this(), new_number(), kind);
    next = creation_of(made, wire::verb::clone);
    request.result = remote_handle(made, kind);
  } else if (what == memory_action::read) {
    const auto bytes = bytes_in(subject);
    expect_contents(*next, subject.shape, request.options.make);
    next->into = request.options.into;
    take_contents(*next, bytes,
                  [done = request.done, shape = subject.shape](
                      host_memory contents, const std::optional<failure>& error) {
                    if (error)
                      done->set(to_error(*error));
                    else
                      done->set(std::any{operand{.host = std::move(contents), .shape = shape}});
                  });
  } else if (what == memory_action::ready) {
    next->tell = [done = request.done](const report& news) {
      if (news.error)
        done->set(to_error(*news.error));
      else if (news.ends)
        done->set(std::any{});
    };
  }
  next->message.body = wire::encode(
      wire::memory_order{part_of(subject), part_of(request.from), request.options.ordered});
  add_value(*next, {.resident = subject.memory, .shape = subject.shape},
            changes ? usage::write : usage::read, wire::any_device, moves);
  if (what == memory_action::copy)
    add_value(*next, {.resident = request.from.memory}, usage::read, wire::any_device, moves);
  else if (changes)
    add_value(*next, std::move(request.values), usage::read, wire::any_device, moves);
  return next;
}

} // namespace compute::detail
