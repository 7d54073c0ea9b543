// What a server does with a client's buffers. server_session.cpp has the rest.

#include "actors/manager/direct_request.hpp"
#include "cluster/server/server_session.hpp"
#include "values/checked.hpp"

namespace compute::detail {

namespace {

/// A buffer counts as at least this many bytes, which bounds their number.
constexpr std::size_t least_buffer_charge = 4096;

/// How much of the error in a `supply` is kept.
constexpr std::size_t max_supply_body = 4096;

constexpr value_form host_bytes{value_layout::array, element_type_of<std::byte>};
constexpr value_form host_pixels{value_layout::image, element_type_of<std::byte>};

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T or_throw(caf::expected<T> result) {
  if (!result)
    throw to_failure(result.error());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

bool changes_target(wire::verb what) {
  return what >= wire::verb::write && what <= wire::verb::copy;
}

selection select_from(const operand& memory, const wire::part& chosen) {
  if (chosen.element_size == 0)
    wire::malformed("elements have no size");
  // An image can only be copied as a whole.
  if (!memory.shape.size.empty())
    return whole(memory.resident, memory.shape);
  return {memory.resident, chosen.element_size, chosen.first, chosen.count, chosen.block};
}

std::size_t selected_bytes(const selection& chosen) {
  const auto count = chosen.block ? checked_product(chosen.block->size) : chosen.count;
  return std::min(checked_multiply(count, chosen.element_size), chosen.memory.bytes);
}

} // namespace

server_session::held_buffer::held_buffer(std::uint64_t id, device_memory contents,
                                         const std::shared_ptr<ledger>& books)
    : number{id}, memory{std::move(contents)}, cost{books, false, false} {
  cost.set(std::max(memory.root->kind.bytes, least_buffer_charge));
}

void server_session::keep_buffer(std::uint64_t number, device_memory memory, open_request& state) {
  // A published actor may give the same buffer to several clients.
  if (catalog_.allows != catalog::scope::published)
    memory.root->payer = payer_;
  const auto kept = std::make_shared<held_buffer>(number, std::move(memory), ledger_);
  state.cost->set(state.cost->bytes - std::min(state.cost->bytes, kept->memory.root->kind.bytes));
  state.made.push_back(kept);
  buffers_.insert_or_assign(number, kept);
}

operand server_session::resolve(wire::value& given, open_request& state, bool is_image,
                                bool replaced) {
  operand result{std::move(given.host), {}, given.shape, given.pitch, given.axes};
  if (given.buffer == 0)
    return result;
  const auto found = buffers_.find(given.buffer);
  if (found == buffers_.end())
    throw failure{errc::invalid_argument, "this client has no such buffer"};
  auto& held = *found->second;
  const auto& [root, offset, bytes] = held.memory;
  if (given.offset > bytes || given.bytes > bytes - given.offset)
    wire::malformed("a value lies outside its buffer");
  if (root->kind.image != (is_image ? image_block(given.shape).image : image_shape{}) ||
      (is_image && given.bytes != bytes))
    wire::malformed("a buffer and an image are mixed up");
  if (held.spoiled && !(replaced && given.bytes == bytes))
    throw held.spoiled->within("an earlier change to the buffer was refused");
  held.spoiled.reset();
  state.used.push_back(found->second);
  result.resident = {root, offset + given.offset, given.bytes};
  return result;
}

wire::value server_session::announce(operand result, open_request& state) {
  const auto& [root, offset, bytes] = result.resident;
  if (!root)
    return wire::on_host(std::move(result));
  for (const auto& held : state.used) {
    const auto& known = held->memory;
    if (known.root == root && offset >= known.offset &&
        offset + bytes <= known.offset + known.bytes)
      return {held->number, offset - known.offset, bytes, result.shape, result.pitch, result.axes};
  }
  keep_buffer(last_number_ += 2, result.resident, state);
  return {last_number_, 0, bytes, result.shape, result.pitch, result.axes};
}

void server_session::spoil_target(const wire::envelope& request, const failure& reason) {
  if (request.what == wire::verb::supply)
    if (const auto awaited = awaited_.extract(request.subject))
      awaited.mapped().fill({}, reason);
  if (!changes_target(request.what) || request.values.empty())
    return;
  if (const auto found = buffers_.find(request.values.front().buffer);
      found != buffers_.end() && !found->second->spoiled)
    found->second->spoiled = reason;
}

void server_session::report_end(std::uint64_t id, const std::shared_ptr<completion>& done,
                                bool answers) {
  done->listen([done, answers, tell = reporter(id)] {
    auto outcome = done->take();
    report news{.answers = answers, .ends = true};
    if (!outcome)
      news.error = to_failure(outcome.error());
    else if (outcome->has_value())
      news.outputs.push_back(std::any_cast<operand>(std::move(*outcome)));
    tell(std::move(news));
  });
}

void server_session::begin_create(wire::envelope& request, open_request& state) {
  const auto order = wire::decode<wire::create_order>(request.body);
  const bool comes_later = request.what == wire::verb::prepare;
  if (request.values.size() > (comes_later ? 0U : 1U) || request.subject == 0 ||
      request.subject % 2 != 0 || awaited_.contains(request.subject))
    wire::malformed("a new buffer has a wrong number, or too many values");
  operand contents{.host = {.bytes = order.bytes}, .shape = order.shape};
  for (auto& given : request.values) {
    wire::check_value(given, order.is_image ? host_pixels : host_bytes);
    contents = resolve(given, state, order.is_image);
  }
  const auto device = catalog_.device_at(order.device);
  if (order.is_image)
    device->open().check_image(contents.shape);
  const auto kind = order.is_image ? image_block(contents.shape) : block_kind{contents.bytes()};
  // The arriving bytes become the buffer's, so that the limit is the size of what can be kept.
  reserve(*state.cost, std::max(kind.bytes, least_buffer_charge));
  if (comes_later) {
    auto empty = job_plan{device}.allocate(kind, kind.bytes);
    auto fill = upload_later(empty.root, true);
    keep_buffer(request.subject, std::move(empty), state);
    awaited_.emplace(request.subject, awaited_buffer{state.made.back(), std::move(fill)});
    reporter(request.id)({.answers = true, .ends = true});
    return;
  }
  device_memory memory;
  const auto add_steps = [&](job_plan& plan, output&) {
    memory = plan.allocate(kind, kind.bytes);
    const auto target = plan.use(memory, usage::overwrite);
    if (request.values.empty())
      plan.zero(target);
    else
      plan.copy(upload_tight(plan, std::move(contents)), target);
  };
  const auto done = std::make_shared<completion>();
  submit_direct(device, "allocation", add_steps, done, payer_);
  keep_buffer(request.subject, std::move(memory), state);
  report_end(request.id, done, true);
}

bool server_session::claim_awaited(const wire::envelope& announced, std::size_t size) {
  if (announced.what != wire::verb::supply)
    return false;
  const auto found = awaited_.find(announced.subject);
  return found != awaited_.end() && size <= found->second.buffer->memory.bytes + max_supply_body &&
         !std::exchange(found->second.is_arriving, true);
}

void server_session::begin_supply(wire::envelope& request) {
  const auto error = wire::decode<wire::supply_order>(request.body).error;
  const auto found = awaited_.find(request.subject);
  if (found == awaited_.end())
    throw failure{errc::invalid_argument,
                  "this client has no such buffer that awaits its contents"};
  if (error && error->code != errc{})
    throw failure{error->code, error->text.substr(0, max_supply_body)};
  auto& values = request.values;
  if (values.size() != 1 || values[0].buffer != 0 ||
      values[0].bytes != found->second.buffer->memory.bytes)
    wire::malformed("the contents do not fit the buffer");
  const auto awaited = awaited_.extract(found);
  awaited.mapped().fill(std::move(values[0].host), std::nullopt);
  reporter(request.id)({.answers = true, .ends = true});
}

void server_session::fail_awaited(const failure& reason) {
  for (const auto& entry : std::exchange(awaited_, {}))
    entry.second.fill({}, reason);
}

void server_session::begin_memory_request(wire::envelope& request, open_request& state) {
  using wire::verb;
  const auto order = wire::decode<wire::memory_order>(request.body);
  const auto what = request.what;
  auto& values = request.values;
  if (values.size() != (changes_target(what) ? 2 : 1) || values[0].buffer == 0 ||
      (values.back().buffer == 0) != (what == verb::write || what == verb::fill))
    wire::malformed("a request for memory has the wrong values");
  const auto is_image = !values[0].shape.size.empty();
  if (is_image && (what == verb::fill || what == verb::copy))
    wire::malformed("an image cannot be filled or copied to");
  // Handles do not pass on the shape of an image for these.
  if (const auto known = buffers_.find(values[0].buffer);
      known != buffers_.end() && (what == verb::clone || what == verb::ready))
    values[0].shape = known->second->memory.root->kind.image;
  const auto& part = order.target;
  const bool replaced = changes_target(what) && !part.block && part.first == 0 &&
                        checked_multiply(part.count, part.element_size) == values[0].bytes;
  const auto source = values.size() > 1 ? resolve(values[1], state, false) : operand{};
  const auto target =
      select_from(resolve(values[0], state, !values[0].shape.size.empty(), replaced), part);
  const auto& memory = target.memory;
  if (what == verb::read) {
    if (!order.ordered && catalog_.allows != catalog::scope::source)
      throw failure{errc::not_permitted, "an unordered read could show what was in the memory "
                                         "before, so it needs a server with --allow-source"};
    reserve(*state.cost, selected_bytes(target));
    report_end(request.id, read(target, {.ordered = order.ordered}), true);
    return;
  }
  if (what == verb::clone) {
    if (request.subject == 0 || request.subject % 2 != 0)
      wire::malformed("a new buffer has a wrong number");
    reserve(*state.cost, std::max(memory.bytes, least_buffer_charge));
    const auto copy = or_throw(clone(memory));
    keep_buffer(request.subject, copy, state);
    reporter(request.id)({.answers = true});
    report_end(request.id, ready(copy), false);
    return;
  }
  if (what == verb::write) {
    wire::check_value(values[1], is_image ? host_pixels : host_bytes);
    or_throw(write(target, source));
  } else if (what == verb::fill) {
    if (source.bytes() == 0 || memory.bytes % source.bytes() != 0)
      wire::malformed("the pattern does not fill the buffer");
    or_throw(fill(memory, {source.host.data, source.bytes()}));
  } else if (what == verb::copy) {
    if (!source.shape.size.empty() || part.block.has_value() != order.source.block.has_value())
      wire::malformed("the two sides of a copy differ in kind");
    or_throw(copy(select_from(source, order.source), target));
  }
  if (waits_for_gate(memory.root))
    state.cost->is_not_large();
  report_end(request.id, ready(memory), true);
}

} // namespace compute::detail
