#include "algorithms/script/trace.hpp"

#include <algorithm>

namespace compute::detail::script {

namespace {

using lang::selector;

/// Returns what goes with each axis of an operand, given what goes with the axes of the node.
/// `picked` gives it for a selector, from the node's, if that has one. `along` is for the axis that
/// `take` picks from.
template <class T, class Pick>
std::vector<T> pass_down(const lang::graph& code, const node& own, std::size_t operand,
                         const std::vector<T>& above, Pick picked, T along) {
  const auto rank = static_cast<std::ptrdiff_t>(code[own.operands[operand]].rank());
  if (own.kind == node_kind::view) {
    std::vector<T> below(static_cast<std::size_t>(rank));
    auto next = above.begin();
    for (std::size_t i = 0; i < own.selectors.size(); ++i) {
      const auto& chosen = own.selectors[i];
      const auto* const from = chosen.is == selector::kind::index ? nullptr : &*next++;
      if (chosen.is != selector::kind::added)
        below[chosen.axis] = picked(i, from);
    }
    return below;
  }
  if (own.kind != node_kind::take)
    return {above.end() - rank, above.end()};
  const auto first = above.begin() + static_cast<std::ptrdiff_t>(own.axes[0]);
  if (operand == 1)
    return {first, first + rank};
  std::vector<T> below{above.begin(), first};
  below.push_back(along);
  below.insert(below.end(), above.end() - (rank - std::ssize(below)), above.end());
  return below;
}

} // namespace

bool is_slicing(const node& own) noexcept {
  return std::any_of(own.selectors.begin(), own.selectors.end(), [](const selector& x) {
    return x.is == selector::kind::slice || x.is == selector::kind::index;
  });
}

std::size_t route_table::extend(std::size_t route, node_id through, std::size_t operand) {
  const auto [found, is_new] = known_.try_emplace({route, through, operand}, hops_.size());
  if (is_new)
    hops_.push_back(found->first);
  return found->second;
}

std::vector<lang::index_run> route_table::runs(std::size_t route, const lang::graph& code,
                                               const lang::measurement& sizes) const {
  constexpr lang::index_run all{0, 1};
  std::vector<std::size_t> way;
  for (; route != 0; route = std::get<0>(hops_[route]))
    way.push_back(route);
  std::vector<lang::index_run> result(lang::max_axes, all);
  for (; !way.empty(); way.pop_back()) {
    const auto through = std::get<1>(hops_[way.back()]);
    const auto& lengths = sizes.shapes[through];
    result.erase(result.begin(), result.end() - std::ssize(lengths));
    for (std::size_t i = 0; i < lengths.size(); ++i)
      result[i] = lengths[i] == 1 ? lang::index_run{} : result[i];
    const auto picked = [&](std::size_t place, const lang::index_run* above) {
      const auto [start, step] = sizes.runs[through][place];
      return above != nullptr ? lang::index_run{start + step * above->start, step * above->step}
                              : lang::index_run{start, 0};
    };
    result = pass_down(code, code[through], std::get<2>(hops_[way.back()]), result, picked, all);
  }
  return result;
}

trace::trace(const lang::graph& code, const std::vector<bool>& in_memory, route_table& routes,
             std::map<node_id, axis_map> at_hand)
    : code_{code}, in_memory_{in_memory}, routes_{routes}, at_hand_{std::move(at_hand)} {}

bool trace::is_read(const key& wanted) const {
  const auto& [id, at] = wanted;
  const auto found = at_hand_.find(id);
  return in_memory_[id] && (found == at_hand_.end() || at != placement{found->second});
}

trace::key trace::operand_of(const key& wanted, std::size_t place) {
  const auto& [id, at] = wanted;
  const auto& own = code_[id];
  const auto picked = [](std::size_t, const std::uint8_t* above) {
    return above != nullptr ? *above : no_axis;
  };
  key below{own.operands[place],
            {pass_down(code_, own, place, at.axes, picked, gathered_axis), at.route}};
  if (is_slicing(own) ||
      (at.route != 0 && (own.kind == node_kind::view || own.kind == node_kind::take)))
    below.second.route = routes_.extend(at.route, id, place);
  const auto& extents = code_[below.first].extents;
  for (std::size_t i = 0; i < extents.size(); ++i)
    if (extents[i] == lang::unit_extent)
      below.second.axes[i] = no_axis;
  if (extents.empty())
    below.second.route = 0;
  return below;
}

trace::key trace::skip_views(key wanted) {
  while ((is_view(code_[wanted.first]) || code_[wanted.first].kind == node_kind::store) &&
         !is_read(wanted))
    wanted = operand_of(wanted, 0);
  return wanted;
}

std::size_t trace::add_root(node_id id, axis_map axes) {
  const auto& own = code_[id];
  if (own.kind == node_kind::reduce)
    return add(skip_views({own.operands[0], {std::move(axes)}}), false);
  const key root{id, {std::move(axes)}};
  if (is_view(own) || own.kind == node_kind::store)
    return add(skip_views(operand_of(root, 0)), false);
  return add(root, true);
}

traced_value trace::describe(const key& wanted, bool is_root) const {
  using enum traced_value::kind;
  const auto& [id, at] = wanted;
  const auto kind = code_[id].kind;
  traced_value value{!is_root && is_read(wanted)                                 ? memory
                     : kind == node_kind::number || kind == node_kind::length    ? number
                     : kind == node_kind::positions || kind == node_kind::places ? position
                     : kind == node_kind::reduce                                 ? total
                                                                                 : computed,
                     id, at};
  for (const auto axis : at.axes)
    value.axes |= value.is != computed && axis != no_axis ? 1U << axis : 0U;
  return value;
}

std::size_t trace::add_table(node_id id) {
  // No other placement has more axes than a value can.
  const auto [found, is_new] =
      places_.try_emplace({id, {axis_map(lang::max_axes + 1)}}, values.size());
  if (is_new)
    values.push_back({traced_value::kind::table, id, {axis_map(code_[id].rank(), no_axis)}});
  return found->second;
}

std::size_t trace::add(const key& root, bool is_root) {
  for (std::vector open{root}; !open.empty();) {
    const auto wanted = open.back();
    if (places_.contains(wanted)) {
      open.pop_back();
      continue;
    }
    auto value = describe(wanted, is_root && wanted == root);
    const auto& own = code_[value.id];
    const auto count = value.is == traced_value::kind::computed ? own.operands.size() : 0;
    const auto first_table = own.kind == node_kind::lookup ? 1
                             : own.kind == node_kind::routine
                                 ? code_.routines[own.subject].inputs.size()
                                 : count;
    for (std::size_t i = 0; i < count; ++i) {
      if (i >= first_table) {
        value.operands.push_back(add_table(own.operands[i]));
        continue;
      }
      auto below = skip_views(operand_of(wanted, i));
      if (const auto found = places_.find(below); found != places_.end()) {
        value.operands.push_back(found->second);
        value.axes |= values[found->second].axes & ~(1U << gathered_axis);
      } else {
        open.push_back(std::move(below));
      }
    }
    if (value.operands.size() == count) {
      places_.emplace(wanted, values.size());
      values.push_back(std::move(value));
    }
  }
  return places_.at(root);
}

} // namespace compute::detail::script
