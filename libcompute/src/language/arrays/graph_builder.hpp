#pragma once

#include "language/arrays/graph.hpp"
#include "language/routine/formula_builder.hpp"

namespace compute::detail::lang {

/// Adds nodes to a graph. The typing rules are those of `formula_builder`, whose ids are the
/// nodes'. Errors are thrown without their place, which the caller adds.
class graph_builder {
public:
  /// What lowering must know of a value besides its node.
  struct traits {
    /// It is made from a bare array or a function of whole arrays, so a variable takes its type.
    bool is_typed = false;
    /// It depends on a variable that statements on each element assign.
    bool varies = false;
    /// It is a variable that has only been given whole constants.
    bool is_whole = false;
  };

  graph_builder(graph& code, type real_type);

  const node& operator[](node_id id) const { return code_[id]; }

  traits& traits_of(node_id id) { return traits_[id]; }

  const formula_builder& formulas() const noexcept { return formulas_; }

  // -- element-wise -----------------------------------------------------------------------------

  node_id literal(type of, cell value);
  node_id whole(std::int64_t value) { return literal(type::int64, {.whole = value}); }
  node_id truth(bool value);
  node_id cast(node_id value, type to);

  /// The same for a conversion that the script asks for.
  node_id convert(node_id value, type to);

  /// Makes a literal real, or with `keeps_whole` leaves it an integer.
  node_id settle(node_id value, bool keeps_whole = false);

  node_id apply(op code, std::vector<node_id> operands, std::size_t subject = 0);
  node_id call(std::string_view builtin, std::vector<node_id> operands);

  /// Reads a flat element. Without a declared type, it is real.
  node_id lookup(node_id array, node_id index, std::optional<type> declared);

  /// Adds a value that differs from turn to turn of statements on each element.
  node_id varying(node fields, traits own);

  // -- whole arrays -----------------------------------------------------------------------------

  /// Adds a node, or finds an equal one that has run before. `fields.extents` must be set.
  node_id add(node fields);

  /// Throws unless a value is a whole array with axes.
  void require_array(node_id value, const std::string& otherwise) const;

  node_id store(node_id value);
  node_id broadcast(node_id value, std::vector<node_id> shapes);
  node_id length(node_id array, std::vector<std::size_t> axes);
  node_id positions(std::vector<node_id> lengths);
  node_id view(node_id array, std::vector<selector> selectors, std::vector<node_id> guides = {});
  node_id transpose(node_id array, std::span<const std::size_t> order);
  node_id reshape(node_id array, std::vector<node_id> lengths);
  node_id reduce(reducer folds, node_id array, std::vector<std::size_t> axes, bool may_be_empty);
  node_id product(node_id left, node_id right);

  /// Returns an index that counts from the start of an axis, and fails where it is out of range.
  node_id check(node_id index, node_id array, std::size_t axis);
  node_id take(node_id array, node_id checked, std::size_t axis);

  /// Returns a new site for keys that must be below `count`.
  std::size_t add_key_site(node_id keys, node_id count);

  /// Returns a new site for an index into `axis`.
  std::size_t add_site(node_id array, std::size_t axis, std::optional<node_id> indices);

  // -- extents ----------------------------------------------------------------------------------

  /// Returns an extent that equals no other.
  extent_id new_extent();

  std::vector<extent_id> broadcast_extents(std::span<const node_id> ids);

  /// Returns the extents of axes whose lengths are these known numbers.
  std::vector<extent_id> extents_of_lengths(std::span<const node_id> lengths);

  // -- blocks -----------------------------------------------------------------------------------

  std::size_t current_block() const noexcept { return code_.blocks.size() - 1; }

  /// Begins a block. Those from `closed_from` on need not have run before it.
  std::size_t begin_block(std::size_t closed_from = SIZE_MAX);

  const type real;
  /// The place in the text that new nodes get.
  std::size_t position = 0;

private:
  /// Adds the nodes for the formula builder's new values.
  node_id adopt(node_id result);
  void complete(node& fields, traits& own) const;
  extent_id join(extent_id x, extent_id y);
  extent_id extent_for(std::vector<std::size_t> key);

  graph& code_;
  formula_builder formulas_;
  std::vector<traits> traits_;
  std::map<std::pair<std::vector<std::size_t>, std::vector<selector>>, node_id> known_;
  /// Each extent is the broadcast of some lengths.
  std::vector<std::vector<extent_id>> parts_{{}};
  std::map<std::vector<extent_id>, extent_id> by_parts_;
  std::map<std::vector<std::size_t>, extent_id> derived_;
  /// The blocks that have run whenever the current one does, ascending.
  std::vector<std::size_t> open_blocks_;
};

} // namespace compute::detail::lang
