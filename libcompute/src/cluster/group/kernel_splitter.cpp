#include "cluster/group/kernel_splitter.hpp"

#include <numeric>

namespace compute::detail {

namespace {

/// A parameter that has elements for each work item.
struct item_array {
  std::size_t parameter;
  /// Its place among the request's inputs, if it is one.
  std::optional<std::size_t> input;
  bool is_result;
  /// Whether its role declares a length.
  bool is_sized;
  element_type type;
};

class item_layout {
public:
  item_layout(std::vector<item_array> arrays, std::optional<std::size_t> range_index)
      : arrays_{std::move(arrays)}, range_index_{range_index} {}

  std::optional<division> divide(const request_values& request) const {
    const auto range = range_of(request);
    if (range.global.size() != 1 || range.local.size() > 1 || !range.offset.empty() ||
        range.local[0] > element_granule)
      return std::nullopt;
    const auto items = range.global[0];
    const auto granule = std::lcm(element_granule, std::max<std::size_t>(range.local[0], 1));
    if (items < 2 * granule)
      return std::nullopt;
    std::size_t longest = 0;
    std::vector<std::size_t> result_bytes;
    for (const auto& array : arrays_) {
      const auto length = length_of(array, request, items);
      if (length == 0 || length % items != 0 || length > SIZE_MAX / array.type.size ||
          length != (array.is_sized ? declared_length(array, request) : items))
        return std::nullopt;
      longest = std::max(longest, length);
      if (array.is_result)
        result_bytes.push_back(length / items * array.type.size);
    }
    if (longest < least_divided_elements)
      return std::nullopt;
    return division{
        items, granule, result_bytes[0], {}, {result_bytes.begin() + 1, result_bytes.end()}};
  }

  request_values part(const request_values& whole, std::size_t first, std::size_t count) const {
    auto result = borrow(whole);
    auto range = range_of(whole);
    const auto items = std::exchange(range.global[0], count);
    if (range_index_)
      result.computed[*range_index_] = range;
    for (const auto& array : arrays_) {
      const auto each = length_of(array, whole, items) / items;
      if (array.input)
        narrow(result.inputs[*array.input], first * each * array.type.size,
               count * each * array.type.size);
      if (array.is_sized)
        result.computed[array.parameter] = count * each;
    }
    return result;
  }

private:
  static std::size_t declared_length(const item_array& array, const request_values& request) {
    return std::get<std::size_t>(request.computed[array.parameter]);
  }

  static std::size_t length_of(const item_array& array, const request_values& request,
                               std::size_t items) {
    return array.input      ? request.inputs[*array.input].bytes() / array.type.size
           : array.is_sized ? declared_length(array, request)
                            : items;
  }

  /// The global size stays empty if only the device knows the size of the first input's elements.
  nd_range range_of(const request_values& request) const {
    auto range = range_index_ ? std::get<nd_range>(request.computed[*range_index_]) : nd_range{};
    const auto first = std::find_if(arrays_.begin(), arrays_.end(),
                                    [](const item_array& x) { return x.input.has_value(); });
    if (range.global.empty() && first != arrays_.end() && first->type.kind != element_kind::raw)
      range.global = {length_of(*first, request, 0)};
    if (range.offset == dims{0})
      range.offset = {};
    return range;
  }

  std::vector<item_array> arrays_;
  std::optional<std::size_t> range_index_;
};

void make_computed(rule& given) {
  if (given.constant)
    given = {.function = [value = *given.constant](const void* const*) { return value; }};
}

} // namespace

std::optional<splitter> by_work_items(kernel_description& kernel) {
  std::vector<item_array> arrays;
  std::size_t inputs = 0;
  for (std::size_t i = 0; i < kernel.roles.size(); ++i) {
    const auto& given = kernel.roles[i];
    if (given.request.resident || given.reply.resident || given.request.image || given.trimmed_by)
      return std::nullopt;
    const bool is_input = given.kind == role_kind::in || given.kind == role_kind::in_out;
    const bool is_result = given.kind == role_kind::out || given.kind == role_kind::in_out;
    const bool is_fresh = given.kind == role_kind::out || given.kind == role_kind::scratch;
    if (is_fresh && !given.size.given() && given.type.kind == element_kind::raw)
      return std::nullopt;
    if (is_input || is_fresh)
      arrays.push_back({i, is_input ? std::optional{inputs} : std::nullopt, is_result,
                        given.size.given(), given.type});
    inputs += is_input || given.kind == role_kind::scalar ? 1U : 0U;
  }
  if (std::none_of(arrays.begin(), arrays.end(), [](const item_array& x) { return x.is_result; }))
    return std::nullopt;
  for (const auto& array : arrays)
    make_computed(kernel.roles[array.parameter].size);
  make_computed(kernel.range);
  const item_layout layout{
      std::move(arrays), kernel.range.given() ? std::optional{kernel.roles.size()} : std::nullopt};
  return splitter{std::bind_front(&item_layout::divide, layout),
                  std::bind_front(&item_layout::part, layout)};
}

} // namespace compute::detail
