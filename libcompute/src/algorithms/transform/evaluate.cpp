#include "compute/algorithms/evaluate.hpp"

#include "language/parser.hpp"
#include "language/routine/arithmetic.hpp"
#include "language/routine/interpreter.hpp"

namespace compute::expr {

namespace lang = detail::lang;

namespace {

lang::bound_value view(const value& number) {
  return {static_cast<type>(number.index()), std::visit(
                                                 [](const auto& x) -> std::span<const std::byte> {
                                                   return std::as_bytes(std::span{&x, 1});
                                                 },
                                                 number)};
}

template <class T>
lang::bound_value view(const std::vector<T>& numbers) {
  return {*lang::type_stored_as(element_type_of<T>), std::as_bytes(std::span{numbers})};
}

value to_value(type of, lang::cell number) {
  switch (of) {
  case type::boolean:
    return number.whole != 0;
  case type::int32:
    return static_cast<std::int32_t>(number.whole);
  case type::int64:
    return number.whole;
  case type::float32:
    return static_cast<float>(number.real);
  default:
    return number.real;
  }
}

/// A checked script, and views of its inputs.
struct prepared_script {
  prepared_script(const script& code, const inputs& given, const options& how) {
    lang::environment with{.options = how};
    for (const auto& next : given.arguments) {
      with.inputs.push_back(view(next).stored);
      arguments.push_back(view(next).bytes.data());
    }
    for (const auto& [name, number] : given.variables) {
      bound.push_back(view(number));
      with.bindings.push_back({name, false, bound.back().stored});
    }
    for (const auto& [name, numbers] : given.arrays) {
      bound.push_back(std::visit([](const auto& xs) { return view(xs); }, numbers));
      with.bindings.push_back({name, true, bound.back().stored});
    }
    routine = lang::lower(code, with);
  }

  outcome run() const {
    lang::interpreter machine{routine, bound};
    std::array<std::byte, sizeof(double)> bytes{};
    machine.run(arguments, bytes.data(), 1);
    outcome done;
    if (!routine.result.empty()) {
      const auto of = routine.result_type();
      done.result = to_value(of, lang::load_as(of, of, bytes.data()));
    }
    for (std::size_t i = 0; i < routine.variables.size(); ++i)
      if (const auto& next = routine.variables[i]; !next.is_array)
        done.variables.emplace(next.name, to_value(next.held, machine.variable(i)));
    return done;
  }

  std::vector<const std::byte*> arguments;
  std::vector<lang::bound_value> bound;
  lang::routine routine{};
};

} // namespace

caf::expected<script> parse(std::string_view text) {
  return detail::attempt([&] { return lang::parse(text); });
}

caf::expected<void> check(const script& code, const inputs& given, const options& how) {
  return detail::attempt([&] { prepared_script{code, given, how}; });
}

caf::expected<outcome> evaluate(const script& code, const inputs& given, const options& how) {
  return detail::attempt([&] { return prepared_script{code, given, how}.run(); });
}

} // namespace compute::expr
