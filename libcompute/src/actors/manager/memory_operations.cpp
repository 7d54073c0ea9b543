#include "compute/actors/memory_operations.hpp"

#include "actors/manager/direct_request.hpp"
#include "actors/manager/placement.hpp"
#include "actors/planning.hpp"
#include "compute/actors/carrier.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> text, Args&&... args) {
  throw failure{errc::invalid_argument, fmt::format(text, std::forward<Args>(args)...)};
}

/// A selection that has been checked against its buffer.
struct located {
  /// From the first selected byte to the last.
  device_memory span;
  std::size_t bytes;
  /// A block's size with its first value in bytes, and its pitches. Empty for a run.
  dims size{};
  driver::pitches pitches{};
};

located locate_run(const selection& part, std::size_t first, std::size_t count) {
  const auto length = part.memory.bytes / part.element_size;
  if (first > length || count > length - first)
    refuse("{} elements from index {} are out of range: the buffer has {}", count, first, length);
  const auto bytes = count * part.element_size;
  return {{part.memory.root, part.memory.offset + first * part.element_size, bytes}, bytes};
}

located locate_block(const selection& part, const array_block& block) {
  const auto& [array, origin, size] = block;
  if (size.empty() || size.size() != array.size() ||
      (!origin.empty() && origin.size() != size.size()))
    refuse("a block's array ({}), origin ({}) and size ({}) must agree in dimensions",
           to_string(array), to_string(origin), to_string(size));
  if (checked_product(array) > part.memory.bytes / part.element_size)
    refuse("an array of {} is out of range: the buffer has {} elements", to_string(array),
           part.memory.bytes / part.element_size);
  std::size_t first = 0;
  std::size_t last = 0;
  for (auto i = size.size(); i-- > 0;) {
    const auto start = origin.value_or(i, 0);
    if (start > array[i] || size[i] > array[i] - start)
      refuse("a block of {} at {} is out of range in an array of {}", to_string(size),
             origin.empty() ? "0" : to_string(origin), to_string(array));
    first = first * array[i] + start;
    last = last * array[i] + start + size[i] - 1;
  }
  if (checked_product(size) == 0)
    return locate_run(part, 0, 0);
  auto result = locate_run(part, first, last + 1 - first);
  result.size = size;
  result.size[0] *= part.element_size;
  result.bytes = checked_product(result.size);
  result.pitches = tight_pitches({array[0] * part.element_size, array.value_or(1, 1)});
  return result;
}

located locate(const selection& part) {
  return part.block ? locate_block(part, *part.block) : locate_run(part, part.first, part.count);
}

/// Copies between two selections of the same size. A run counts as a block without gaps.
void copy_between(job_plan& plan, region from, const located& source, region to,
                  const located& target) {
  const auto& size = source.size.empty() ? target.size : source.size;
  const auto pitches = [&](const located& side) {
    return side.size.empty() ? tight_pitches(size) : side.pitches;
  };
  if (size.empty())
    plan.copy(from, to);
  else
    plan.copy_block({from, pitches(source), to, pitches(target), size});
}

region use_as_target(job_plan& plan, const located& target) {
  return plan.use(target.span, target.bytes == target.span.bytes ? usage::overwrite : usage::write);
}

using action = memory_request::action;

/// Hands a request to the node that has `memory`, and tells whether that is another.
bool went_away(const device_memory& memory, memory_request& request) {
  const auto node = home_of(memory).node;
  if (node)
    node->perform({&request, 1});
  return node != nullptr;
}

bool went_away(const device_memory& memory, memory_request&& request) {
  return went_away(memory, request);
}

} // namespace

caf::expected<device_memory> slice(const selection& part) {
  return attempt([&] { return locate(part).span; });
}

caf::expected<device_memory> reinterpret(const device_memory& memory, std::size_t element_size) {
  return attempt([&] {
    if (memory.bytes % element_size != 0)
      refuse("{} bytes are not a whole number of elements of {} bytes", memory.bytes, element_size);
    return memory;
  });
}

