#include "compute/arrays.hpp"

#include "actors/shapes.hpp"
#include "algorithms/script/script_roles.hpp"
#include "language/arrays/host_arrays.hpp"
#include "language/checker.hpp"
#include "language/lexer.hpp"
#include "language/routine/arithmetic.hpp"

namespace compute::expr {

namespace {

namespace lang = detail::lang;

template <std::size_t Index = 0>
array_value to_array_value(lang::host_value& computed) {
  if constexpr (Index + 1 < std::variant_size_v<array_value>) {
    if (static_cast<std::size_t>(computed.stored) != Index)
      return to_array_value<Index + 1>(computed);
  }
  std::variant_alternative_t<Index, array_value> result{.shape = std::move(computed.lengths)};
  result.data.resize(lang::count_of(result.shape));
  std::ranges::copy(computed.bytes, std::as_writable_bytes(std::span{result.data}).begin());
  return result;
}

array_outcome run_on_arrays(const script& code, const array_inputs& given, const options& how) {
  lang::array_environment with{.options = how};
  std::vector<lang::host_view> views;
  std::size_t placeholders = 0;
  for (const auto& [name, array] : given.arrays) {
    const auto number = detail::script::placeholder_number(name);
    if (number != 0 && number != ++placeholders)
      lang::refuse(name + " is given without the inputs before it");
    const auto view = [](const auto& x) {
      detail::check_axes(x.shape, x.data.size());
      return lang::host_view{x.shape, std::as_bytes(std::span{x.data})};
    };
    try {
      views.push_back(std::visit(view, array));
    } catch (const detail::failure& error) {
      throw error.within(lang::mention(name));
    }
    with.bindings.push_back({number == 0 ? std::optional{name} : std::nullopt,
                             static_cast<type>(array.index()), views.back().lengths.size()});
  }
  for (const auto& [name, number] : given.numbers) {
    const auto stored = static_cast<type>(number.index());
    const auto bytes = std::visit(
        [](const auto& x) -> std::span<const std::byte> {
          return std::as_bytes(std::span{&x, 1});
        },
        number);
    views.push_back({{}, bytes});
    with.bindings.push_back(
        {name, stored, std::nullopt, lang::load_as(stored, stored, bytes.data())});
  }
  for (const auto& [name, matrix] : given.sparse) {
    // The matrix keeps its memory alive.
    const auto packed = std::visit([](const auto& x) { return detail::to_operand(x); }, matrix);
    views.push_back({{packed.shape.size[1], packed.shape.size[0]},
                     {packed.host.data, packed.host.bytes},
                     packed.pitch});
    if (packed.host.bytes == 0)
      lang::refuse(lang::mention(name) + " has not been made, or has been moved from");
    with.bindings.push_back({name, static_cast<type>(matrix.index() + 1), 2, std::nullopt, true});
  }
  for (const auto name : lang::check_names(code).assigned)
    with.outputs.push_back({std::string{name}});
  if (lang::access::root(code)->operands[1]->code != lang::op::block)
    with.outputs.emplace_back();
  auto computed = lang::interpret(lang::lower_arrays(code, with), views);
  array_outcome done;
  for (std::size_t i = 0; i < computed.size(); ++i) {
    if (const auto& name = with.outputs[i].name)
      done.variables.emplace(*name, to_array_value(computed[i]));
    else
      done.result = to_array_value(computed[i]);
  }
  return done;
}

} // namespace

caf::expected<array_outcome> evaluate_arrays(const script& code, const array_inputs& given,
                                             const options& how) {
  return detail::attempt([&] { return run_on_arrays(code, given, how); });
}

} // namespace compute::expr
