#pragma once

#include "data/inputs.hpp"
#include "eval/eval_input.hpp"

#include "language/checker.hpp"

namespace compute::cli {

/// What `--let` or `--load` gives to a name that the script has.
struct let_option {
  /// What its errors start with.
  std::string origin;
  std::string name;
  std::string text;
  const lang::term* use;
  bool is_bare;
  std::optional<array_place> file;

  bool is_sparse() const {
    return file && !file->name && file->format() == files::array_format::npz;
  }

  bool is_array() const;

  bool is_declared() const { return use->declared != expr::type::real || use->is_declared; }

  expr::type type_with(expr::type real) const {
    return use->declared == expr::type::real ? real : use->declared;
  }

  template <class Read>
  auto reading(Read read) const {
    return files::naming_errors(origin, read);
  }
};

/// Returns each `--let`, and then the arrays of each `--load` that the script names and no `--let`.
std::vector<let_option> bindings_of(const eval_options& options, const lang::symbols& names);

/// Returns advice if the text of a script has an array of `--load` without the backquotes it needs.
std::string advice_on_names(const eval_options& options, std::string_view script);

/// Returns the variable that an option names, with or without backquotes.
std::string variable_named(const std::string& word);

} // namespace compute::cli
