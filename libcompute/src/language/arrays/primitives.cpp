// The functions that select, group by keys, count, and draw random numbers.

#include "language/arrays/call_arguments.hpp"

#include <algorithm>
#include <cmath>

namespace compute::detail::lang {

namespace {

constexpr std::size_t deepest_recomputation = 8;

bool only_transposes(const node& own) {
  const auto is_whole = [](const selector& x) { return x.is == selector::kind::whole; };
  return own.kind == node_kind::view && std::ranges::all_of(own.selectors, is_whole);
}

} // namespace

node_id array_library::selected(std::string_view name, arguments& given) {
  given.require(2, 2, "x, k, " + axis_usage(given, 2));
  auto x = build_.settle(given.value(0));
  build_.require_array(x, mention(name) + " takes an array, but is given a single value");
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
  if (!is_real(build_[x].of))
    return build_.cast(x, std::max(build_[x].of, type::int32));
  // Neither NaN nor a negative fraction may pass for the key 0.
  return build_.apply(op::select, {build_.apply(op::equal, {x, x}),
                                   build_.convert(build_.call("floor", {x}), type::int64),
                                   build_.whole(INT64_MIN)});
}

node_id array_library::by_key(std::string_view name, arguments& given) {
  given.require(3, 3, "x, keys, n");
  const auto folds = name == "segment_sum"   ? reducer::sum
                     : name == "segment_min" ? reducer::min
                                             : reducer::max;
  const auto x = build_.settle(given.value(0));
  const auto keys = as_keys(given.value(1));
  build_.require_array(x, mention(name) + " takes an array, but is given a single value");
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

/// Does the arithmetic of a single value again in a `long` or a `double`, so that bound numbers and
/// counters keep the digits that `real` would drop.
node_id array_library::recomputed(node_id number, type to, std::size_t depth) {
  auto own = build_[number];
  const auto code = own.step.code;
  if (!is_real(own.of) || own.rank() > 0)
    return build_.cast(number, to);
  if (own.kind == node_kind::number && is_real(to)) {
    own.of = to;
    return build_.add(std::move(own));
  }
  if (build_.formulas().is_constant(number) && !is_real(to)) {
    const auto value = own.step.value.real;
    if (value != std::trunc(value) || std::fabs(value) >= 0x1p63)
      refuse("a seed must be one whole number that a long holds");
    if (own.of == type::float32 && std::fabs(value) >= 0x1p24)
      refuse("this seed has lost digits as a float: declare its variables as long");
  }
  if (own.kind != node_kind::compute || depth == deepest_recomputation)
    return build_.convert(number, to);
  if (code == op::cast && !is_real(build_[own.operands[0]].of))
    return build_.cast(own.operands[0], to);
  if (code != op::negate && code != op::add && code != op::subtract && code != op::multiply &&
      (code != op::divide || !is_real(to)))
    return build_.convert(number, to);
  for (auto& operand : own.operands)
    operand = recomputed(operand, to, depth + 1);
  return build_.apply(code, std::move(own.operands));
}

node_id array_library::histogram(arguments& given) {
  given.require(4, 4, "x, bins, low, high");
  auto x = build_.settle(given.value(0));
  x = build_.cast(x, std::max(build_[x].of, type::int32));
  const auto bins = size_of(*given.plain[1]);
  const auto low = recomputed(given.value(2), type::float64);
  const auto high = recomputed(given.value(3), type::float64);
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
  const auto seed = given.value(1);
  // These are NumPy's arguments, as in normal(0, 1).
  if (lengths.is == op::constant && formulas.is_constant(lengths.value) &&
      formulas.is_constant(seed))
    refuse(
        fmt::format("{0} takes a shape and a seed: write {1}((n,), seed), or a + b * {1}((n, m), "
                    "seed)",
                    mention(name), name));
  if (build_[seed].rank() > 0)
    refuse("a seed must be one whole number");
  note_counted(seed);
  const auto places = build_.positions(lengths_of(lengths));
  return build_.add({.kind = node_kind::random,
                     .of = build_.real,
                     .operands = {places, recomputed(seed, type::int64)},
                     .subject = name == "normal" ? 1U : 0U,
                     .extents = build_[places].extents});
}

} // namespace compute::detail::lang
