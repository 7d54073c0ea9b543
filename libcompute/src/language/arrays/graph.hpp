#pragma once

#include "language/routine/routine.hpp"

#include <set>

// A script of whole arrays as both back ends take it. Every value has a known type and a known
// number of axes. Their lengths are only known with the inputs: see measure.hpp.

namespace compute::detail::lang {

inline constexpr std::size_t max_axes = 8;
/// The most elements of one value, stored or not.
inline constexpr std::size_t max_elements = std::size_t{1} << 40;

using node_id = std::uint32_t;

/// Stands for a length. Equal extents have equal lengths for all inputs.
using extent_id = std::uint32_t;

/// The extent of an axis whose length is always 1.
inline constexpr extent_id unit_extent = 0;

/// What a node is. The comments list its fields, its operands, and then its `guides`.
enum class node_kind : std::uint8_t {
  number,    ///< `subject`, the binding.
  array,     ///< `subject`, the binding.
  carried,   ///< What `subject`, a cell, holds.
  length,    ///< `axes`, whose lengths it multiplies; guide: the array.
  positions, ///< 0, 1, 2 and so on, in row-major order; guides: the lengths.
  places,    ///< The same; guide: an array of its shape.
  compute,   ///< `step`; its operands.
  lookup,    ///< The index and an array. Out of range, it gives zero.
  routine,   ///< `subject`; the routine's inputs, and then its arrays.
  check,     ///< `subject`, the site; an index, the length, and its `places`.
  random,    ///< `subject`, 1 for the normal distribution; its `positions` and the seed.
  broadcast, ///< The value; guides: the arrays whose shapes it takes on.
  store,     ///< A copy in memory of its own: the value.
  view,      ///< `selectors`; the array; guides: the selectors' numbers.
  take,      ///< `axes`, one; the array and the checked indices.
  reduce,    ///< `folds`, `axes`, ascending, and `subject`, 1 if they may be empty; the array.
  // The rest need their operands in memory.
  reshape,    ///< The array; guides: the lengths, of which an array stands for its first.
  concat,     ///< `axes`, one; a `store` for each part.
  product,    ///< Both factors.
  cumsum,     ///< `axes`, one; the array.
  sort,       ///< Along the last axis. `subject`, 1 for descending; the array.
  argsort,    ///< The same.
  top_k,      ///< The indices. `axes`, one, and `subject`, 1 for the largest; the array; guide: k.
  top_values, ///< The `top_k`, which is the node before it.
  by_key,     ///< `folds` and `subject`, the site; the array and the keys; guide: n.
  bincount,   ///< `subject`, the site; the keys; guide: n.
  histogram,  ///< The array; guides: the bins. Both ends follow: as guides if they are known.
  sparse_product, ///< A sparse `array` and a dense one.
};

enum class reducer : std::uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  squares, ///< The sum of the squared distances from the mean.
};

/// What a view does with one axis. Those that are no `index` give the view's axes, in order.
struct selector {
  enum class kind : std::uint8_t {
    whole,
    slice, ///< Its guides are the start, the stop and the step, as far as they are `given`.
    index, ///< It has one guide.
    added,
  };

  kind is;
  /// The operand's axis.
  std::size_t axis = 0;
  std::array<bool, 3> given{};

  friend auto operator<=>(const selector&, const selector&) = default;
};

struct node {
  node_kind kind;
  type of = type::int64;
  std::vector<node_id> operands{};
  /// Nodes of which it needs only the shape, or a number that the host can compute.
  std::vector<node_id> guides{};
  std::vector<std::size_t> axes{};
  std::size_t subject = 0;
  std::vector<selector> selectors{};
  reducer folds = reducer::sum;
  instruction step{op::constant, type::int64};
  /// One for each axis.
  std::vector<extent_id> extents{};
  std::size_t block = 0;
  /// Where it stands in the text, and the first variable that it was assigned to.
  std::size_t position = 0;
  std::string name{};
  /// Whether it is a number that follows from the literals, the bound numbers and the shapes.
  bool is_known = false;
  /// Whether it is a bound number that is `long` because it is used as a size.
  bool is_size = false;
  /// Whether it only stands for the shape of a cell.
  bool is_form = false;
  /// Whether a result needs its elements.
  bool is_live = false;

  /// The 16-bit type in which an `array` or an output's `store` holds its floats, if it does.
  std::optional<element_type> narrow{};

  std::size_t rank() const noexcept { return extents.size(); }

  element_type storage() const noexcept { return narrow.value_or(storage_of(of)); }
};

