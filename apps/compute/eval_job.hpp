#pragma once

#include "files/array.hpp"

#include "compute/algorithms/operation.hpp"
#include "language/routine/interpreter.hpp"

namespace compute::cli {

namespace lang = detail::lang;

/// The command line of `compute eval`.
struct eval_options {
  /// The expression, unless there is a `file`, and then the arrays.
  std::vector<std::string> words;
  std::string file;
  std::vector<std::string> lets;
  std::string out;
  std::string reduce;
  std::string real;
  std::optional<std::size_t> step_limit;
  bool fast_math = false;
  bool batching = false;
  bool on_host = false;
  bool emit = false;
};

/// A checked script with its data.
struct eval_job {
  /// Reads and checks all that the command line names, or throws.
  explicit eval_job(const eval_options& options);

  /// Returns the elements of each input.
  std::size_t count() const { return inputs.empty() ? 1 : inputs[0].size(); }

  expr::script code;
  std::optional<reduce_op> reduction;
  std::vector<files::array> inputs;
  /// The value of each binding.
  std::vector<files::array> bound;
  lang::environment environment;
  lang::routine routine{};
};

/// Takes a job's results in order, and keeps them or reduces them.
class eval_results {
public:
  explicit eval_results(const eval_job& job);

  /// Takes more results, or reductions of some.
  void add(std::span<const std::byte> values);

  files::array finish() &&;

private:
  std::optional<reduce_op> reduction_;
  expr::type type_;
  files::array array_;
  bool empty_ = true;
  std::int64_t whole_ = 0;
  long double real_ = 0;
};

/// Runs a job in the interpreter.
void run_on_host(const eval_job& job, eval_results& results);

} // namespace compute::cli
