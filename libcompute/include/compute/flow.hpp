#pragma once

// Streams as an operator for CAF's flows. With CAF 0.17, which has none, this header is empty.

#include "compute/actors/stream.hpp"

#ifdef COMPUTE_HAS_FLOWS

#  include <caf/async/blocking_consumer.hpp>
#  include <caf/async/blocking_producer.hpp>
#  include <caf/scheduled_actor/flow.hpp>

namespace compute {

namespace detail {

/// A flow's item: the one value of a tuple, or else the tuple.
template <class Tuple>
using item_of =
    std::conditional_t<std::tuple_size_v<Tuple> == 1, std::tuple_element_t<0, Tuple>, Tuple>;

/// Returns a producer that takes a flow's items.
template <class Item, class Output>
auto pull_from(caf::async::consumer_resource<Item> items, std::shared_ptr<Output> output) {
  const auto input = std::make_shared<caf::async::blocking_consumer<Item>>(items.try_open());
  return [input, output](const std::stop_token& stop) -> caf::expected<std::optional<Item>> {
    using caf::async::read_result;
    // CAF cannot interrupt a pull, so the end of the stream is looked for in between.
    while (!stop.stop_requested() && !output->canceled()) {
      Item item{};
      const auto read = input->pull(caf::async::delay_errors, item, std::chrono::milliseconds{100});
      if (read == read_result::ok)
        return std::optional{std::move(item)};
      if (read == read_result::abort)
        return input->abort_reason();
      if (read == read_result::stop)
        break;
    }
    return std::optional<Item>{};
  };
}

} // namespace detail

/// Returns an operator for `compose` that sends each item of a flow in `self` to an actor, and
/// emits the replies in order. Beyond `options`, two items wait at either end.
template <class Self, detail::typed_handle Handle>
auto flow_through(Self self, Handle receiver, stream_options options = {}) {
  return [=](auto items) {
    using input = detail::item_of<detail::request_tuple<Handle>>;
    using result = detail::item_of<detail::reply_tuple<Handle>>;
    auto [replies, sink] = caf::async::make_spsc_buffer_resource<result>(2, 1);
    const auto output = std::make_shared<caf::async::blocking_producer<result>>(sink.try_open());
    const auto emit = [output](auto... values) -> caf::expected<void> {
      if (!output->push(result{std::move(values)...}))
        return make_error(errc::cancelled, "the flow was disposed");
      return {};
    };
    auto resource = std::move(items).as_observable().to_resource(2, 1);
    const auto done = detail::start_stream(
        self->system(),
        detail::make_source(receiver, detail::pull_from<input>(std::move(resource), output), emit),
        [] { return std::any{}; }, options);
    done->listen([done, output] {
      if (auto outcome = done->take())
        output->close();
      else
        output->abort(std::move(outcome.error()));
    });
    return self->make_observable().from_resource(std::move(replies));
  };
}

} // namespace compute

#endif
