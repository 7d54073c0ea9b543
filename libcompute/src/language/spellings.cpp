#include "language/spellings.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

using spelling = std::pair<std::string_view, std::string_view>;

// clang-format off

constexpr auto array_functions = std::to_array<std::string_view>({
    "all", "any", "arange", "arg_top_k", "argmax", "argmin", "argsort", "bincount", "concat",
    "cumsum", "histogram", "logsumexp", "max", "mean", "min", "normal", "ones", "prod", "reshape",
    "segment_max", "segment_min", "segment_sum", "size", "softmax", "sort", "std", "sum", "take",
    "top_k", "transpose", "uniform", "var", "zeros"});

/// NumPy's names for functions that mean the same here.
constexpr auto synonyms = std::to_array<spelling>({
    {"absolute", "abs"}, {"amax", "max"}, {"amin", "min"}, {"arccos", "acos"}, {"arccosh", "acosh"},
    {"arcsin", "asin"}, {"arcsinh", "asinh"}, {"arctan", "atan"}, {"arctan2", "atan2"},
    {"arctanh", "atanh"}, {"clip", "clamp"}, {"concatenate", "concat"},
    {"cumulative_sum", "cumsum"}, {"maximum", "max"}, {"minimum", "min"},
    {"permute_dims", "transpose"}, {"power", "pow"}, {"square", "sqr"}});

constexpr auto hints = std::to_array<spelling>({
    {"and", "a && b"}, {"argpartition", "arg_top_k(x, k, largest=false)"},
    {"array", "concat((a, b)), or bind the array by name"},
    {"astype", "float(x), double(x), int(x), long(x) or bool(x)"}, {"copy", "x"}, {"dot", "a @ b"},
    {"expand_dims", "x[:, None]"}, {"eye", "arange(n)[:, None] == arange(n)"},
    {"flatten", "reshape(x, (-1,))"}, {"flip", "x[::-1]"}, {"full", "value * ones((n, m))"},
    {"hstack", "concat((a, b), axis=1)"}, {"len", "size(x, 0)"},
    {"linalg", "sqrt(sum(x * x)) for a norm"}, {"linspace", "a + (b - a) * arange(n) / (n - 1)"},
    {"logical_and", "a && b"}, {"logical_not", "!a"}, {"logical_or", "a || b"},
    {"mod", "x - floor(real(x) / y) * y"}, {"norm", "sqrt(sum(x * x))"}, {"not", "!a"},
    {"ones_like", "ones((size(x, 0), size(x, 1)))"},
    {"or", "a || b"}, {"outer", "a[:, None] * b"},
    {"partition", "top_k(x, k, largest=false)"}, {"rand", "uniform((n, m), seed)"},
    {"randn", "normal((n, m), seed)"}, {"random", "uniform((n, m), seed) or normal((n, m), seed)"},
    {"ravel", "reshape(x, (-1,))"}, {"relu", "max(x, 0)"},
    {"remainder", "x - floor(real(x) / y) * y"}, {"round", "rint(x)"}, {"shape", "size(x, 0)"},
    {"sigmoid", "1 / (1 + exp(-x))"}, {"squeeze", "x[:, 0]"},
    {"stack", "concat((a[None, ...], b[None, ...]))"}, {"swapaxes", "transpose(x, (0, 2, 1))"},
    {"topk", "top_k(x, k) or arg_top_k(x, k)"}, {"vstack", "concat((a, b), axis=0)"},
    {"zeros_like", "zeros((size(x, 0), size(x, 1)))"}});

// clang-format on

std::string_view look_up(std::span<const spelling> table, std::string_view name) noexcept {
  const auto found =
      std::find_if(table.begin(), table.end(), [&](const spelling& x) { return x.first == name; });
  return found != table.end() ? found->second : std::string_view{};
}

bool is_array_function(std::string_view name) noexcept {
  return std::binary_search(array_functions.begin(), array_functions.end(), name);
}

std::size_t count_positional(std::span<const term_ptr> arguments) {
  return static_cast<std::size_t>(std::count_if(
      arguments.begin(), arguments.end(), [](const auto& x) { return x->code != op::keyword; }));
}

term_ptr make_spelled_operator(op code, std::size_t arity, std::string_view name,
                               std::vector<term_ptr> arguments, std::size_t position) {
  if (arguments.size() != arity)
    refuse(fmt::format("the function {} takes {} arguments, but is given {}", mention(name), arity,
                       arguments.size()));
  return make_operation(code, std::move(arguments), position);
}

} // namespace

bool is_library_function(std::string_view name) noexcept {
  return is_array_function(name) || !look_up(synonyms, name).empty() || name == "where" ||
         name == "matmul";
}

term_ptr make_library_call(std::string_view name, std::vector<term_ptr> arguments,
                           std::size_t position) {
  if (name == "where")
    return make_spelled_operator(op::select, 3, name, std::move(arguments), position);
  if (name == "matmul")
    return make_spelled_operator(op::product, 2, name, std::move(arguments), position);
  const auto synonym = look_up(synonyms, name);
  const auto own = synonym.empty() ? name : synonym;
  const auto builtin = find_builtin(own);
  // `min` and `max` are reductions unless they have two plain arguments.
  const bool reduces = !name.ends_with("imum") && (name != own || arguments.size() == 1 ||
                                                   count_positional(arguments) < arguments.size());
  term_fields fields{
      .code = op::array_call, .operands = std::move(arguments), .position = position};
  if (is_array_function(own) && (!builtin || reduces)) {
    fields.name = own;
  } else {
    fields.code = op::builtin;
    fields.number = builtin.value();
  }
  return make_term(std::move(fields));
}

term_ptr make_numpy_call(std::string_view name, std::vector<term_ptr> arguments,
                         std::size_t position, bool is_method) {
  if (!is_library_function(name) && !find_builtin(name))
    refuse("there is no " + mention((is_method ? "." : "np.") + std::string{name}));
  const bool takes_lengths = is_method && (name == "reshape" || name == "transpose");
  if (takes_lengths && arguments.size() > 2) {
    auto lengths = make_term({.code = op::tuple,
                              .operands = {arguments.begin() + 1, arguments.end()},
                              .position = position});
    arguments = {arguments[0], std::move(lengths)};
  }
  // Without an axis, NumPy's flattens the array.
  if (name == "cumsum" && arguments.size() == 1) {
    auto none = make_term({.code = op::variable, .name = "None", .position = position});
    arguments.push_back(make_term({.code = op::keyword,
                                   .operands = {std::move(none)},
                                   .name = "axis",
                                   .position = position}));
  }
  return make_library_call(name == "max"   ? "amax"
                           : name == "min" ? "amin"
                                           : name,
                           std::move(arguments), position);
}

std::string spelling_hint(std::string_view name) {
  const auto hint = look_up(hints, name);
  return hint.empty() ? std::string{} : fmt::format(": write {}", hint);
}

} // namespace compute::detail::lang