caf::expected<void> write(const selection& to, operand values) {
  return attempt([&] {
    owner_of(to.memory);
    const auto target = locate(to);
    const auto& image = to.shape;
    if (!image.size.empty() && image != values.shape)
      refuse("cannot write an image of {} {} to one of {} {}", to_string(values.shape.size),
             to_string(values.shape.format), to_string(image.size), to_string(image.format));
    if (values.shape.size.empty() ? values.bytes() != target.bytes
                                  : image_block(values.shape).bytes != target.bytes)
      refuse("cannot write {} elements to {}", values.bytes() / to.element_size,
             target.bytes / to.element_size);
    memory_request request{.what = action::write, .to = to};
    request.values = values;
    if (went_away(to.memory, request))
      return;
    submit_direct(to.memory, "write", [&](job_plan& plan, output&) {
      const auto from = upload_tight(plan, std::move(values));
      copy_between(plan, from, {}, use_as_target(plan, target), target);
    });
  });
}

caf::expected<void> fill(const device_memory& to, std::span<const std::byte> pattern) {
  return attempt([&] {
    if (const auto node = home_of(to).node) {
      memory_request request{.what = action::fill, .to = whole(to)};
      request.values = to_operand(std::vector(pattern.begin(), pattern.end()));
      node->perform({&request, 1});
      return;
    }
    submit_direct(to, "fill", [&](job_plan& plan, output&) {
      plan.fill(plan.use(to, usage::overwrite), pattern);
    });
  });
}

caf::expected<void> copy(const selection& from, const selection& to) {
  return attempt([&] {
    owner_of(to.memory);
    owner_of(from.memory);
    const auto source = locate(from);
    const auto target = locate(to);
    if (from.block && from.block->size != to.block->size)
      refuse("cannot copy a block of {} to one of {}", to_string(from.block->size),
             to_string(to.block->size));
    if (source.bytes != target.bytes)
      refuse("cannot copy {} bytes to {}", source.bytes, target.bytes);
    if (went_away(to.memory, {.what = action::copy, .to = to, .from = from}))
      return;
    submit_direct(to.memory, "copy", [&](job_plan& plan, output&) {
      const auto from_region = plan.use(source.span, usage::read);
      copy_between(plan, from_region, source, use_as_target(plan, target), target);
    });
  });
}

caf::expected<device_memory> clone(const device_memory& memory) {
  return attempt([&] {
    if (memory_request request{.what = action::clone, .from = whole(memory)};
        went_away(memory, request))
      return request.result;
    device_memory result;
    submit_direct(memory, "clone", [&](job_plan& plan, output&) {
      result = plan.allocate({memory.bytes, memory.root->kind.image}, memory.bytes);
      const auto from = plan.use(memory, usage::read);
      plan.copy(from, plan.use(result, usage::overwrite));
    });
    return result;
  });
}

std::shared_ptr<completion> read(const selection& from, const read_options& options) {
  return start([&](const std::shared_ptr<completion>& done) {
    owner_of(from.memory);
    const auto source = locate(from);
    if (went_away(from.memory,
                  {.what = action::read, .from = from, .options = options, .done = done}))
      return;
    const auto add_steps = [&](job_plan& plan, output& contents) {
      const auto memory = plan.use(source.span, options.ordered ? usage::read : usage::unordered);
      // The copy fixes the contents, so later work need not wait for the download.
      const auto result = plan.scratch({source.bytes});
      copy_between(plan, memory, source, result, {});
      plan.download(result, options.make);
      plan.slots[result.slot].result.owner = options.into.owner;
      plan.slots[result.slot].result.data = options.into.data;
      plan.slots[result.slot].result.exclusive = true;
      contents = {{.shape = from.shape}, result.slot};
    };
    submit_direct(from.memory, "read", add_steps, done);
  });
}

std::shared_ptr<completion> read_into(const selection& from, std::span<std::byte> into) {
  auto done = std::make_shared<completion>();
  const auto lent = std::make_shared<loan>(done);
  const auto reading = read(from, {.into = {lent, into.data(), into.size()}});
  done->patience = reading->patience;
  done->help = reading->help;
  reading->listen([lent, reading] {
    const auto outcome = reading->take();
    lent->settle(outcome ? caf::expected<std::any>{std::any{}} : outcome.error());
  });
  return done;
}

std::shared_ptr<completion> ready(const device_memory& memory) {
  return start([&](const std::shared_ptr<completion>& done) {
    if (went_away(memory, {.what = action::ready, .from = whole(memory), .done = done}))
      return;
    submit_direct(
        memory, "ready", [&](job_plan& plan, output&) { plan.use(memory, usage::read); }, done);
  });
}

} // namespace compute::detail
