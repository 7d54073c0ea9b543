#include "cluster/wire/versions.hpp"

#include "cluster/wire/version_1.hpp"
#include "compute/config.hpp"

#include <fmt/core.h>

namespace compute::detail::wire {

namespace {

greeting read_greeting(reader& from) {
  greeting theirs;
  from(theirs);
  if (theirs.product != greeting{}.product)
    malformed("it is not from libcompute");
  return theirs;
}

template <class Order>
bytes encode_with(const Order& order, std::uint64_t version, const option_map& options) {
  auto body = encode(order);
  if (version > 1)
    writer{body}(options);
  else if (!options.empty())
    v1::refuse(fmt::format("the option '{}'", options.begin()->first));
  return body;
}

template <class Order>
Order decode_with(std::span<const std::byte> body, std::uint64_t version) {
  reader from{body};
  Order order{};
  option_map options;
  from(order);
  if (version > 1)
    from(options);
  from.expect_end();
  if (!options.empty())
    throw failure{errc::unsupported, fmt::format("release {} has no option '{}'", COMPUTE_VERSION,
                                                 options.begin()->first)};
  return order;
}

/// Returns `order` as the variant `To`, with `convert` applied to a built-in actor.
template <class To, class From, class Convert>
To convert_order(const From& order, Convert convert) {
  return std::visit(
      [&](const auto& chosen) -> To {
        if constexpr (requires { convert(chosen); })
          return convert(chosen);
        else
          return chosen;
      },
      order);
}

} // namespace

bytes encode_hello() {
  auto hello = encode(greeting{});
  writer{hello}(latest_version);
  return hello;
}

std::optional<std::uint64_t> choose_version(std::span<const std::byte> hello) {
  reader from{hello};
  if (read_greeting(from).version != first_version)
    return std::nullopt;
  auto highest = first_version;
  if (from.remaining() > 0)
    from(highest);
  return std::clamp(highest, first_version, latest_version);
}

std::uint64_t read_choice(reader& from) {
  const auto version = read_greeting(from).version;
  if (version < first_version || version > latest_version)
    throw failure{errc::unsupported,
                  fmt::format("it speaks version {} of the protocol, and not {} to {}", version,
                              first_version, latest_version)};
  return version;
}

bytes encode_spawn(const spawn_order& order, std::uint64_t version, const option_map& options) {
  if (version == 1)
    return encode_with(convert_order<v1::spawn_order>(order, v1::downgrade), version, options);
  return encode_with(order, version, options);
}

bytes encode_call(const call_order& order, std::uint64_t version, const option_map& options) {
  return encode_with(order, version, options);
}

spawn_order decode_spawn(std::span<const std::byte> body, std::uint64_t version) {
  if (version == 1)
    return convert_order<spawn_order>(decode_with<v1::spawn_order>(body, version), v1::upgrade);
  return decode_with<spawn_order>(body, version);
}

call_order decode_call(std::span<const std::byte> body, std::uint64_t version) {
  return decode_with<call_order>(body, version);
}

} // namespace compute::detail::wire
