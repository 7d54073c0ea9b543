#include "compute/actors/error.hpp"

namespace compute {

caf::error make_error(errc code, std::string text) {
  return caf::make_error(code, std::move(text));
}

std::optional<errc> code_of(const caf::error& error) {
  return detail::is_ours(error) ? std::optional{static_cast<errc>(error.code())} : std::nullopt;
}

std::string to_string(const caf::error& error) {
  const auto code = code_of(error);
  if (!code)
    return detail::render_foreign(error);
  const auto& context = error.context();
  return to_string(*code) +
         (context.match_elements<std::string>() ? ": " + context.get_as<std::string>(0) : "");
}

detail::failure detail::failure_of(const caf::error& error) {
  const auto code = code_of(error);
  auto text = compute::to_string(error);
  text.erase(0, code ? std::min(text.size(), to_string(*code).size() + 2) : 0);
  return {code.value_or(errc::function_failed), text};
}

caf::error detail::to_error(const failure& cause) {
  return make_error(cause.code(), cause.what());
}

} // namespace compute
