#include "language/arrays/graph_builder.hpp"

#include "language/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace compute::detail::lang {

namespace {

/// An extent of more parts gets no other's id.
constexpr std::size_t most_extent_parts = 32;

/// Tells whether a node can run wherever its operands have.
bool is_placeless(node_kind kind) {
  return kind == node_kind::length || kind == node_kind::positions || kind == node_kind::places ||
         kind == node_kind::compute || kind == node_kind::lookup || kind == node_kind::broadcast ||
         kind == node_kind::view || kind == node_kind::random || kind <= node_kind::array;
}

bool is_unique(node_kind kind) {
  return kind == node_kind::store || kind == node_kind::carried || kind == node_kind::routine;
}

[[noreturn]] void refuse_element() {
  refuse("this needs a whole array, but the condition around it is an array, so its statements "
         "run for each element: write a condition with any(...) or all(...)");
}

bool has_site(node_kind kind) {
  return kind == node_kind::check || kind == node_kind::by_key || kind == node_kind::bincount;
}

std::vector<std::size_t> key_of(const node& fields) {
  std::vector<std::size_t> key{static_cast<std::size_t>(fields.kind),
                               static_cast<std::size_t>(fields.of),
                               static_cast<std::size_t>(fields.folds),
                               has_site(fields.kind) ? 0 : fields.subject,
                               fields.operands.size(),
                               fields.guides.size()};
  key.insert(key.end(), fields.operands.begin(), fields.operands.end());
  key.insert(key.end(), fields.guides.begin(), fields.guides.end());
  key.insert(key.end(), fields.axes.begin(), fields.axes.end());
  return key;
}

} // namespace

graph_builder::graph_builder(graph& code, type real_type)
    : real{real_type}, code_{code}, formulas_{real_type} {
  begin_block();
}

std::size_t graph_builder::begin_block(std::size_t closed_from) {
  while (!open_blocks_.empty() && open_blocks_.back() >= closed_from)
    open_blocks_.pop_back();
  code_.blocks.emplace_back();
  return open_blocks_.emplace_back(current_block());
}

// -- extents --------------------------------------------------------------------------------------

extent_id graph_builder::new_extent() {
  const auto id = static_cast<extent_id>(parts_.size());
  by_parts_.emplace(parts_.emplace_back(1, id), id);
  return id;
}

extent_id graph_builder::extent_for(std::vector<std::size_t> key) {
  const auto [found, is_new] = derived_.try_emplace(std::move(key));
  if (is_new)
    found->second = new_extent();
  return found->second;
}

extent_id graph_builder::join(extent_id x, extent_id y) {
  if (x == y || x == unit_extent || y == unit_extent)
    return std::max(x, y);
  std::vector<extent_id> both;
  std::set_union(parts_[x].begin(), parts_[x].end(), parts_[y].begin(), parts_[y].end(),
                 std::back_inserter(both));
  if (both.size() > most_extent_parts)
    return extent_for({0, x, y});
  const auto [found, is_new] = by_parts_.try_emplace(both, static_cast<extent_id>(parts_.size()));
  if (is_new)
    parts_.push_back(std::move(both));
  return found->second;
}

std::vector<extent_id> graph_builder::broadcast_extents(std::span<const node_id> ids) {
  std::vector<extent_id> result;
  for (const auto id : ids) {
    const auto& own = code_[id].extents;
    if (own.size() > result.size())
      result.insert(result.begin(), own.size() - result.size(), unit_extent);
    const auto first = result.size() - own.size();
    for (std::size_t i = 0; i < own.size(); ++i)
      result[first + i] = join(result[first + i], own[i]);
  }
  return result;
}

std::vector<extent_id> graph_builder::extents_of_lengths(std::span<const node_id> lengths) {
  std::vector<extent_id> extents;
  for (const auto id : lengths) {
    const auto& own = code_[id];
    if (own.kind == node_kind::length && own.axes.size() == 1)
      extents.push_back(code_[own.guides[0]].extents[own.axes[0]]);
    else if (formulas_.is_constant(id) && !is_real(own.of) && own.step.value.whole == 1)
      extents.push_back(unit_extent);
    else
      // A number may be -1, which stands for another length in each reshape.
      extents.push_back(new_extent());
  }
  return extents;
}

// -- nodes ----------------------------------------------------------------------------------------

void graph_builder::complete(node& fields, traits& own) const {
  fields.position = position;
  fields.block = is_placeless(fields.kind) ? 0 : current_block();
  fields.is_known = fields.kind == node_kind::compute || fields.kind == node_kind::number ||
                    fields.kind == node_kind::length;
  for (const auto id : fields.operands) {
    fields.block = std::max(fields.block, code_[id].block);
    fields.is_known = fields.is_known && code_[id].is_known;
    own.is_typed = own.is_typed || traits_[id].is_typed;
    own.varies = own.varies || traits_[id].varies;
  }
}

