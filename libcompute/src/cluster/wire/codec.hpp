#pragma once

#include "compute/values/errc.hpp"
#include "compute/values/nd_range.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <variant>
#include <vector>

/// Turns plain structs into bytes and back. CAF's serializers damage floats, trust lengths, and
/// differ between its generations.
///
/// A struct takes part through `fields(f, x)`, which calls `f` with its members, and an enum
/// through `last_of`. Where `fields` binds all members by position, a new member stops the
/// compiler, since it would otherwise stay behind in silence.
namespace compute::detail::wire {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "arrays travel as the bytes of a 64-bit little-endian machine");

using bytes = std::vector<std::byte>;

[[noreturn]] inline void malformed(const std::string& what) {
  throw failure{errc::invalid_argument, "the message is malformed: " + what};
}

/// Returns a value to read into. A type without a default constructor specializes this.
template <class T>
T blank() {
  return T{};
}

class writer {
public:
  explicit writer(bytes& out) : out_{out} {}

  template <class... Ts>
  void operator()(const Ts&... values) {
    (put(values), ...);
  }

  void append(const void* data, std::size_t size) {
    const auto* const first = static_cast<const std::byte*>(data);
    out_.insert(out_.end(), first, first + size);
  }

private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>)
      out_.push_back(static_cast<std::byte>(value));
    else if constexpr (std::is_same_v<T, std::uint64_t>)
      append(&value, sizeof value);
    else
      fields(*this, const_cast<T&>(value));
  }

  void put(const std::string& text) {
    put(text.size());
    append(text.data(), text.size());
  }

  void put(const bytes& raw) {
    put(raw.size());
    append(raw.data(), raw.size());
  }

  void put(const dims& values) {
    out_.push_back(static_cast<std::byte>(values.size()));
    append(values.data(), values.size() * sizeof(std::size_t));
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const auto& value : values)
      put(value);
  }

  template <class T, class Less>
  void put(const std::map<std::string, T, Less>& entries) {
    put(entries.size());
    for (const auto& [name, value] : entries)
      (*this)(name, value);
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value)
      put(*value);
  }

  template <class... Ts>
  void put(const std::variant<Ts...>& value) {
    out_.push_back(static_cast<std::byte>(value.index()));
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

  bytes& out_;
};

/// Throws a `failure` for whatever a `writer` would not have written.
class reader {
public:
  /// No list is longer, so that a short message cannot take much memory.
  static constexpr std::size_t max_entries = 1 << 14;

  explicit reader(std::span<const std::byte> in) : in_{in} {}

  template <class... Ts>
  void operator()(Ts&... values) {
    (get(values), ...);
  }

  std::span<const std::byte> take(std::size_t size) {
    if (size > in_.size())
      malformed("it ends too early");
    const auto first = in_.first(size);
    in_ = in_.subspan(size);
    return first;
  }

  /// Returns the next byte, and leaves it to be read.
  std::size_t peek() const { return static_cast<std::size_t>(reader{in_}.take(1)[0]); }

  std::size_t remaining() const noexcept { return in_.size(); }

  void expect_end() const {
    if (!in_.empty())
      malformed("it goes on after its end");
  }

private:
  std::size_t choice(std::size_t last) {
    const auto number = static_cast<std::size_t>(take(1)[0]);
    if (number > last)
      malformed("it has an unknown code");
    return number;
  }

  std::size_t number() {
    std::size_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::size_t entries() {
    const auto count = number();
    if (count > max_entries)
      malformed("a list is too long");
    return count;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>)
      value = choice(1) == 1;
    else if constexpr (std::is_enum_v<T>)
      value = static_cast<T>(choice(static_cast<std::size_t>(last_of(*this, value))));
    else if constexpr (std::is_same_v<T, std::uint64_t>)
      value = number();
    else
      fields(*this, value);
  }

  void get(std::string& text) {
    const auto raw = take(number());
    text.assign(reinterpret_cast<const char*>(raw.data()), raw.size());
  }

  void get(bytes& copy) {
    const auto raw = take(number());
    copy.assign(raw.begin(), raw.end());
  }

  void get(dims& values) {
    const auto count = choice(3);
    values = count == 0 ? dims{} : count == 1 ? dims{0} : count == 2 ? dims{0, 0} : dims{0, 0, 0};
    for (std::size_t i = 0; i < count; ++i)
      values[i] = number();
  }

  template <class T>
  void get(std::vector<T>& values) {
    for (auto count = entries(); count > 0; --count)
      get(values.emplace_back());
  }

  template <class T, class Less>
  void get(std::map<std::string, T, Less>& values) {
    for (auto count = entries(); count > 0; --count) {
      std::string name;
      get(name);
      get(values[name]);
    }
  }

  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (choice(1) == 1)
      get(value.emplace(blank<T>()));
  }

  template <class... Ts>
  void get(std::variant<Ts...>& value) {
    auto left = choice(sizeof...(Ts) - 1);
    ((left-- == 0 ? get(value.template emplace<Ts>(blank<Ts>())) : void()), ...);
  }

  std::span<const std::byte> in_;
};

template <class T>
bytes encode(const T& value) {
  bytes out;
  out.reserve(64);
  writer{out}(value);
  return out;
}

template <class T>
T decode(std::span<const std::byte> in) {
  reader from{in};
  T value{};
  from(value);
  from.expect_end();
  return value;
}

} // namespace compute::detail::wire
