#pragma once

#include "compute/actors/caf_compat.hpp"
#include "compute/config.hpp"

#include <optional>

namespace compute {

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, errc& code) {
  return detail::inspect_enum(f, code);
}

/// Returns an error in the library's category, for example to refuse a request in a mapping.
caf::error make_error(errc code, std::string text);

/// Returns the code of an error in the library's category.
std::optional<errc> code_of(const caf::error& error);

/// Returns an error's code and text, as `invalid_range: kernel 'add': ...`. It takes any error.
std::string to_string(const caf::error& error);

namespace detail {

caf::error to_error(const failure& cause);

/// Returns an error as a failure with the same text.
failure failure_of(const caf::error& error);

/// Calls `function`, and returns its result or what it threw.
template <class Function>
caf::expected<std::invoke_result_t<Function>> attempt(Function function) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Function>>) {
      function();
      return {};
    } else {
      return function();
    }
  } catch (...) {
    return to_error(current_failure());
  }
}

} // namespace detail

} // namespace compute

CAF_BEGIN_TYPE_ID_BLOCK(libcompute_errors, COMPUTE_FIRST_TYPE_ID)
CAF_ADD_TYPE_ID(libcompute_errors, (compute::errc))
CAF_END_TYPE_ID_BLOCK(libcompute_errors)
