#pragma once

#include "algorithms/script/kernels/kernel_set.hpp"
#include "language/arrays/graph.hpp"
#include "language/routine/opencl_dialect.hpp"

#include <set>

namespace compute::detail::script {

/// Collects the generated code of one program, and the helpers that it calls.
class source_parts {
public:
  /// Each of these returns the name of a helper, or what its parts' names begin with.
  std::string mover(std::string_view verb, const element_type& stored, std::size_t lanes);
  std::string converter(std::string_view direction, const element_type& narrow, std::size_t lanes);
  std::string reducer(lang::reducer folds, expr::type of, std::size_t lanes);
  std::string generator(expr::type of, std::size_t lanes);
  std::string routine(const lang::graph& code, std::size_t index);

  /// Adds a function or kernel in which `@` stands for its name, unless an equal one is there.
  /// Returns the name.
  std::string add(const std::string& text);

  bool empty() const noexcept { return names_.empty(); }

  /// Adds all of it to a program.
  void write_to(program_builder& builder, const lang::graph& code) const;

  lang::opencl_dialect dialect{1};

private:
  std::set<std::pair<std::string, std::size_t>> movers_;
  bool converts_ = false;
  std::set<std::pair<expr::type, std::size_t>> generators_;
  /// The narrower ones come first.
  std::set<std::tuple<std::size_t, lang::reducer, expr::type>> reducers_;
  std::map<std::size_t, std::string> routines_;
  std::map<std::string, std::string> names_;
  std::string text_;
};

/// Returns the value that a reduction starts with, in OpenCL C.
std::string neutral_value(lang::reducer folds, expr::type of);

} // namespace compute::detail::script
