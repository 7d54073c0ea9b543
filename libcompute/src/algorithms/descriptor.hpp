#pragma once

#include "actors/planner.hpp"
#include "algorithms/splitter.hpp"
#include "algorithms/tuning.hpp"
#include "compute/actors/value_form.hpp"

namespace compute::detail {

class program_builder;

/// An option that an algorithm takes.
struct option_rule {
  /// Declares a flag or an enumerator, from zero up to `last`. It cannot hold source.
  template <class T>
  static option_rule choice(std::string_view name, T last) {
    return {name, holds<std::uint64_t>, always, static_cast<std::uint64_t>(last)};
  }

  template <class T>
  static bool holds(const option_value& value) {
    return std::holds_alternative<T>(value);
  }

  static bool always(const option_value&) { return true; }

  std::string_view name;
  bool (*has_type)(const option_value&);
  /// Tells whether a server without --allow-source may take a value. If null, it takes none.
  bool (*is_free_of_source)(const option_value&) = nullptr;
  /// The largest value of a number.
  std::uint64_t most = UINT64_MAX;
};

/// All that the rest of the library knows of an algorithm. table.cpp lists the descriptors.
struct descriptor {
  std::string_view name;
  /// Besides these, each algorithm takes `tuning`, which counts as source.
  std::vector<option_rule> options{};
  /// Whether it stays within its arrays and ends, for any request and any options that are free of
  /// source. Else only a server with --allow-source runs it.
  bool is_free_of_source = false;
  /// Returns the types of its requests and replies. Throws for types that the typed call would not
  /// have compiled with, as another node can send any.
  actor_forms (*signature)(const algorithm_spec&);
  /// Builds its kernels. It blocks.
  std::shared_ptr<planner> (*make_planner)(program_builder&, const algorithm_spec&);
  /// Returns the input that it writes its result to.
  std::optional<std::size_t> (*changed_input)(const algorithm_spec&) = nullptr;
  /// Returns a request's arithmetic, if that outgrows its bytes. A group shares out work by it.
  double (*cost)(const algorithm_spec&, const request_values&) = nullptr;
  /// Returns how its large requests divide.
  std::optional<splitter> (*split)(const algorithm_spec&) = nullptr;
  /// Returns what `compute tune` tries.
  std::vector<tuning_case> (*tuning_cases)(const family_key&) = nullptr;
  /// Returns the resident values that all its requests use.
  std::vector<operand> (*fixed)(const algorithm_spec&) = nullptr;
  /// Returns the arrays among its inputs that a result corresponds to, element by element. If they
  /// are sent as matrices or tensors, they must have one shape, which the result takes.
  std::vector<std::size_t> (*shaped_like)(const algorithm_spec&, std::size_t result) = nullptr;
};

std::span<const descriptor> all_descriptors();

/// Throws `unsupported`, with the name, for an algorithm, option or value that this release lacks.
const descriptor& descriptor_of(const algorithm_spec& what);

/// Throws unless the descriptor declares the algorithm and each of its options free of source.
void require_no_source(const algorithm_spec& what);

/// Makes the planner for a device of the manager's own. It blocks.
std::shared_ptr<const planner> make_planner(manager_core& core, const algorithm_spec& what,
                                            target where);

// -- for descriptors ------------------------------------------------------------------------------

/// Returns `others` and the options that `add_option` makes of an `operation`.
std::vector<option_rule> with_operation(std::vector<option_rule> others);

operation operation_of(const algorithm_spec& what);

/// Refuses the types of `what` unless `fit`.
void require_types(const algorithm_spec& what, bool fit);

/// Refuses them unless they are `count` and no images.
void require_arrays(const algorithm_spec& what, std::size_t count = 2);

/// Also requires an input and a result of the same `number`.
void require_numbers(const algorithm_spec& what, std::size_t count = 2);

/// Allows 16-bit floats too. If `may_widen`, their result can be `float`.
void require_matrix_elements(const algorithm_spec& what, bool may_widen, std::size_t count = 2);

/// Is the `shaped_like` of an algorithm that answers each input in another order or state.
inline std::vector<std::size_t> like_own_input(const algorithm_spec&, std::size_t result) {
  return {result};
}

inline value_form form_as(value_layout layout, const array_type& array) {
  return {layout, array.type, array.where};
}

/// Returns the form of a reduction's result: a number, or a buffer of one.
inline value_form total_form(const array_type& total) {
  return form_as(total.where.resident ? value_layout::array : value_layout::single, total);
}

template <class Planner>
std::shared_ptr<planner> construct(program_builder& builder, const algorithm_spec& what) {
  return std::make_shared<Planner>(builder, what);
}

} // namespace compute::detail
