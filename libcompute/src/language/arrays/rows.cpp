#include "language/arrays/rows.hpp"

#include "language/routine/arithmetic.hpp"

#include <algorithm>
#include <utility>

namespace compute::detail::lang {

namespace {

class row_finder {
public:
  row_finder(const graph& code, const measurement& sizes, const std::vector<bool>& divided)
      : code_{code}, sizes_{sizes}, divided_{divided} {}

  std::optional<std::vector<row_use>> run() {
    for (const auto& own : code_.nodes) {
      auto& use = uses_.emplace_back();
      for (const auto* const ids : {&own.operands, &own.guides})
        for (const auto id : *ids)
          use.depth = std::max(use.depth, uses_[id].depth);
      if (!follow(own, use))
        return std::nullopt;
      use.depth += use.is_total ? 1 : 0;
    }
    return std::move(uses_);
  }

private:
  std::optional<std::size_t> axis_of(node_id id) const { return uses_[id].axis; }

  /// Joins values that are broadcast to each other.
  bool align(const node& own, std::span<const node_id> first, std::span<const node_id> more,
             row_use& use) const {
    const auto all = [&](auto holds) {
      return std::all_of(first.begin(), first.end(), holds) &&
             std::all_of(more.begin(), more.end(), holds);
    };
    const auto agrees = [&](node_id id) {
      const auto axis = axis_of(id);
      if (!axis)
        return true;
      const auto aligned = *axis + own.rank() - code_[id].rank();
      return std::exchange(use.axis, aligned).value_or(aligned) == aligned;
    };
    return all(agrees) && (!use.axis || all([&](node_id id) {
             return axis_of(id) || is_shared(id, own.rank() - *use.axis);
           }));
  }

  /// Tells whether a value is the same along the axis that is `back` from its end.
  bool is_shared(node_id id, std::size_t back) const {
    const auto& lengths = sizes_.shapes[id];
    return back > lengths.size() || lengths[lengths.size() - back] == 1;
  }

  bool follow(const node& own, row_use& use) const {
    const std::span operands{own.operands};
    const auto has_rows = [this](node_id id) { return axis_of(id).has_value(); };
    const auto first = operands.empty() ? std::nullopt : axis_of(operands[0]);
    const auto is_along = [&](std::optional<std::size_t> axis) {
      return axis && std::count(own.axes.begin(), own.axes.end(), *axis) > 0;
    };
    switch (own.kind) {
    case node_kind::array:
      use.axis = divided_[own.subject] ? std::optional<std::size_t>{0} : std::nullopt;
      return !use.axis || !code_.bindings[own.subject].is_sparse;
    case node_kind::length:
      use.is_total = is_along(axis_of(own.guides[0]));
      return true;
    case node_kind::places:
      // They only name the place of an error.
      use.axis = axis_of(own.guides[0]);
      return true;
    case node_kind::lookup:
    case node_kind::routine: {
      const auto count =
          own.kind == node_kind::lookup ? 1 : code_.routines[own.subject].inputs.size();
      return std::none_of(operands.begin() + static_cast<std::ptrdiff_t>(count), operands.end(),
                          has_rows) &&
             align(own, operands.first(count), {}, use);
    }
    case node_kind::view:
      return !first || follow_view(own, *first, use);
    case node_kind::take:
      if (const auto index = axis_of(operands[1]))
        use.axis = own.axes[0] + *index;
      else if (first)
        use.axis = *first < own.axes[0] ? *first : *first + own.rank() - code_[operands[0]].rank();
      return !first || (!is_along(first) && !has_rows(operands[1]));
    case node_kind::reduce:
      use.is_total = is_along(first);
      if (first && !use.is_total)
        use.axis = *first - static_cast<std::size_t>(
                                std::lower_bound(own.axes.begin(), own.axes.end(), *first) -
                                own.axes.begin());
      // An index can only be moved by whole rows.
      return !use.is_total || own.folds < reducer::argmin ||
             (own.folds != reducer::squares && own.axes[0] == *first);
    case node_kind::reshape:
      use.axis = first;
      return !first || (*first == 0 && keeps_rows(own));
    case node_kind::concat:
      use.axis = first;
      return !is_along(first) && std::all_of(operands.begin(), operands.end(),
                                             [&](node_id id) { return axis_of(id) == first; });
    case node_kind::product:
      return follow_product(own, use);
    case node_kind::cumsum:
    case node_kind::sort:
    case node_kind::argsort:
      use.axis = first;
      return first != (own.kind == node_kind::cumsum ? own.axes[0] : own.rank() - 1);
    case node_kind::top_k:
    case node_kind::top_values:
      use.axis = first;
      return !is_along(first);
    case node_kind::by_key:
      use.is_total = first.has_value();
      return first.value_or(0) == 0 && first == axis_of(operands[1]);
    case node_kind::bincount:
    case node_kind::histogram:
      use.is_total = first.has_value();
      return true;
    case node_kind::sparse_product:
      return !has_rows(operands[1]);
    default:
      return align(own, operands,
                   own.kind == node_kind::broadcast ? own.guides : std::span<const node_id>{}, use);
    }
  }

