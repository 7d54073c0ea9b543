#pragma once

#include "language/arrays/graph_builder.hpp"

#include <set>

namespace compute::detail::lang {

/// What a term gives: a value, or something that only a call or an index can take.
struct item {
  /// `constant` for a value, `omitted` for `None`, or `tuple`, `keyword`, `slice` or `ellipsis`.
  op is = op::constant;
  node_id value = 0;
  std::vector<item> parts{};
  std::string_view name{};
};

/// Lowers the functions of whole arrays, and indices. Errors are thrown without their place.
class array_library {
public:
  /// `counted` gets the bindings of the numbers that are used as sizes, axes or indices.
  array_library(graph_builder& build, const array_environment& with, std::set<std::size_t>& counted)
      : build_{build}, with_{with}, counted_{counted} {}

  node_id call(std::string_view name, std::span<const item> all);

  node_id subscript(node_id array, std::span<const item> indices);

  /// Returns a value, or throws.
  static node_id value_of(const item& given);

  /// Tells whether a size, an axis or an index that is known beforehand has been made from it.
  bool is_part_of_size(node_id id) const { return size_parts_.contains(id); }

private:
  class arguments;

  // library.cpp
  node_id reduction(std::string_view name, arguments& given);
  node_id reduced(std::string_view name, node_id x, const std::vector<std::size_t>& axes,
                  arguments& given);
  node_id variance(node_id x, const std::vector<std::size_t>& axes, const item* fewer);
  node_id with_axes(node_id reduced, std::size_t rank, const std::vector<std::size_t>& axes);
  node_id along_axis(std::string_view name, arguments& given);
  node_id transposed(arguments& given);
  node_id range(arguments& given);
  node_id joined(arguments& given);
  std::string axis_usage(const arguments& given, std::size_t place) const;
  node_id flat(node_id x);
  node_id as_real(node_id x);

  // primitives.cpp
  node_id selected(std::string_view name, arguments& given);
  node_id by_key(std::string_view name, arguments& given);
  node_id key_counts(arguments& given);
  node_id histogram(arguments& given);
  node_id random(std::string_view name, arguments& given);
  node_id as_keys(node_id x);
  node_id recomputed(node_id number, type to, std::size_t depth = 0);

  // indexing.cpp
  node_id gathered(node_id array, std::span<const std::pair<std::size_t, node_id>> indices,
                   bool goes_first);
  void note_counted(node_id number);
  node_id size_of(const item& given);
  std::vector<node_id> lengths_of(const item& given);
  std::int64_t constant_of(const item& given, std::string_view what);
  std::size_t axis_of(const item& given, std::size_t rank);
  std::vector<std::size_t> axes_of(const item& given, std::size_t rank);

  graph_builder& build_;
  const array_environment& with_;
  std::set<std::size_t>& counted_;
  std::set<node_id> size_parts_;
};

} // namespace compute::detail::lang
