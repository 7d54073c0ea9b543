#pragma once

// The functions of whole arrays. all.hpp does not include this header, as programs may have their
// own uses for its short names.

#include "compute/expr/functions.hpp"
#include "compute/expr/script.hpp"

#include <optional>
#include <string_view>

namespace compute::expr {

/// An argument with a name, as `axis = 1` makes it.
struct named_argument {
  expression tree;
};

/// The name of an argument. Assigning to it gives that argument: `sum(x, axis = {0, 2})`.
struct argument_name {
  named_argument operator=(const expression& given) const;
  named_argument operator=(std::initializer_list<expression> values) const;

  std::string_view name;
};

/// @{
/// A named argument of the functions below.
inline constexpr argument_name axis{"axis"};
inline constexpr argument_name keepdims{"keepdims"};
inline constexpr argument_name ddof{"ddof"};
inline constexpr argument_name descending{"descending"};
inline constexpr argument_name largest{"largest"};
/// @}

/// Makes the index `start:stop:step`. `slice()` takes a whole axis, and `{}` leaves a part out.
expression slice(const std::optional<expression>& start = {},
                 const std::optional<expression>& stop = {},
                 const std::optional<expression>& step = {});

/// Makes the index `None`, which adds an axis.
expression new_axis();

/// Makes the index `...`, which takes all the axes that no other index does.
expression ellipsis();

/// The matrix product, which is `a @ b` in text.
expression matmul(const expression& a, const expression& b);

/// The same as `if_else`.
expression where(const expression& condition, const expression& then, const expression& otherwise);

/// Reverses the axes, or puts them into the given order.
expression transpose(const expression& x);
expression transpose(const expression& x, std::initializer_list<expression> order);

/// Gives the same elements another shape. One length may be -1.
expression reshape(const expression& x, std::initializer_list<expression> shape);

/// Gives the whole numbers from 0, or from `start`, up to but without `stop`.
expression arange(const expression& stop);
expression arange(const expression& start, const expression& stop, const expression& step = 1);

/// @{
/// Makes an array of reals.
expression zeros(std::initializer_list<expression> shape);
expression ones(std::initializer_list<expression> shape);
/// @}

/// Gives the number of elements, or the length of one axis.
expression size(const expression& x);
expression size(const expression& x, const expression& of_axis);

/// Joins arrays along an axis.
expression concat(const std::vector<expression>& parts, const named_argument& along = axis = 0);

/// Gives the elements at `indices`: of the flattened array, or along an axis.
expression take(const expression& x, const expression& indices);
expression take(const expression& x, const expression& indices, const named_argument& along);

/// @{
/// Folds row i of `x` into row `keys[i]` of `count` rows.
expression segment_sum(const expression& x, const expression& keys, const expression& count);
expression segment_min(const expression& x, const expression& keys, const expression& count);
expression segment_max(const expression& x, const expression& keys, const expression& count);
/// @}

/// Counts how often each key from 0 up to `count` occurs.
expression bincount(const expression& keys, const expression& count);

/// Counts the values in each of `bins` equal parts of the range from `low` to `high`.
expression histogram(const expression& x, const expression& bins, const expression& low,
                     const expression& high);

/// @{
/// Makes an array of random reals, each of which follows from the seed and its index.
expression uniform(std::initializer_list<expression> shape, const expression& seed);
expression normal(std::initializer_list<expression> shape, const expression& seed);
/// @}

} // namespace compute::expr

namespace compute::detail::lang {

expr::expression call_array_function(std::string_view name,
                                     const std::vector<expr::expression>& arguments);

} // namespace compute::detail::lang

namespace compute::expr {

/// Gives the `count` best values along an axis, best first. It takes `axis` and `largest`.
template <std::same_as<named_argument>... Named>
expression top_k(const expression& x, const expression& count, const Named&... named) {
  return detail::lang::call_array_function("top_k", {x, count, named.tree...});
}

/// Gives their indices.
template <std::same_as<named_argument>... Named>
expression arg_top_k(const expression& x, const expression& count, const Named&... named) {
  return detail::lang::call_array_function("arg_top_k", {x, count, named.tree...});
}

#define COMPUTE_ALONG_AXES(name)                                                                   \
  template <std::same_as<named_argument>... Named>                                                 \
  expression name(const expression& x, const Named&... named) {                                    \
    return detail::lang::call_array_function(#name, {x, named.tree...});                           \
  }

// clang-format off

/// @{
/// A reduction, or a function along an axis. It takes an array, and then named arguments.
COMPUTE_ALONG_AXES(sum) COMPUTE_ALONG_AXES(prod) COMPUTE_ALONG_AXES(min) COMPUTE_ALONG_AXES(max)
COMPUTE_ALONG_AXES(argmin) COMPUTE_ALONG_AXES(argmax) COMPUTE_ALONG_AXES(mean)
COMPUTE_ALONG_AXES(var) COMPUTE_ALONG_AXES(std) COMPUTE_ALONG_AXES(any) COMPUTE_ALONG_AXES(all)
COMPUTE_ALONG_AXES(logsumexp) COMPUTE_ALONG_AXES(cumsum) COMPUTE_ALONG_AXES(softmax)
COMPUTE_ALONG_AXES(sort) COMPUTE_ALONG_AXES(argsort)
/// @}

#undef COMPUTE_ALONG_AXES

// clang-format on

} // namespace compute::expr
