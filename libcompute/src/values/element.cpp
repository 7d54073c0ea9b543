#include "compute/values/element.hpp"

#include <array>

namespace compute {

namespace {

struct named_type {
  std::string_view name;
  element_type type;
};

// The first name of a type is the one that is printed.
constexpr std::array<named_type, 16> scalars{{
    {"char", element_type_of<std::int8_t>},
    {"uchar", element_type_of<std::uint8_t>},
    {"short", element_type_of<std::int16_t>},
    {"ushort", element_type_of<std::uint16_t>},
    {"int", element_type_of<std::int32_t>},
    {"uint", element_type_of<std::uint32_t>},
    {"long", element_type_of<std::int64_t>},
    {"ulong", element_type_of<std::uint64_t>},
    {"half", element_type_of<half>},
    {"float", element_type_of<float>},
    {"double", element_type_of<double>},
    {"signed char", element_type_of<std::int8_t>},
    {"unsigned char", element_type_of<std::uint8_t>},
    {"unsigned short", element_type_of<std::uint16_t>},
    {"unsigned int", element_type_of<std::uint32_t>},
    {"unsigned long", element_type_of<std::uint64_t>},
}};

bool is_8_bit_integer(const element_type& type) {
  return type.scalar().size == 1 &&
         (type.kind == element_kind::signed_integer || type.kind == element_kind::unsigned_integer);
}

} // namespace

std::string to_string(const element_type& type) {
  if (type.kind == element_kind::raw)
    return "byte";
  if (type.kind == element_kind::brain_float)
    return "bfloat16";
  if (type.kind == element_kind::structure)
    return "struct of " + std::to_string(type.size) + " bytes";
  for (const auto& [name, scalar] : scalars)
    if (scalar == type.scalar())
      return std::string{name} + (type.lanes > 1 ? std::to_string(type.lanes) : "");
  return "unknown type";
}

std::optional<element_type> detail::parse_element_type(std::string_view name) {
  if (name == "void")
    return element_type_of<std::byte>;
  for (const auto& [prefix, scalar] : scalars) {
    if (name == prefix)
      return scalar;
    if (name.starts_with(prefix))
      for (const std::size_t lanes : {2U, 3U, 4U, 8U, 16U})
        if (name.substr(prefix.size()) == std::to_string(lanes))
          return scalar.vector(lanes);
  }
  return std::nullopt;
}

bool detail::matches(const element_type& host, const element_type& device, bool pointer) {
  if (device.kind == element_kind::unknown)
    return true;
  if (pointer && (host.kind == element_kind::raw || device.kind == element_kind::raw))
    return true;
  // Numbers behind a pointer to a struct may be its members, which no driver reveals.
  if (pointer && device.kind == element_kind::structure && host.kind != element_kind::structure)
    return true;
  if (host.kind == element_kind::structure || device.kind == element_kind::structure)
    return host.size == device.size;
  if (is_8_bit_integer(host) && is_8_bit_integer(device))
    return host.lanes == device.lanes;
  return (host.kind == element_kind::brain_float ? element_type_of<std::uint16_t> : host) == device;
}

} // namespace compute
