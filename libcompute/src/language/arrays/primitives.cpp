// The functions that select, group by keys, count, and draw random numbers.

#include "language/arrays/call_arguments.hpp"

#include <algorithm>
#include <cmath>

namespace compute::detail::lang {

namespace {

bool only_transposes(const node& own) {
  const auto is_whole = [](const selector& x) { return x.is == selector::kind::whole; };
  return own.kind == node_kind::view && std::ranges::all_of(own.selectors, is_whole);
}

} // namespace

node_id array_library::selected(std::string_view name, arguments& given) {
  given.require(2, 2, "x, k, " + axis_usage(given, 2));
  auto x = build_.settle(given.value(0));
  if (build_[x].rank() == 0)
    refuse(mention(name) + " takes an array, but is given a single value");
  const auto* const axis = given.take("axis");
  if (axis != nullptr && axis->is == op::omitted)
    x = flat(x);
  const auto rank = build_[x].rank();
  auto along = axis != nullptr && axis->is != op::omitted ? axis_of(*axis, rank) : rank - 1;
  // The result is transposed in place of the array, which then needs no copy.
  std::vector<selector> order;
  if (only_transposes(build_[x])) {
    order = build_[x].selectors;
    along = order[along].axis;
    x = build_[x].operands[0];
  }
  const auto of = build_[x].of;
  x = build_.cast(x, std::max(of, type::int32));
  const auto count = size_of(*given.plain[1]);
  const auto* const largest = given.take("largest");
  auto extents = build_[x].extents;
  extents[along] = build_.extents_of_lengths({&count, 1})[0];
  const auto indices =
      build_.add({.kind = node_kind::top_k,
                  .operands = {x},
                  .guides = {count},
                  .axes = {along},
                  .subject = largest == nullptr || constant_of(*largest, "largest") != 0 ? 1U : 0U,
                  .extents = extents});
  const auto values = build_.add({.kind = node_kind::top_values,
                                  .of = build_[x].of,
                                  .operands = {indices},
                                  .extents = build_[indices].extents});
  const auto result = name == "top_k" ? build_.cast(values, of) : indices;
  return order.empty() ? result : build_.view(result, std::move(order));
}

node_id array_library::as_keys(node_id x) {
  x = build_.settle(x, true);
  return build_[x].of <= type::int32 ? build_.cast(x, type::int32) : build_.convert(x, type::int64);
}

node_id array_library::by_key(std::string_view name, arguments& given) {
  given.require(3, 3, "x, keys, n");
  const auto folds = name == "segment_sum"   ? reducer::sum
                     : name == "segment_min" ? reducer::min
                                             : reducer::max;
  const auto x = build_.settle(given.value(0));
  const auto keys = as_keys(given.value(1));
  if (build_[x].rank() == 0)
    refuse(mention(name) + " takes an array, but is given a single value");
  if (build_[keys].rank() != 1)
    refuse(fmt::format("the keys need one axis, with a key for each row, and have {}",
                       build_[keys].rank()));
  const auto count = size_of(*given.plain[2]);
  auto extents = build_[x].extents;
  extents[0] = build_.extents_of_lengths({&count, 1})[0];
  const auto of = std::max(build_[x].of, folds == reducer::sum ? type::int64 : type::int32);
  const auto result = build_.add({.kind = node_kind::by_key,
                                  .of = of,
                                  .operands = {build_.cast(x, of), keys},
                                  .guides = {count},
                                  .subject = build_.add_key_site(keys, count),
                                  .folds = folds,
                                  .extents = std::move(extents)});
  return folds != reducer::sum && build_[x].of == type::boolean
             ? build_.apply(op::greater, {result, build_.whole(0)})
             : result;
}

node_id array_library::key_counts(arguments& given) {
  given.require(2, 2, "keys, n");
  const auto keys = as_keys(given.value(0));
  const auto count = size_of(*given.plain[1]);
  return build_.add({.kind = node_kind::bincount,
                     .operands = {keys},
                     .guides = {count},
                     .subject = build_.add_key_site(keys, count),
                     .extents = build_.extents_of_lengths({&count, 1})});
}

/// Converts an end of a range. A bound number keeps the digits that `real` would drop.
node_id array_library::as_double(node_id number) {
  const bool negates =
      build_[number].kind == node_kind::compute && build_[number].step.code == op::negate;
  auto fields = build_[negates ? build_[number].operands[0] : number];
  if (fields.kind != node_kind::number || !is_real(fields.of))
    return build_.cast(number, type::float64);
  fields.of = type::float64;
  const auto exact = build_.add(std::move(fields));
  return negates ? build_.apply(op::negate, {exact}) : exact;
}

node_id array_library::histogram(arguments& given) {
  given.require(4, 4, "x, bins, low, high");
  auto x = build_.settle(given.value(0));
  x = build_.cast(x, std::max(build_[x].of, type::int32));
  const auto bins = size_of(*given.plain[1]);
  const auto low = as_double(given.value(2));
  const auto high = as_double(given.value(3));
  if (build_[low].rank() > 0 || build_[high].rank() > 0)
    refuse("the ends of a histogram's range must be single values");
  node fields{.kind = node_kind::histogram,
              .operands = {x},
              .guides = {bins},
              .extents = build_.extents_of_lengths({&bins, 1})};
  auto& ends = build_[low].is_known && build_[high].is_known ? fields.guides : fields.operands;
  ends.insert(ends.end(), {low, high});
  return build_.add(std::move(fields));
}

node_id array_library::random(std::string_view name, arguments& given) {
  given.require(2, 2, "(n, m), seed");
  const auto& formulas = build_.formulas();
  const auto& lengths = *given.plain[0];
  // These are NumPy's arguments, as in normal(0, 1).
  if (lengths.is == op::constant && formulas.is_constant(lengths.value) &&
      build_[lengths.value].step.value.whole <= 0 && build_[lengths.value].step.value.real <= 0)
    refuse(fmt::format("{} takes a shape and a seed: write a + b * {}((n, m), seed)", mention(name),
                       name));
  const auto seed = given.value(1);
  const auto fraction = formulas.is_constant(seed) ? build_[seed].step.value.real : 0;
  if (build_[seed].rank() > 0 || fraction != std::trunc(fraction))
    refuse("a seed must be one whole number");
  note_counted(seed);
  const auto places = build_.positions(lengths_of(lengths));
  return build_.add({.kind = node_kind::random,
                     .of = build_.real,
                     .operands = {places, build_.convert(seed, type::int64)},
                     .subject = name == "normal" ? 1U : 0U,
                     .extents = build_[places].extents});
}

} // namespace compute::detail::lang
