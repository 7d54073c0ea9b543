#pragma once

#include "language/arrays/measure.hpp"

#include <functional>

/// Follows a value through element-wise work and views, down to what a kernel reads.
///
/// A kernel runs over *loop axes*. Views are not computed: they only change which loop axis goes
/// with which axis of the arrays below them, and where those start.
namespace compute::detail::script {

using lang::node;
using lang::node_id;
using lang::node_kind;

/// For each axis of a value, the loop axis that runs along it.
using axis_map = std::vector<std::uint8_t>;

/// Stands for the axis that `take` picks from, and for one along which nothing runs.
inline constexpr std::uint8_t gathered_axis = lang::max_axes + 1;
inline constexpr std::uint8_t no_axis = gathered_axis + 1;

/// Where a kernel needs a value.
struct placement {
  axis_map axes{};
  /// The slices and indices on the way to it, or zero if there are none.
  std::size_t route = 0;

  friend auto operator<=>(const placement&, const placement&) = default;
};

/// Numbers the ways through views.
class route_table {
public:
  std::size_t extend(std::size_t route, node_id through, std::size_t operand);

  /// Returns the indices that a route takes from each of the last axes of what it leads to.
  std::vector<lang::index_run> runs(std::size_t route, const lang::graph& code,
                                    const lang::measurement& sizes) const;

private:
  using hop = std::tuple<std::size_t, node_id, std::size_t>;

  std::vector<hop> hops_{{}};
  std::map<hop, std::size_t> known_;
};

struct traced_value {
  enum class kind : std::uint8_t {
    computed,
    memory,
    table, ///< An array that is read by flat indices.
    number,
    position,
    total, ///< A reduction of the same kernel.
  };

  kind is;
  node_id id;
  placement at;
  /// Places of earlier values.
  std::vector<std::size_t> operands{};
  /// A bit for each loop axis along which it changes.
  unsigned axes = 0;
};

/// The values that some roots need, each after its operands.
class trace {
public:
  /// `in_memory` marks the nodes that have memory of their own. Those in `at_hand` are not read
  /// from there if they are needed in the same placement, as the kernel computes them itself.
  trace(const lang::graph& code, const std::vector<bool>& in_memory, route_table& routes,
        std::map<node_id, axis_map> at_hand = {});

  /// Adds what a reduction folds, or else what a node holds. Returns its place.
  std::size_t add_root(node_id id, axis_map axes);

  std::vector<traced_value> values;

private:
  using key = std::pair<node_id, placement>;

  bool is_read(const key& wanted) const;
  key operand_of(const key& wanted, std::size_t place);
  key skip_views(key wanted);
  std::size_t add(const key& root, bool is_root);
  traced_value describe(const key& wanted, bool is_root) const;
  std::size_t add_table(node_id id);

  const lang::graph& code_;
  const std::vector<bool>& in_memory_;
  route_table& routes_;
  std::map<node_id, axis_map> at_hand_;
  std::map<key, std::size_t> places_;
};

/// Tells whether a node only shows its operand's elements in other places.
inline bool is_view(const node& own) noexcept {
  return own.kind == node_kind::view || own.kind == node_kind::broadcast;
}

/// Tells whether a view leaves out some of its operand's elements, or may.
bool is_slicing(const node& own) noexcept;

} // namespace compute::detail::script