node_id graph_builder::adopt(node_id result) {
  while (code_.nodes.size() < formulas_.size()) {
    const auto& step = formulas_.step_of(static_cast<node_id>(code_.nodes.size()));
    node fields{.kind = node_kind::compute,
                .of = step.result,
                .operands = {step.operands.begin(), step.operands.begin() + step.arity},
                .step = step};
    fields.extents = broadcast_extents(fields.operands);
    traits own;
    if (step.code == op::element) {
      fields.kind = node_kind::lookup;
      fields.operands.push_back(static_cast<node_id>(step.subject));
    }
    complete(fields, own);
    if (step.code == op::element)
      own = traits_[fields.operands[0]];
    code_.nodes.push_back(std::move(fields));
    traits_.push_back(own);
  }
  return result;
}

node_id graph_builder::add(node fields) {
  if (fields.rank() > max_axes)
    refuse(fmt::format("this has {} axes, and the limit is {}", fields.rank(), max_axes));
  traits own{.is_typed = fields.kind != node_kind::number && fields.kind != node_kind::carried &&
                         fields.kind != node_kind::routine && fields.kind != node_kind::broadcast};
  complete(fields, own);
  if (own.varies || std::any_of(fields.guides.begin(), fields.guides.end(),
                                [&](node_id id) { return traits_[id].varies; }))
    refuse_element();
  const auto id = static_cast<node_id>(code_.nodes.size());
  if (!is_unique(fields.kind)) {
    const auto [found, is_new] = known_.try_emplace({key_of(fields), fields.selectors}, id);
    if (!is_new &&
        std::binary_search(open_blocks_.begin(), open_blocks_.end(), code_[found->second].block))
      return found->second;
    found->second = id;
  }
  formulas_.read(op::input, id, fields.of);
  code_.nodes.push_back(std::move(fields));
  traits_.push_back(own);
  return id;
}

node_id graph_builder::varying(node fields, traits own) {
  const auto id = formulas_.read(op::input, code_.nodes.size(), fields.of);
  fields.position = position;
  code_.nodes.push_back(std::move(fields));
  own.varies = true;
  traits_.push_back(own);
  return id;
}

// -- element-wise ---------------------------------------------------------------------------------

node_id graph_builder::literal(type of, cell value) {
  return adopt(formulas_.literal(of, value));
}

node_id graph_builder::truth(bool value) {
  return adopt(formulas_.truth(value));
}

node_id graph_builder::cast(node_id value, type to) {
  return adopt(formulas_.cast(value, to));
}

node_id graph_builder::convert(node_id value, type to) {
  return adopt(formulas_.convert_exactly(value, to));
}

node_id graph_builder::settle(node_id value, bool keeps_whole) {
  if (!formulas_.is_literal(value))
    return value;
  return cast(value, keeps_whole && !is_real(code_[value].of) ? code_[value].of : real);
}

node_id graph_builder::apply(op code, std::vector<node_id> operands, std::size_t subject) {
  const auto result = [&] {
    try {
      return adopt(formulas_.apply(code, operands, subject));
    } catch (const failure&) {
      adopt(0);
      throw;
    }
  }();
  // Folding can drop an operand, whose shape still counts.
  std::erase_if(operands, [&](node_id id) { return code_[id].rank() == 0 || traits_[id].varies; });
  auto all = operands;
  all.push_back(result);
  if (traits_[result].varies || broadcast_extents(all) == code_[result].extents)
    return result;
  return broadcast(settle(result, true), std::move(operands));
}

node_id graph_builder::call(std::string_view builtin, std::vector<node_id> operands) {
  return apply(op::builtin, std::move(operands), find_builtin(builtin).value());
}

node_id graph_builder::lookup(node_id array, node_id index, std::optional<type> declared) {
  const auto stored = adopt(formulas_.element(array, code_[array].of, index));
  return declared ? cast(stored, *declared) : adopt(formulas_.default_to_real(stored));
}

// -- whole arrays ---------------------------------------------------------------------------------

void graph_builder::require_array(node_id value, const std::string& otherwise) const {
  if (traits_[value].varies)
    refuse_element();
  if (code_[value].rank() == 0)
    refuse(otherwise);
}

node_id graph_builder::store(node_id value) {
  value = settle(value);
  return add({.kind = node_kind::store,
              .of = code_[value].of,
              .operands = {value},
              .extents = code_[value].extents});
}

node_id graph_builder::broadcast(node_id value, std::vector<node_id> shapes) {
  auto all = shapes;
  all.push_back(value);
  auto extents = broadcast_extents(all);
  if (extents == code_[value].extents)
    return value;
  return add({.kind = node_kind::broadcast,
              .of = code_[value].of,
              .operands = {value},
              .guides = std::move(shapes),
              .extents = std::move(extents)});
}

node_id graph_builder::length(node_id array, std::vector<std::size_t> axes) {
  return add({.kind = node_kind::length, .guides = {array}, .axes = std::move(axes)});
}

node_id graph_builder::positions(std::vector<node_id> lengths) {
  auto extents = extents_of_lengths(lengths);
  return add(
      {.kind = node_kind::positions, .guides = std::move(lengths), .extents = std::move(extents)});
}