/// Carries a variable from one block to another. Its shape is the broadcast of its `sources`.
struct carrier_cell {
  std::string name;
  type of;
  std::size_t rank;
  std::size_t position;
  /// Otherwise, only a number that is known beforehand may be broadcast.
  bool is_in_loop;
  std::vector<node_id> sources{};
};

/// Nodes that run together. All but the last block end with updates and a jump.
struct block {
  /// Each cell that changes, and the `store` that it gets.
  std::vector<std::pair<std::size_t, node_id>> updates{};
  /// The `store` of a bool. Without one, the jump goes to `if_true`.
  std::optional<node_id> condition{};
  std::size_t if_true = 0;
  std::size_t if_false = 0;
  /// Whether the jump to `if_true` begins a turn of a loop.
  bool begins_turn = false;
};

/// An array or a number that a script gets from outside.
struct array_binding {
  /// A name, or nothing for the next of `_1`, `_2` and `_3`.
  std::optional<std::string> name{};
  type stored = type::float64;
  /// Empty for a number.
  std::optional<std::size_t> rank{};
  /// The value of a number that is the same for all requests. Only such a one can be an axis.
  std::optional<cell> constant{};
  /// Whether it is a CSR matrix, which has two axes.
  bool is_sparse = false;
  /// The 16-bit type in which an array holds its floats, if it does.
  std::optional<element_type> narrow{};
};

/// A value that a script gives out.
struct wanted_output {
  /// A variable, or nothing for the result.
  std::optional<std::string> name{};
  /// If set, the value is converted to this type.
  std::optional<type> stored{};
  /// If set, that float is then rounded to this 16-bit type. The interpreter does not do that.
  std::optional<element_type> narrow{};
};

struct array_environment {
  std::vector<array_binding> bindings{};
  std::vector<wanted_output> outputs{};
  expr::options options{};
  /// Whether a variance takes two passes, so that it consists of sums alone.
  bool has_plain_sums = false;
};

/// A place where an index can be out of range.
struct check_site {
  std::size_t position;
  /// The `length` of the axis, and the indices unless they are inside a routine.
  node_id length;
  std::optional<node_id> indices{};
  /// Whether they are keys, and `length` is their number.
  bool has_keys = false;
};

struct graph {
  /// Returns a message that shows where `position` is.
  std::string located(std::size_t position, const std::string& reason) const;

  const node& operator[](node_id id) const { return nodes[id]; }

  /// Returns the `top_values` of a `top_k`, if anything needs them.
  std::optional<node_id> values_of(node_id id) const {
    const auto next = id + 1;
    return next < nodes.size() && nodes[next].kind == node_kind::top_values && nodes[next].is_live
               ? std::optional{next}
               : std::nullopt;
  }

  /// Returns the ends of a `histogram`'s range.
  static std::span<const node_id> ends_of(const node& own) {
    return std::span{own.guides.size() > 1 ? own.guides : own.operands}.subspan(1);
  }

  bool is_sparse(node_id id) const {
    return nodes[id].kind == node_kind::array && bindings[nodes[id].subject].is_sparse;
  }

  std::string text;
  std::vector<array_binding> bindings;
  expr::options options;
  /// Each comes after its operands and its guides.
  std::vector<node> nodes{};
  std::vector<block> blocks{};
  std::vector<carrier_cell> cells{};
  std::vector<routine> routines{};
  std::vector<check_site> sites{};
  /// A `store` for each wanted output.
  std::vector<node_id> outputs{};
  /// What is probably not meant as it reads.
  std::vector<std::string> notices{};
  /// Whether 1.0's rules hold: it has no function of whole arrays, and no bare array but the
  /// inputs.
  bool is_element_wise = false;
};

/// Checks a script and gives it types, or throws a `failure`.
graph lower_arrays(const expr::script& code, const array_environment& with);

/// Tells whether a script is one that runs for each element of its inputs, if the named arrays are
/// bound.
bool is_element_wise(const expr::script& code, const std::set<std::string_view>& arrays);

/// Has a 16-bit array read through the `store` that follows it, if anything needs it as floats in
/// memory. Element-wise work, `take` and products do not.
void widen_where_needed(graph& code);

/// Sets `is_live` for what the outputs and the jumps need, and drops the other cells' updates.
void mark_live(graph& code);

/// Returns a node as an expression, in which variables, reductions and what is in memory have their
/// names.
std::string describe(const graph& code, node_id id, const std::vector<bool>& in_memory);

/// Returns a node's variable, or else a name such as `t12`.
std::string name_of(const graph& code, node_id id);

} // namespace compute::detail::lang
