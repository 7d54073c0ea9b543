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

caf::error detail::to_error(const failure& cause) {
  return make_error(cause.code(), cause.what());
}

} // namespace compute
