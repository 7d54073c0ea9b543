#include "programs/cache_entry.hpp"

#include "values/parameter_types.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdexcept>

namespace compute::detail {

namespace {

constexpr std::string_view first_line = "libcompute program 1\n";
constexpr std::size_t digest_size = 32;

struct writer {
  std::string bytes;

  template <class T>
  void number(T value, T = {}) {
    for (int shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> shift);
  }

  template <class Bytes>
  void raw(const Bytes& values) {
    number(values.size());
    bytes.append(values.begin(), values.end());
  }

  template <class T>
  void count(const std::vector<T>& values) {
    number(values.size());
  }

  void sizes(const dims& values) {
    for (std::size_t i = 0; i < 3; ++i)
      number(values[i]);
  }
};

struct reader {
  std::string_view bytes;

  std::string_view take(std::size_t size) {
    if (size > bytes.size())
      throw std::out_of_range{"truncated"};
    const auto taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  }

  std::uint64_t next(std::uint64_t limit) {
    std::uint64_t value = 0;
    const auto digits = take(8);
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
      value = value << 8 | static_cast<unsigned char>(*digit);
    if (value > limit)
      throw std::out_of_range{"too large"};
    return value;
  }

  template <class T>
  void number(T& value, T limit = static_cast<T>(-1)) {
    value = static_cast<T>(next(static_cast<std::uint64_t>(limit)));
  }

  template <class Bytes>
  void raw(Bytes& values) {
    const auto taken = take(next(bytes.size()));
    values.assign(taken.begin(), taken.end());
  }

  template <class T>
  void count(std::vector<T>& values) {
    values.resize(next(bytes.size() / 64));
  }

  void sizes(dims& values) {
    values = {0, 0, 0};
    for (std::size_t i = 0; i < 3; ++i)
      number(values[i]);
    if (values[0] == 0)
      values = {};
  }
};

/// Writes or reads the fields, in the order of the format.
template <class Coder, class Entry>
void code(Coder& coder, Entry& entry) {
  for (auto* text : {&entry.key, &entry.device, &entry.origin, &entry.log})
    coder.raw(*text);
  coder.count(entry.kernels);
  for (auto& kernel : entry.kernels) {
    coder.raw(kernel.name);
    coder.number(kernel.max_group_size);
    coder.number(kernel.preferred_group_size);
    coder.sizes(kernel.required_local_size);
    coder.number(kernel.local_memory);
    coder.count(kernel.parameters);
    for (auto& parameter : kernel.parameters) {
      coder.raw(parameter.name);
      coder.raw(parameter.type_name);
      coder.number(parameter.kind, parameter_kind::other);
      coder.number(parameter.type.kind, element_kind::structure);
      coder.number(parameter.type.size);
      coder.number(parameter.type.lanes, std::size_t{16});
      coder.number(parameter.readable);
      coder.number(parameter.writable);
    }
  }
  coder.raw(entry.binary);
}

} // namespace

std::string digest(std::string_view bytes) {
  const auto hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string encode(const cache_entry& entry) {
  writer body;
  code(body, entry);
  return std::string{first_line} + digest(body.bytes) + body.bytes;
}

std::optional<cache_entry> decode(std::string_view bytes) {
  try {
    reader body{bytes};
    if (body.take(first_line.size()) != first_line)
      return std::nullopt;
    if (const auto checksum = body.take(digest_size); checksum != digest(body.bytes))
      return std::nullopt;
    cache_entry entry;
    code(body, entry);
    for (const auto& kernel : entry.kernels)
      for (const auto& parameter : kernel.parameters)
        if (!is_parameter_type(parameter.type))
          return std::nullopt;
    return entry;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

} // namespace compute::detail
