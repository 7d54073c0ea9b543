#include "language/arrays/library.hpp"

#include "language/arrays/call_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace compute::detail::lang {

namespace {

std::vector<std::size_t> all_axes(std::size_t rank) {
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

} // namespace

node_id array_library::value_of(const item& given) {
  if (given.is != op::constant)
    refuse(fmt::format("a value is needed here, and not {}",
                       given.is == op::tuple     ? "a tuple"
                       : given.is == op::keyword ? "a named argument"
                       : given.is == op::omitted ? "None"
                                                 : "an index"));
  return given.value;
}

node_id array_library::as_real(node_id x) {
  x = build_.settle(x);
  return is_real(build_[x].of) ? x : build_.cast(x, build_.real);
}

node_id array_library::flat(node_id x) {
  return build_[x].rank() == 1 ? x : build_.reshape(x, {build_.whole(-1)});
}

/// Returns the named argument that a plain one at `place` probably stands for.
std::string array_library::axis_usage(const arguments& given, std::size_t place) const {
  const auto* const axis = place < given.plain.size() ? given.plain[place] : nullptr;
  const bool is_number = axis != nullptr && axis->is == op::constant &&
                         build_.formulas().is_constant(axis->value) &&
                         !is_real(build_[axis->value].of);
  return is_number ? fmt::format("axis={}", build_[axis->value].step.value.whole) : "axis=...";
}

node_id array_library::call(std::string_view name, std::span<const item> all) {
  arguments given{name, all};
  const auto result = [&] {
    if (name.ends_with("top_k"))
      return selected(name, given);
    if (name.starts_with("segment_"))
      return by_key(name, given);
    if (name == "bincount")
      return key_counts(given);
    if (name == "histogram")
      return histogram(given);
    if (name == "uniform" || name == "normal")
      return random(name, given);
    if (name == "transpose")
      return transposed(given);
    if (name == "arange")
      return range(given);
    if (name == "concat")
      return joined(given);
    if (name == "reshape") {
      given.require(2, 2, "x, (n, m)");
      return build_.reshape(given.value(0), lengths_of(*given.plain[1]));
    }
    if (name == "zeros" || name == "ones") {
      given.require(1, 1, "(n, m)");
      const auto filled = build_.broadcast(as_real(build_.whole(name == "ones" ? 1 : 0)),
                                           {build_.positions(lengths_of(*given.plain[0]))});
      build_.traits_of(filled).is_typed = build_[filled].rank() > 0;
      return filled;
    }
    if (name == "size") {
      given.require(1, 2, "x, 0");
      const auto rank = build_[given.value(0)].rank();
      const auto* const axis = given.plain.size() == 2 ? given.plain[1] : given.take("axis");
      return build_.length(given.value(0), axis != nullptr ? axes_of(*axis, rank) : all_axes(rank));
    }
    if (name == "take") {
      given.require(2, 2, "x, indices, " + axis_usage(given, 2));
      const auto* const axis = given.take("axis");
      const bool is_flat = axis == nullptr || axis->is == op::omitted;
      const auto x = is_flat ? flat(given.value(0)) : given.value(0);
      const auto along = is_flat ? 0 : axis_of(*axis, build_[x].rank());
      return gathered(x, std::array{std::pair{along, given.value(1)}}, false);
    }
    given.require(1, 1, "x, " + axis_usage(given, 1));
    const bool keeps_shape =
        name == "cumsum" || name == "softmax" || name == "sort" || name == "argsort";
    return keeps_shape ? along_axis(name, given) : reduction(name, given);
  }();
  given.refuse_others();
  return result;
}

node_id array_library::with_axes(node_id reduced, std::size_t rank,
                                 const std::vector<std::size_t>& axes) {
  std::vector<selector> selectors;
  for (std::size_t i = 0, kept = 0; i < rank; ++i)
    selectors.push_back(std::binary_search(axes.begin(), axes.end(), i)
                            ? selector{selector::kind::added}
                            : selector{selector::kind::whole, kept++});
  return build_.view(reduced, std::move(selectors));
}

node_id array_library::reduction(std::string_view name, arguments& given) {
  const auto x = given.value(0);
  const auto rank = build_[x].rank();
  const auto* const axis = given.take("axis");
  const auto axes = axis != nullptr ? axes_of(*axis, rank) : all_axes(rank);
  const auto result = reduced(name, x, axes, given);
  const auto* const keeps = given.take("keepdims");
  return keeps != nullptr && constant_of(*keeps, "keepdims") != 0 ? with_axes(result, rank, axes)
                                                                  : result;
}

node_id array_library::variance(node_id x, const std::vector<std::size_t>& axes,
                                const item* fewer) {
  const auto count = build_.length(x, axes);
  const auto sum = [&](node_id of) { return build_.reduce(reducer::sum, of, axes, true); };
  const auto square = [&](node_id of) { return build_.apply(op::multiply, {of, of}); };
  const auto squares = [&] {
    if (!with_.has_plain_sums)
      return build_.reduce(reducer::squares, x, axes, true);
    // The second sum makes up for the rounding of the mean.
    const auto mean = build_.apply(op::divide, {sum(x), count});
    const auto off = build_.apply(op::subtract, {x, with_axes(mean, build_[x].rank(), axes)});
    return build_.apply(op::subtract,
                        {sum(square(off)), build_.apply(op::divide, {square(sum(off)), count})});
  }();
  auto divisor = count;
  if (fewer != nullptr) {
    const auto free = build_.apply(op::subtract, {count, value_of(*fewer)});
    const auto zero = build_.whole(0);
    divisor = build_.apply(op::select, {build_.apply(op::less, {free, zero}), zero, free});
  }
  return build_.apply(op::divide, {squares, build_.cast(divisor, build_[x].of)});
}

node_id array_library::reduced(std::string_view name, node_id x,
                               const std::vector<std::size_t>& axes, arguments& given) {
  const auto fold = [&](reducer how, node_id of, bool may_be_empty) {
    return build_.reduce(how, of, axes, may_be_empty);
  };
  if (name == "sum" || name == "prod") {
    x = build_.settle(x, true);
    return fold(name == "sum" ? reducer::sum : reducer::prod,
                is_real(build_[x].of) ? x : build_.cast(x, type::int64), true);
  }
  if (name == "any" || name == "all") {
    const auto flags = build_.cast(build_.cast(x, type::boolean), type::int32);
    return build_.apply(
        op::greater,
        {fold(name == "any" ? reducer::max : reducer::min, flags, true), build_.whole(0)});
  }
  if (name == "mean") {
    x = as_real(x);
    return build_.apply(op::divide, {fold(reducer::sum, x, true), build_.length(x, axes)});
  }
  if (name == "var" || name == "std") {
    const auto* fewer = given.take("ddof");
    const auto result =
        variance(as_real(x), axes, fewer != nullptr ? fewer : given.take("correction"));
    return name == "std" ? build_.call("sqrt", {result}) : result;
  }
  if (name == "logsumexp") {
    x = as_real(x);
    const auto most = fold(reducer::max, x, true);
    const auto infinity =
        build_.literal(type::float64, {.real = std::numeric_limits<double>::infinity()});
    const auto is_finite = build_.apply(op::less, {build_.call("fabs", {most}), infinity});
    const auto shift = build_.apply(op::select, {is_finite, most, build_.whole(0)});
    const auto shifted = build_.apply(op::subtract, {x, with_axes(shift, build_[x].rank(), axes)});
    const auto total = fold(reducer::sum, build_.call("exp", {shifted}), true);
    return build_.apply(op::add, {build_.call("log", {total}), shift});
  }
  x = build_.settle(x);
  const auto numbers = build_.cast(x, std::max(build_[x].of, type::int32));
  if (name == "min" || name == "max")
    return build_.cast(fold(name == "min" ? reducer::min : reducer::max, numbers, false),
                       build_[x].of);
  return fold(name == "argmin" ? reducer::argmin : reducer::argmax, numbers, false);
}

node_id array_library::along_axis(std::string_view name, arguments& given) {
  auto x = build_.settle(given.value(0), name == "cumsum");
  const auto* axis = given.take("axis");
  if (name == "softmax") {
    x = as_real(x);
    const auto rank = build_[x].rank();
    const auto axes = axis != nullptr ? axes_of(*axis, rank)
                      : rank > 0      ? std::vector{rank - 1}
                                      : std::vector<std::size_t>{};
    const auto most = with_axes(build_.reduce(reducer::max, x, axes, true), rank, axes);
    const auto powers = build_.call("exp", {build_.apply(op::subtract, {x, most})});
    const auto share = build_.apply(
        op::divide, {build_.whole(1), build_.reduce(reducer::sum, powers, axes, true)});
    return build_.apply(op::multiply, {powers, with_axes(share, rank, axes)});
  }
  if (axis != nullptr ? axis->is == op::omitted : build_[x].rank() == 0) {
    x = flat(x);
    axis = nullptr;
  }
  const auto rank = build_[x].rank();
  const auto along = axis != nullptr ? axis_of(*axis, rank) : rank - 1;
  const auto of = build_[x].of;
  if (name == "cumsum") {
    x = is_real(of) ? x : build_.cast(x, type::int64);
    return build_.add({.kind = node_kind::cumsum,
                       .of = build_[x].of,
                       .operands = {x},
                       .axes = {along},
                       .extents = build_[x].extents});
  }
  auto order = all_axes(rank);
  std::swap(order[along], order.back());
  x = build_.transpose(build_.cast(x, std::max(of, type::int32)), order);
  const auto* const descending = given.take("descending");
  const auto sorted = build_.add(
      {.kind = name == "sort" ? node_kind::sort : node_kind::argsort,
       .of = name == "sort" ? build_[x].of : type::int64,
       .operands = {x},
       .subject = descending != nullptr && constant_of(*descending, "descending") != 0 ? 1U : 0U,
       .extents = build_[x].extents});
  return build_.transpose(name == "sort" ? build_.cast(sorted, of) : sorted, order);
}

node_id array_library::transposed(arguments& given) {
  given.require(1, 2, "x, (0, 2, 1)");
  const auto x = given.value(0);
  const auto rank = build_[x].rank();
  const auto* const axes = given.plain.size() == 2 ? given.plain[1] : given.take("axes");
  auto order = all_axes(rank);
  std::reverse(order.begin(), order.end());
  if (axes != nullptr && axes->is != op::omitted) {
    if (axes_of(*axes, rank).size() != rank)
      refuse(fmt::format("the order must name each of the array's {} axes", rank));
    for (std::size_t i = 0; i < axes->parts.size(); ++i)
      order[i] = axis_of(axes->parts[i], rank);
  }
  return build_.transpose(x, order);
}

node_id array_library::range(arguments& given) {
  given.require(1, 3, "start, stop, step");
  const auto number = [&](std::size_t place) {
    const auto value = build_.settle(size_of(*given.plain[place]), true);
    if (build_.formulas().is_constant(value) && is_real(build_[value].of) &&
        build_[value].step.value.real != std::trunc(build_[value].step.value.real))
      refuse("'arange' takes whole numbers: write start + step * arange(n)");
    return build_.cast(value, type::int64);
  };
  const auto count = given.plain.size();
  const auto zero = build_.whole(0);
  const auto at_least_zero = [&](node_id x) {
    return build_.apply(op::select, {build_.apply(op::less, {x, zero}), zero, x});
  };
  if (count == 1) {
    const auto stop = size_of(*given.plain[0]);
    return build_.positions({build_[stop].kind == node_kind::length ? stop : at_least_zero(stop)});
  }
  const auto start = number(0);
  const auto step = count == 3 ? number(2) : build_.whole(1);
  // A step of zero gives a length of -1, which is refused.
  const auto inwards = build_.apply(
      op::select, {build_.apply(op::less, {step, zero}), build_.whole(1), build_.whole(-1)});
  const auto span = build_.apply(op::add, {build_.apply(op::subtract, {number(1), start}),
                                           build_.apply(op::add, {step, inwards})});
  const auto length =
      build_.apply(op::select, {build_.apply(op::equal, {step, zero}), build_.whole(-1),
                                at_least_zero(build_.apply(op::divide, {span, step}))});
  return build_.apply(op::add,
                      {start, build_.apply(op::multiply, {build_.positions({length}), step})});
}

node_id array_library::joined(arguments& given) {
  given.require(1, 1, "(a, b), " + axis_usage(given, 1));
  const auto& parts = given.plain[0]->parts;
  if (given.plain[0]->is != op::tuple || parts.empty())
    refuse("'concat' takes a tuple of arrays: write concat((a, b), axis=1)");
  const auto* const axis = given.take("axis");
  const bool is_flat = axis != nullptr && axis->is == op::omitted;
  std::vector<node_id> arrays;
  auto of = type::boolean;
  for (const auto& next : parts) {
    const auto x = build_.settle(value_of(next));
    arrays.push_back(is_flat ? flat(x) : x);
    of = std::max(of, build_[x].of);
    if (const auto own = build_[arrays.back()].rank(), first = build_[arrays[0]].rank();
        own != first)
      refuse(fmt::format("'concat' is given arrays of {} and of {} axes", first, own));
  }
  auto extents = build_[arrays[0]].extents;
  if (extents.empty())
    refuse("'concat' is given single values: add an axis with x[None]");
  const auto along = axis != nullptr && !is_flat ? axis_of(*axis, extents.size()) : 0;
  extents[along] = build_.new_extent();
  for (auto& next : arrays)
    next = build_.store(build_.cast(next, of));
  return build_.add({.kind = node_kind::concat,
                     .of = of,
                     .operands = std::move(arrays),
                     .axes = {along},
                     .extents = std::move(extents)});
}

} // namespace compute::detail::lang