  static bool follow_view(const node& own, std::size_t from, row_use& use) {
    std::size_t axis = 0;
    for (const auto& next : own.selectors) {
      if (next.is == selector::kind::whole && next.axis == from)
        use.axis = axis;
      axis += next.is == selector::kind::index ? 0 : 1;
    }
    return use.axis.has_value();
  }

  /// Tells whether a reshape leaves the first axis as it is, for any number of rows.
  bool keeps_rows(const node& own) const {
    const auto id = static_cast<node_id>(uses_.size() - 1);
    const auto& from = sizes_.shapes[own.operands[0]];
    if (own.guides.empty() || sizes_.shapes[id][0] != from[0])
      return false;
    const auto& length = code_[own.guides[0]];
    if (length.kind == node_kind::length)
      return length.axes.size() == 1 && axis_of(length.guides[0]) == length.axes[0];
    return convert(sizes_.numbers[own.guides[0]], length.of, type::int64).whole == -1;
  }

  bool follow_product(const node& own, row_use& use) const {
    const std::array ids{own.operands[0], own.operands[1]};
    // Counted from the end of each factor as a matrix: 1 for its columns, and 2 for its rows.
    std::array<std::size_t, 2> back{};
    for (std::size_t i = 0; i < 2; ++i)
      if (const auto axis = axis_of(ids.at(i)))
        back.at(i) = code_[ids.at(i)].rank() == 1 ? i + 1 : code_[ids.at(i)].rank() - *axis;
    const auto [left, right] = back;
    if (left == 1 || right == 2) {
      use.is_total = true;
      return left == 1 && right == 2;
    }
    if (left == 0 && right == 0)
      return true;
    const auto most = std::max(left, right);
    const auto missing = (most > 1 && code_[ids[1]].rank() == 1 ? 1U : 0U) +
                         (most > 2 && code_[ids[0]].rank() == 1 ? 1U : 0U);
    use.axis = own.rank() + missing - most;
    if (left != 0 && right != 0)
      return left == right;
    return most <= 2 || is_shared(ids.at(left == 0 ? 0 : 1), most);
  }

  const graph& code_;
  const measurement& sizes_;
  const std::vector<bool>& divided_;
  std::vector<row_use> uses_;
};

} // namespace

std::optional<std::vector<row_use>> find_row_uses(const graph& code, const measurement& sizes,
                                                  const std::vector<bool>& divided) {
  return code.blocks.size() == 1 ? row_finder{code, sizes, divided}.run() : std::nullopt;
}

bool has_independent_rows(const graph& code, std::span<const row_use> uses) {
  // The number of rows may only say that a reshape keeps them.
  std::vector<bool> is_mixed(code.nodes.size());
  for (node_id id = 0; id < code.nodes.size(); ++id) {
    const auto& own = code[id];
    const bool keeps_rows = own.kind == node_kind::reshape && uses[id].axis;
    const auto mixed = [&](node_id other) -> bool { return is_mixed[other]; };
    is_mixed[id] = uses[id].is_total ||
                   std::any_of(own.operands.begin(), own.operands.end(), mixed) ||
                   std::any_of(own.guides.begin() + (keeps_rows ? 1 : 0), own.guides.end(), mixed);
  }
  return std::all_of(code.outputs.begin(), code.outputs.end(),
                     [&](node_id id) { return uses[id].axis == 0U && !is_mixed[id]; });
}

} // namespace compute::detail::lang
