#include "run/run_request.hpp"

namespace compute::cli {

detail::role run_request::add(host& on, const run_argument& given, run_data data) {
  using kind = run_argument::kind;
  using detail::role_kind;
  const bool is_image = !data.image.size.empty();
  detail::role result{.kind = given.is == kind::in      ? role_kind::in
                              : given.is == kind::inout ? role_kind::in_out
                              : given.is == kind::out   ? role_kind::out
                                                        : role_kind::scratch,
                      .type = is_image ? element_type_of<std::byte> : data.type,
                      .request = {.image = is_image},
                      .reply = {.image = is_image}};
  if (given.is == kind::in || given.is == kind::inout) {
    auto& value = values_.emplace_back(shared_input(on, std::exchange(data.bytes, {})));
    value.shape = data.image;
    value.pitch = is_image ? data.image.size[0] * data.image.format.size() : 0;
  } else {
    result.zeroed = true;
    if (is_image)
      result.size = detail::make_rule<image_shape>(data.image);
    else if (given.count || data.group > 1)
      result.size = detail::make_rule<std::size_t>(data.size_in_bytes / data.type.size);
  }
  if (!given.output.empty())
    outputs_.emplace_back(given.output, std::move(data));
  return result;
}

void run_request::save(const std::vector<detail::operand>& answer) const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    auto [path, data] = outputs_[i];
    const auto& values = answer.at(i).host;
    data.bytes.assign(values.data, values.data + values.bytes);
    save_output(path, std::move(data));
  }
}

} // namespace compute::cli
