#include "cluster/wire/version_1.hpp"

#include <fmt/core.h>

namespace compute::detail::wire::v1 {

namespace {

constexpr std::array<std::string_view, 10> names{"matmul", "gemm",     "matvec", "transpose",
                                                 "reduce", "dot",      "scan",   "filter",
                                                 "sort",   "transform"};

static_assert(static_cast<int>(expr::type::real) == 5 &&
                  expr::options{}.step_limit == usual_step_limit,
              "version 1 sends these defaults as numbers");

/// Calls `visit` with the name of each option that has a member, that member, and its default.
void for_each_option(auto& order, auto visit) {
  const algorithm_order usual;
  const auto next = [&](const char* name, auto member) {
    visit(name, order.*member, usual.*member);
  };
  next("tuning", &algorithm_order::tuning);
  next("transpose_a", &algorithm_order::transpose_a);
  next("transpose_b", &algorithm_order::transpose_b);
  next("precision", &algorithm_order::precision);
  next("identity", &algorithm_order::identity);
  next("definitions", &algorithm_order::definitions);
  next("scope", &algorithm_order::scope);
  next("exclusive", &algorithm_order::exclusive);
  next("in_place", &algorithm_order::in_place);
  next("condition", &algorithm_order::condition);
  next("order", &algorithm_order::order);
  next("real", &algorithm_order::real);
  next("step_limit", &algorithm_order::step_limit);
  next("fast_math", &algorithm_order::fast_math);
  next("reduces", &algorithm_order::reduces);
}

/// Each of these sets a member, and tells whether it can hold the value.
template <class T>
bool store(T& member, const option_value& value) {
  const auto* const held = std::get_if<T>(&value);
  if (held != nullptr)
    member = *held;
  return held != nullptr;
}

template <std::uint8_t Last>
bool store(code<Last>& member, const option_value& value) {
  std::uint64_t number = 0;
  const bool fits = store(number, value) && number <= Last;
  member.value = static_cast<std::uint8_t>(number);
  return fits;
}

template <class T>
T plain(const T& member) {
  return member;
}

template <std::uint8_t Last>
std::uint64_t plain(const code<Last>& member) {
  return member.value;
}

bool store_option(algorithm_order& to, const std::string& name, const option_value& value) {
  if (name == "op")
    return store(to.op.emplace(), value);
  if (name == "operator") {
    to.op.reset();
    return store(to.expression, value);
  }
  if (name == "roles")
    return store(to.roles, value);
  if (name == "script")
    return store(to.script.emplace(blank<expr::script>()), value);
  bool stored = false;
  for_each_option(to, [&](const char* option, auto& member, const auto&) {
    stored = stored || (name == option && store(member, value));
  });
  return stored;
}

} // namespace

void refuse(const std::string& feature) {
  throw failure{errc::unsupported, "it runs release 1.0, which lacks " + feature};
}

algorithm_order downgrade(const wire::algorithm_order& order) {
  const auto& [name, types, options, actor] = order.what;
  const auto place =
      static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  if (place == names.size())
    refuse(fmt::format("the built-in actor '{}'", name));
  if (!types.empty() && is_narrow(types[0].type))
    refuse(fmt::format("'{}' for {}", name, to_string(types[0].type)));
  algorithm_order result{.device = order.device, .name = name};
  result.product.value = place <= 2 ? static_cast<std::uint8_t>(place) : 0;
  if (types.size() >= 2) {
    result.input_type = types[0].type;
    result.input = types[0].where;
    result.result_type = types[1].type;
    result.result = types[1].where;
  }
  if (types.size() > (name == "sort" ? 3U : 2U))
    refuse(fmt::format("'{}' with {} arrays", name, types.size()));
  if (types.size() == 3) {
    result.payload_size = types[2].type.size;
    result.payload = types[2].where;
  }
  for (const auto& [option, value] : options)
    if (!store_option(result, option, value))
      refuse(fmt::format("this value of the option '{}' of '{}'", option, name));
  return result;
}

wire::algorithm_order upgrade(const algorithm_order& order) {
  algorithm_spec what{order.name};
  if (order.name != "transform")
    what.types = {{order.input_type, order.input}, {order.result_type, order.result}};
  if (order.payload_size > 0)
    what.types.push_back({{element_kind::structure, order.payload_size}, order.payload});
  for_each_option(order, [&](const char* option, const auto& member, const auto& usual) {
    if (plain(member) != plain(usual))
      what.options.emplace(option, plain(member));
  });
  if (order.op) {
    // Release 1.0 sends the texts beside a built-in operator too, and ignores them.
    what.options.erase("identity");
    what.options.erase("definitions");
    what.set("op", order.op->value);
  } else {
    what.options.emplace("operator", order.expression);
  }
  if (order.script) {
    what.options.emplace("script", *order.script);
    what.options.emplace("roles", order.roles);
  }
  return {order.device, std::move(what)};
}

} // namespace compute::detail::wire::v1
