// Indices, and the arguments that give sizes and axes.

#include "language/arrays/library.hpp"
#include "language/routine/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace compute::detail::lang {

void array_library::note_counted(node_id number) {
  size_parts_.insert(number);
  for (std::vector open{number}; !open.empty();) {
    const auto& next = build_[open.back()];
    open.pop_back();
    if (next.kind == node_kind::number)
      counted_.insert(next.subject);
    // What is rounded on the way may well be a fraction.
    const bool rounds = next.step.code == op::builtin || is_comparison(next.step.code) ||
                        (next.step.code == op::cast && !is_real(next.of));
    if (next.kind == node_kind::compute && !rounds)
      std::copy_if(next.operands.begin(), next.operands.end(), std::back_inserter(open),
                   [&](node_id id) { return size_parts_.insert(id).second; });
  }
}

node_id array_library::size_of(const item& given) {
  const auto number = value_of(given);
  if (!build_[number].is_known)
    refuse("a size or a bound of a slice can only be made from literals, bound numbers and "
           "size(...), as shapes are checked before anything runs");
  note_counted(number);
  return number;
}

std::vector<node_id> array_library::lengths_of(const item& given) {
  if (given.is != op::tuple)
    return {size_of(given)};
  std::vector<node_id> lengths;
  lengths.reserve(given.parts.size());
  for (const auto& next : given.parts)
    lengths.push_back(size_of(next));
  return lengths;
}

std::int64_t array_library::constant_of(const item& given, std::string_view what) {
  auto id = value_of(given);
  note_counted(id);
  bool negates = false;
  for (; build_[id].kind == node_kind::compute && build_[id].step.arity == 1 &&
         (build_[id].step.code == op::negate || build_[id].step.code == op::cast);
       id = build_[id].operands[0])
    negates = negates != (build_[id].step.code == op::negate);
  const auto& own = build_[id];
  std::optional<double> number;
  if (build_.formulas().is_constant(id))
    number = convert(own.step.value, own.of, type::float64).real;
  else if (const auto* const bound =
               own.kind == node_kind::number ? &with_.bindings[own.subject] : nullptr;
           bound != nullptr && bound->constant)
    number = convert(*bound->constant, bound->stored, type::float64).real;
  if (!number || *number != std::trunc(*number) || std::fabs(*number) > INT32_MAX)
    refuse(fmt::format("{} must be a whole number that is the same for all requests", what));
  return static_cast<std::int64_t>(negates ? -*number : *number);
}

std::size_t array_library::axis_of(const item& given, std::size_t rank) {
  const auto axis = constant_of(given, "an axis");
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count)
    refuse(fmt::format("the axis {} is out of range for an array of {} {}", axis, rank,
                       rank == 1 ? "axis" : "axes"));
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::vector<std::size_t> array_library::axes_of(const item& given, std::size_t rank) {
  std::vector<std::size_t> axes;
  for (std::size_t i = 0; given.is == op::omitted && i < rank; ++i)
    axes.push_back(i);
  if (given.is == op::tuple)
    for (const auto& next : given.parts)
      axes.push_back(axis_of(next, rank));
  else if (given.is != op::omitted)
    axes.push_back(axis_of(given, rank));
  std::sort(axes.begin(), axes.end());
  if (const auto twice = std::adjacent_find(axes.begin(), axes.end()); twice != axes.end())
    refuse(fmt::format("the axis {} is named twice", *twice));
  return axes;
}

/// `indices` has an array of them for some axes, which ascend. Their shape takes the place of those
/// axes, or `goes_first`.
node_id array_library::gathered(node_id array,
                                std::span<const std::pair<std::size_t, node_id>> indices,
                                bool goes_first) {
  std::optional<node_id> combined;
  std::vector<std::size_t> taken;
  for (const auto& [axis, index] : indices) {
    if (build_[index].of == type::boolean)
      refuse("a mask gives a shape that depends on the data: write where(mask, x, 0)");
    const auto checked = build_.check(index, array, axis);
    taken.push_back(axis);
    combined =
        !combined
            ? checked
            : build_.apply(
                  op::add,
                  {build_.apply(op::multiply, {*combined, build_.length(array, {axis})}), checked});
  }
  const auto first = goes_first ? 0 : taken[0];
  std::vector<std::size_t> order;
  std::vector<node_id> lengths;
  for (std::size_t i = 0; i < build_[array].rank(); ++i) {
    if (!std::binary_search(taken.begin(), taken.end(), i)) {
      order.push_back(i);
      lengths.push_back(build_.length(array, {i}));
    }
  }
  const auto place = static_cast<std::ptrdiff_t>(first);
  order.insert(order.begin() + place, taken.begin(), taken.end());
  lengths.insert(lengths.begin() + place, build_.length(array, taken));
  array = build_.transpose(array, order);
  return build_.take(taken.size() > 1 ? build_.reshape(array, std::move(lengths)) : array,
                     combined.value(), first);
}

node_id array_library::subscript(node_id array, std::span<const item> indices) {
  const auto rank = build_[array].rank();
  const auto count = [&](op is) {
    return static_cast<std::size_t>(
        std::count_if(indices.begin(), indices.end(), [is](const item& x) { return x.is == is; }));
  };
  const auto used = count(op::constant) + count(op::slice);
  if (count(op::ellipsis) > 1)
    refuse("an index can have only one '...'");
  if (used > rank)
    refuse(fmt::format("this has {} ind{} for a value of {} {}", used, used == 1 ? "ex" : "ices",
                       rank, rank == 1 ? "axis" : "axes"));
  if (indices.size() == 1 && count(op::constant) == 1 && rank > 1)
    refuse(fmt::format("one index is ambiguous on an array of {} axes: write x[i, ...] for a row, "
                       "or reshape(x, (-1,))[i] for an element",
                       rank));
  std::vector<selector> selectors;
  std::vector<node_id> guides;
  std::vector<std::pair<std::size_t, node_id>> arrays;
  std::size_t axis = 0;
  std::size_t view_axes = 0;
  std::size_t runs_of_values = 0;
  const auto add = [&](selector next) {
    selectors.push_back(next);
    view_axes += next.is == selector::kind::index ? 0 : 1;
  };
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto& [is, value, parts, name] = indices[i];
    if (is == op::ellipsis) {
      for (auto left = rank - used; left > 0; --left)
        add({selector::kind::whole, axis++});
    } else if (is == op::omitted) {
      add({selector::kind::added});
    } else if (is == op::slice) {
      selector next{selector::kind::whole, axis++};
      for (std::size_t k = 0; k < 3; ++k) {
        if (parts[k].is != op::omitted) {
          next.is = selector::kind::slice;
          next.given.at(k) = true;
          guides.push_back(size_of(parts[k]));
        }
      }
      add(next);
    } else {
      runs_of_values += i == 0 || indices[i - 1].is != op::constant ? 1U : 0U;
      if (is == op::tuple)
        refuse("a list is no index: bind the indices as an array, or write a slice");
      if (build_[value_of(indices[i])].is_known && build_[value].of != type::boolean) {
        guides.push_back(size_of(indices[i]));
        add({selector::kind::index, axis++});
      } else {
        arrays.emplace_back(view_axes, value);
        add({selector::kind::whole, axis++});
      }
    }
  }
  while (axis < rank)
    add({selector::kind::whole, axis++});
  array = build_.view(array, std::move(selectors), std::move(guides));
  return arrays.empty() ? array : gathered(array, arrays, runs_of_values > 1);
}

} // namespace compute::detail::lang
