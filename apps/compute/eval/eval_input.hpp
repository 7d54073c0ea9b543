#pragma once

#include "files/array.hpp"
#include "precision.hpp"

#include "compute/algorithms/operation.hpp"
#include "language/routine/routine.hpp"

namespace compute::cli {

namespace lang = detail::lang;

/// The command line of `compute eval`.
struct eval_options {
  /// The expression, unless there is a `file`, and then the arrays.
  std::vector<std::string> words;
  std::string file;
  std::vector<std::string> lets;
  std::vector<std::string> loads;
  std::vector<std::string> saves;
  std::string out;
  std::string archive;
  std::string reduce;
  std::string real;
  precision_option precision;
  std::optional<std::size_t> step_limit;
  bool fast_math = false;
  bool batching = false;
  bool on_host = false;
  bool emit = false;
  bool explain = false;
};

/// An array or a number from the command line, in one of the language's types or as 16-bit floats.
struct eval_value {
  /// The variable, or for an input its file.
  std::string name;
  files::array values;
  bool is_array = true;
  /// Set for a sparse matrix, whose bytes are as `csr_layout` says.
  std::optional<std::size_t> entries{};

  std::optional<element_type> narrow() const {
    return detail::is_narrow(values.type) ? std::optional{values.type} : std::nullopt;
  }

  expr::type type() const {
    return narrow() ? expr::type::float32 : lang::type_stored_as(values.type).value();
  }
};

/// The script and the data that a command line names.
struct eval_input {
  /// Reads them, or throws. Notices go to standard error.
  explicit eval_input(const eval_options& options);

  /// Returns two inputs whose shapes differ, as text, if there are any.
  std::optional<std::string> differing_shapes() const;

  expr::script code;
  expr::options how;
  /// Whether the script runs for each element of its inputs.
  bool is_element_wise = false;
  std::vector<eval_value> inputs;
  std::vector<eval_value> lets;
};

/// Prints a notice about the script or its data.
void notify(const std::string& text);

} // namespace compute::cli
