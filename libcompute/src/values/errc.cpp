#include "compute/values/errc.hpp"

#include <array>
#include <new>

namespace compute {

std::string to_string(errc code) {
  static constexpr std::array names{
      "no_device",       "not_set_up",         "invalid_source",     "build_failed",
      "unknown_kernel",  "signature_mismatch", "unexpected_message", "invalid_argument",
      "invalid_range",   "out_of_memory",      "unsupported",        "overloaded",
      "function_failed", "cancelled",          "deadline_exceeded",  "shut_down",
      "driver_error",    "invalid_expression", "too_many_steps",     "unreachable",
      "not_permitted",   "out_of_bounds",      "device_lost"};
  static_assert(names.size() == static_cast<std::size_t>(errc::device_lost));
  const auto index = static_cast<std::size_t>(code) - 1;
  return index < names.size() ? names[index] : "unknown";
}

detail::failure detail::current_failure(errc fallback) {
  try {
    throw;
  } catch (const failure& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {errc::out_of_memory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {fallback, std::string{"exception: "} + error.what()};
  } catch (...) {
    return {fallback, "exception of an unknown type"};
  }
}

} // namespace compute