node_id graph_builder::view(node_id array, std::vector<selector> selectors,
                            std::vector<node_id> guides) {
  array = settle(array);
  std::vector<extent_id> extents;
  bool changes = selectors.size() != code_[array].rank();
  std::size_t guide = 0;
  for (std::size_t i = 0; i < selectors.size(); ++i) {
    const auto& [is, axis, given] = selectors[i];
    changes = changes || is != selector::kind::whole || axis != i;
    if (is == selector::kind::index) {
      ++guide;
    } else if (is == selector::kind::slice) {
      std::vector<std::size_t> key{1, code_[array].extents[axis]};
      for (const bool has : given)
        key.push_back(has ? guides[guide++] : SIZE_MAX);
      extents.push_back(extent_for(std::move(key)));
    } else {
      extents.push_back(is == selector::kind::whole ? code_[array].extents[axis] : unit_extent);
    }
  }
  if (!changes)
    return array;
  return add({.kind = node_kind::view,
              .of = code_[array].of,
              .operands = {array},
              .guides = std::move(guides),
              .selectors = std::move(selectors),
              .extents = std::move(extents)});
}

node_id graph_builder::transpose(node_id array, std::span<const std::size_t> order) {
  std::vector<selector> selectors;
  for (const auto axis : order)
    selectors.push_back({selector::kind::whole, axis});
  return view(array, std::move(selectors));
}

node_id graph_builder::reshape(node_id array, std::vector<node_id> lengths) {
  array = settle(array);
  auto extents = extents_of_lengths(lengths);
  return add({.kind = node_kind::reshape,
              .of = code_[array].of,
              .operands = {array},
              .guides = std::move(lengths),
              .extents = std::move(extents)});
}

node_id graph_builder::reduce(reducer folds, node_id array, std::vector<std::size_t> axes,
                              bool may_be_empty) {
  std::vector<extent_id> extents;
  for (std::size_t i = 0; i < code_[array].rank(); ++i)
    if (!std::binary_search(axes.begin(), axes.end(), i))
      extents.push_back(code_[array].extents[i]);
  const bool finds = folds == reducer::argmin || folds == reducer::argmax;
  return add({.kind = node_kind::reduce,
              .of = finds ? type::int64 : code_[array].of,
              .operands = {array},
              .axes = std::move(axes),
              .subject = may_be_empty ? 1U : 0U,
              .folds = folds,
              .extents = std::move(extents)});
}

node_id graph_builder::product(node_id left, node_id right) {
  for (const auto factor : {left, right})
    require_array(factor, "'@' takes arrays, but is given a single value: write a * b");
  left = settle(left);
  right = settle(right);
  const auto of = std::max({code_[left].of, code_[right].of, type::int32});
  const auto a = code_[left].extents;
  const auto b = code_[right].extents;
  const bool is_sparse = code_.is_sparse(left);
  if (is_sparse && b.size() > 2)
    refuse(
        fmt::format("a sparse matrix multiplies a vector or a matrix, and not {} axes", b.size()));
  std::vector<extent_id> extents;
  for (auto back = std::max(a.size(), b.size()); back > 2; --back)
    extents.push_back(join(back <= a.size() ? a[a.size() - back] : unit_extent,
                           back <= b.size() ? b[b.size() - back] : unit_extent));
  if (a.size() > 1)
    extents.push_back(a[a.size() - 2]);
  if (b.size() > 1)
    extents.push_back(b.back());
  return add({.kind = is_sparse ? node_kind::sparse_product : node_kind::product,
              .of = of,
              .operands = {is_sparse ? left : cast(left, of), cast(right, of)},
              .extents = std::move(extents)});
}

std::size_t graph_builder::add_site(node_id array, std::size_t axis,
                                    std::optional<node_id> indices) {
  code_.sites.push_back({position, length(array, {axis}), indices});
  return code_.sites.size() - 1;
}

std::size_t graph_builder::add_key_site(node_id keys, node_id count) {
  code_.sites.push_back({position, cast(count, type::int64), keys, true});
  return code_.sites.size() - 1;
}

node_id graph_builder::check(node_id index, node_id array, std::size_t axis) {
  index = convert(index, type::int64);
  const auto extents = code_[index].extents;
  const auto places = add({.kind = node_kind::places, .guides = {index}, .extents = extents});
  return add({.kind = node_kind::check,
              .operands = {index, length(array, {axis}), places},
              .subject = add_site(array, axis, index),
              .extents = extents});
}

node_id graph_builder::take(node_id array, node_id checked, std::size_t axis) {
  array = settle(array);
  auto extents = code_[array].extents;
  const auto& own = code_[checked].extents;
  extents.insert(extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(axis)), own.begin(),
                 own.end());
  return add({.kind = node_kind::take,
              .of = code_[array].of,
              .operands = {array, checked},
              .axes = {axis},
              .extents = std::move(extents)});
}

} // namespace compute::detail::lang
