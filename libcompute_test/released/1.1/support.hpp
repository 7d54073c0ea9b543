#pragma once

// What the programs share. Like them, it uses only the public API of libcompute and of CAF.

#include <compute/all.hpp>
#include <compute/ask.hpp>
#include <compute/float16.hpp>
#include <compute/std_vectors.hpp>

#include <caf/all.hpp>

#include <iostream>

#define EXPECT(...)                                                                                \
  ((__VA_ARGS__) ? void() : throw std::runtime_error{std::to_string(__LINE__) + ": " #__VA_ARGS__})

using namespace compute;

using floats = std::vector<float>;
using longs = std::vector<std::int64_t>;
using rows = tensor<float>;

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T must(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class... Args>
auto reply(Args&&... args) {
  return must(ask(std::forward<Args>(args)...).get());
}
