#pragma once

#include "algorithms/script/fusion.hpp"
#include "algorithms/script/kernels/source_parts.hpp"

namespace compute::detail::script {

/// What generated code is given: pointers, and then numbers, four to a `long4`.
struct parameter_form {
  /// An array that is read or written in one placement, or the positions within one.
  struct access {
    traced_value::kind is;
    node_id id;
    placement at;
    /// A bit for each loop axis that it has a stride for.
    unsigned axes;
    /// The pass whose inner axes those are. It is empty if it has none.
    std::optional<std::size_t> pass;
    /// Its offset, which its strides or a table's length follow. For a number, that is all.
    std::size_t first_number;
    bool is_written = false;
  };

  /// Each node, and whether it is written.
  std::vector<std::pair<node_id, bool>> pointers{};
  std::vector<access> accesses{};
  std::size_t numbers = 0;
  bool has_status = false;
};

/// Writes the statements that compute traced values, as vectors along one loop axis.
///
/// They expect `i0`, `i1` and so on for the loop axes, and `n` for the lanes that exist.
class value_writer {
public:
  value_writer(const lang::graph& code, source_parts& source, const fused_group& group,
               std::size_t lanes, bool is_aligned);

  /// Reserves `count` numbers, and returns the first.
  std::size_t reserve(std::size_t count);

  static std::string number(std::size_t index);

  /// Returns the `long4` parameters or arguments for so many numbers, each after a comma.
  static std::string number_list(std::size_t count, bool has_types);

  /// Writes a trace. Afterwards `before` has what does not change along the inner axes, and
  /// `within` has the rest. If `kept` is set, the latter also go to arrays at the index `u`, where
  /// so many of them already are.
  void write(const trace& all, std::optional<std::size_t> pass,
             std::optional<std::size_t> kept = {});

  static std::string name(std::size_t place);

  /// Returns the statement that stores a value of a node.
  std::string store(node_id id, const axis_map& axes, std::optional<std::size_t> pass,
                    const std::string& value);

  /// Returns a vector of 0, 1, 2 and so on.
  std::string lane_numbers(std::string_view type) const;

  std::string type_name(expr::type of) const { return source_.dialect.type_name(of); }

  parameter_form form;
  std::string before;
  std::string within;
  /// The declarations of the arrays for kept values, whose length is KEPT.
  std::string arrays;
  /// If set, what the inner loop reads goes here, and into arrays at the index `u`. Those are
  /// declared in `before`, with the length AHEAD.
  std::optional<std::string> loads;
  /// A node that is not read from its memory, and the expression for it.
  std::optional<std::pair<node_id, std::string>> given;

private:
  /// An address or position for the first lane, and the step to the next.
  struct located {
    std::string start;
    std::string step;
    std::string gathered_step;
  };

  std::size_t access_for(const traced_value& value, std::optional<std::size_t> pass,
                         bool is_written);
  located locate(const traced_value& value, std::optional<std::size_t> pass, bool is_written);
  /// Returns the value of what has been read from a node's memory.
  std::string from_memory(node_id id, const std::string& stored);
  std::string load(node_id id, const located& from);
  std::string scalar(const traced_value& value);
  std::string computed(const trace& all, const traced_value& value,
                       std::optional<std::size_t> pass);
  std::string taken(const trace& all, const traced_value& value, std::optional<std::size_t> pass);
  std::string table(const traced_value& value, bool wants_length);
  std::string splat(expr::type of, const std::string& single) const;
  bool is_inner(unsigned axes) const;

  const lang::graph& code_;
  source_parts& source_;
  const fused_group& group_;
  std::size_t lanes_;
  bool is_aligned_;
  std::size_t lane_axis_;
  std::size_t addresses_ = 0;
};

} // namespace compute::detail::script
