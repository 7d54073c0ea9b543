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
  return body;
}

template <class Order>
Order decode_with(std::span<const std::byte> body, std::uint64_t version, option_map& options) {
  reader from{body};
  Order order{};
  from(order);
  if (version > 1)
    from(options);
  from.expect_end();
  return order;
}

/// Takes an option out of `options`. It must be a number up to `last`.
template <class T>
std::optional<T> take(option_map& options, const char* name, T last) {
  const auto found = options.find(name);
  if (found == options.end())
    return std::nullopt;
  const auto* const number = std::get_if<std::uint64_t>(&found->second);
  if (number == nullptr || *number > static_cast<std::uint64_t>(last))
    throw failure{errc::unsupported, fmt::format("release {} lacks this value of the option '{}'",
                                                 COMPUTE_VERSION, name)};
  const auto value = static_cast<T>(*number);
  options.erase(found);
  return value;
}

void refuse_others(const option_map& options) {
  if (!options.empty())
    throw failure{errc::unsupported, fmt::format("release {} has no option '{}'", COMPUTE_VERSION,
                                                 options.begin()->first)};
}

bool has_count(const spawn_order& order) {
  const auto* const kernel = std::get_if<kernel_order>(&order);
  return kernel != nullptr && std::any_of(kernel->roles.begin(), kernel->roles.end(),
                                          [](const role& x) { return x.kind == role_kind::count; });
}

bool has_tensor(const spawn_order& order) {
  const auto is_among = [](std::span<const value_form> forms) {
    return std::any_of(forms.begin(), forms.end(),
                       [](const value_form& x) { return x.layout >= value_layout::tensor; });
  };
  const auto* const actor = std::get_if<published_order>(&order);
  return actor != nullptr && (is_among(actor->forms.inputs) || is_among(actor->forms.results));
}

bool has_bfloat16(const spawn_order& order) {
  const auto is_among = [](const auto& all) {
    return std::ranges::any_of(
        all, [](const auto& x) { return x.type.kind == element_kind::brain_float; });
  };
  if (const auto* const kernel = std::get_if<kernel_order>(&order))
    return is_among(kernel->roles);
  if (const auto* const actor = std::get_if<published_order>(&order))
    return is_among(actor->forms.inputs) || is_among(actor->forms.results);
  return is_among(std::get<algorithm_order>(order).what.types);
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

bytes encode_spawn(const spawn_order& order, std::uint64_t version, const spawn_hints& hints) {
  if (version == 1 && has_count(order))
    v1::refuse("the role 'element_count'");
  if (version == 1 && has_tensor(order))
    v1::refuse("the type 'tensor'");
  if (version == 1 && has_bfloat16(order))
    v1::refuse("the type 'bfloat16'");
  if (version == 1)
    return encode(convert_order<v1::spawn_order>(order, v1::downgrade));
  option_map options;
  if (hints.priority != priority_level::normal)
    options.emplace("priority", static_cast<std::uint64_t>(hints.priority));
  if (const auto& rule = hints.batching) {
    options.emplace("batch_most", rule->most);
    options.emplace("batch_wait", static_cast<std::uint64_t>(rule->wait.count()));
  }
  if (hints.independent)
    options.emplace("independent", std::uint64_t{1});
  return encode_with(order, version, options);
}

bytes encode_call(const call_order& order, std::uint64_t version) {
  option_map options;
  if (order.nanoseconds_to_finish && version == 1)
    v1::refuse("a ticket's 'finish_by'");
  if (order.nanoseconds_to_finish)
    options.emplace("finish_by", *order.nanoseconds_to_finish);
  if (order.priority)
    options.emplace("priority", static_cast<std::uint64_t>(*order.priority));
  return encode_with(order, version, options);
}

std::pair<spawn_order, spawn_hints> decode_spawn(std::span<const std::byte> body,
                                                 std::uint64_t version) {
  option_map options;
  auto order = version == 1 ? convert_order<spawn_order>(
                                  decode_with<v1::spawn_order>(body, version, options), v1::upgrade)
                            : decode_with<spawn_order>(body, version, options);
  if (version == 1 && (has_count(order) || has_tensor(order) || has_bfloat16(order)))
    malformed("it has an unknown code");
  spawn_hints hints;
  hints.priority = take(options, "priority", priority_level::high).value_or(hints.priority);
  if (const auto most = take<std::size_t>(options, "batch_most", SIZE_MAX))
    hints.batching = {*most, std::chrono::nanoseconds{
                                 take<std::int64_t>(options, "batch_wait", INT64_MAX).value_or(0)}};
  hints.independent = take(options, "independent", true).value_or(false);
  refuse_others(options);
  return {std::move(order), hints};
}

call_order decode_call(std::span<const std::byte> body, std::uint64_t version) {
  option_map options;
  auto order = decode_with<call_order>(body, version, options);
  order.nanoseconds_to_finish = take<std::uint64_t>(options, "finish_by", UINT64_MAX);
  order.priority = take(options, "priority", priority_level::high);
  refuse_others(options);
  return order;
}

} // namespace compute::detail::wire
