#include "eval/eval_input.hpp"

#include "eval/bindings.hpp"
#include "files/convert.hpp"
#include "files/print.hpp"
#include "files/sparse.hpp"
#include "terminal/arguments.hpp"

#include "language/arrays/graph.hpp"
#include "language/checker.hpp"
#include "language/lexer.hpp"
#include "language/parser.hpp"
#include "language/routine/arithmetic.hpp"
#include "language/routine/interpreter.hpp"
#include "programs/source_text.hpp"
#include "values/csr_layout.hpp"

#include <fmt/core.h>

#include <cmath>

namespace compute::cli {

namespace {

/// Removes the space with which the command line marks a value that starts with a minus.
std::string_view as_typed(std::string_view word) {
  return word.substr(word.starts_with(" -") ? 1 : 0);
}

expr::script read_script(const eval_options& options) {
  if (options.file.empty() && options.words.empty())
    throw terminal::usage_error{"an expression or --file is needed"};
  const auto text = options.file.empty() ? std::string{as_typed(options.words[0])}
                                         : detail::read_source(options.file);
  try {
    return lang::parse(text);
  } catch (const detail::failure& error) {
    const detail::failure advised{error.code(), error.what() + advice_on_names(options, text)};
    throw options.file.empty() ? advised : advised.within(options.file);
  }
}

/// Returns an array in the narrowest type of the language that holds it. One that is used whole
/// keeps its bools and its 16-bit floats.
files::array as_numbers(files::array values, const std::string& path, bool is_whole) {
  if (is_whole && (values.holds_bools || detail::is_narrow(values.type)))
    return values;
  const auto size = values.type.size;
  const bool fits_int = size < 4 || values.type == element_type_of<std::int32_t>;
  const auto to = files::is_float(values.type)
                      ? (size == 8 ? expr::type::float64 : expr::type::float32)
                  : fits_int ? expr::type::int32
                             : expr::type::int64;
  const bool holds_bools = values.holds_bools;
  auto result = files::convert(std::move(values), lang::storage_of(to), path);
  result.holds_bools = holds_bools;
  return result;
}

/// Evaluates an expression without variables for a variable of the type `to`.
files::array read_constant(std::string_view text, expr::type to) {
  const auto code = lang::parse(text);
  const auto value_as = [&](expr::type of) {
    files::array value{lang::storage_of(of), {}, std::vector<std::byte>(lang::storage_of(of).size)};
    const auto routine = lang::lower(code, {.result = of});
    lang::interpreter{routine, {}}.run({}, value.bytes.data(), 1);
    return value;
  };
  auto value = value_as(to);
  const auto exact = files::load<double>(value_as(expr::type::float64).bytes.data());
  const auto held = lang::load_as(expr::type::float64, to, value.bytes.data()).real;
  if (lang::is_real(to) ? std::isinf(held) && !std::isinf(exact) : held != exact)
    throw std::runtime_error{fmt::format("the type {} cannot hold {}", to_string(to), exact)};
  return value;
}

/// Returns a number without a declaration as a `long` or a `double`, as it may be used as a size.
files::array read_exact(std::string_view text, expr::type real) {
  read_constant(text, real);
  auto rounded = read_constant(text, expr::type::float64);
  const auto number = files::load<double>(rounded.bytes.data());
  const bool is_whole = number != 0 && number == std::trunc(number) && std::fabs(number) < 0x1p63;
  return is_whole ? read_constant(text, expr::type::int64) : rounded;
}

/// Returns the first element that changes in the type `to`.
std::optional<std::size_t> first_changed(const files::array& values, expr::type to) {
  const auto from = lang::type_stored_as(values.type).value();
  for (std::size_t i = 0; from != to && i < values.size(); ++i) {
    const auto own = lang::load_as(from, from, &values.bytes[i * values.type.size]);
    const auto held = lang::convert(own, from, to).real;
    if (!std::isnan(held) &&
        (lang::is_real(from) ? own.real : static_cast<long double>(own.whole)) != held)
      return i;
  }
  return std::nullopt;
}

files::array read_list(std::string_view text, expr::type to) {
  if (text.starts_with('[') && text.ends_with(']'))
    text = text.substr(1, text.size() - 2);
  auto values = files::parse_values(text, lang::storage_of(to));
  try {
    // Whole numbers that a real cannot hold stay whole, for the conversions that a script asks for.
    auto whole = files::parse_values(text, element_type_of<std::int64_t>);
    return lang::is_real(to) && first_changed(whole, to) ? whole : values;
  } catch (const std::runtime_error&) {
    return values;
  }
}

files::array read_dense(const let_option& let, const array_place& file) {
  auto values = file.read();
  return lang::is_real(let.use->declared)
             ? as_numbers(std::move(values), file.text(), let.is_bare)
             : files::convert(std::move(values), lang::storage_of(let.use->declared), file.text());
}

eval_value read_file(const let_option& let, const array_place& file) {
  if (!let.is_sparse())
    return {let.name, read_dense(let, file)};
  auto matrix = files::read_sparse(file.path);
  const auto values = as_numbers(std::move(matrix.values), file.path, false);
  const detail::csr_layout size{matrix.rows, matrix.columns, values.size()};
  const auto words = files::naming_errors(file.path, [&] {
    return detail::pack_csr(size, matrix.offsets, matrix.indices, values.bytes);
  });
  const auto bytes = std::as_bytes(std::span{words});
  return {let.name,
          {values.type, {size.rows, size.columns}, {bytes.begin(), bytes.end()}},
          true,
          size.entries};
}

/// Tells whether the script reads an element of a flat array without converting it at once.
bool reads_as_real(const expr::script& code, std::string_view name) {
  const auto is_own = [&](const lang::term_ptr& x) {
    return x->code == lang::op::element && x->name == name;
  };
  const auto terms = lang::post_order(*lang::access::root(code));
  return std::any_of(terms.begin(), terms.end(), [&](const lang::term* user) {
    const auto& typed = user->code == lang::op::assign ? *user->operands[0] : *user;
    const bool converts =
        user->code == lang::op::element ||
        ((user->code == lang::op::cast || user->code == lang::op::assign) &&
         typed.declared != expr::type::real && typed.declared != expr::type::float32);
    return !converts && std::any_of(user->operands.begin(), user->operands.end(), is_own);
  });
}

void notice_changes(const eval_input& all, const let_option& let, const files::array& values) {
  const auto to = let.type_with(all.how.real);
  if (!lang::is_real(to) ||
      (!let.is_declared() && (let.is_bare || !reads_as_real(all.code, let.name))))
    return;
  if (const auto place = first_changed(values, to))
    notify(fmt::format("{0}: its elements are read as {1}, which changes {2} at index {3}; to keep "
                       "them, begin the script with: {4} {5}[];",
                       let.origin, to_string(to),
                       files::format_value(values.type, &values.bytes[*place * values.type.size]),
                       *place, to_string(values.type), lang::spell(let.name)));
}

} // namespace

void notify(const std::string& text) {
  fmt::print(stderr, "compute: {}\n", text);
}

eval_input::eval_input(const eval_options& options) : code{read_script(options)} {
  const auto paths = std::span{options.words}.subspan(options.file.empty() ? 1 : 0);
  for (const auto& path : paths)
    if (as_typed(path) != path)
      throw terminal::usage_error{fmt::format("{} is no option", as_typed(path))};
  if (paths.size() > 3)
    throw terminal::usage_error{fmt::format(
        "it takes one expression and up to three arrays, not {}; --let binds more", paths.size())};
  const auto given = bindings_of(options, lang::check_names(code));
  std::set<std::string_view> arrays;
  for (const auto& let : given)
    if (let.is_array())
      arrays.insert(let.name);
  is_element_wise =
      lang::is_element_wise(code, arrays) && std::ranges::none_of(given, &let_option::is_sparse);

  std::vector<expr::type> types;
  for (const auto& path : paths)
    types.push_back(inputs
                        .emplace_back(eval_value{
                            path, as_numbers(array_place{path}.read(), path, !is_element_wise)})
                        .type());
  for (const auto& let : given) {
    lets.push_back(let.file ? let.reading([&] { return read_file(let, *let.file); })
                            : eval_value{let.name, {}, let.is_array()});
    if (let.file && let.is_bare)
      types.push_back(lets.back().type());
  }
  how.real = lang::type_named(options.real).value_or(lang::default_real(types));
  how.step_limit = options.step_limit.value_or(how.step_limit);
  how.fast_math = options.fast_math;
  how.precision = options.precision.value();
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto& let = given[i];
    const auto to = let.type_with(how.real);
    if (!let.file)
      lets[i].values = let.reading([&] {
        return let.is_array()                         ? read_list(let.text, to)
               : is_element_wise || let.is_declared() ? read_constant(let.text, to)
                                                      : read_exact(let.text, to);
      });
    if (let.is_array() && !let.is_sparse() && !lets[i].narrow())
      notice_changes(*this, let, lets[i].values);
  }
}

std::optional<std::string> eval_input::differing_shapes() const {
  for (const auto& next : inputs)
    if (next.values.shape != inputs[0].values.shape)
      return fmt::format("the shapes differ: {} has {}, and {} has {}", inputs[0].name,
                         files::shape_text(inputs[0].values.shape), next.name,
                         files::shape_text(next.values.shape));
  return std::nullopt;
}

} // namespace compute::cli
