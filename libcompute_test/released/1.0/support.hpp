#pragma once

// What the programs share. Like them, it uses only the public API of libcompute and of CAF.

#include <compute/all.hpp>
#include <compute/std_vectors.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include <iostream>

#define EXPECT(...) released::expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace released {

using namespace compute;

using ints = std::vector<int>;
using floats = std::vector<float>;

inline void expect(bool holds, const char* text, int line) {
  if (!holds)
    throw std::runtime_error{"line " + std::to_string(line) + ": " + text};
}

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T must(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class T>
T must(pending<T> result) {
  return must(result.get());
}

template <class T>
bool fails(const caf::expected<T>& result, errc code) {
  return !result && code_of(result.error()) == code;
}

/// An actor system, its manager, and an actor that asks.
struct world {
  explicit world(caf::actor_system_config& config) : system{config} {}

  /// Sends a request, calls `meanwhile`, and waits for the answer.
  template <class... Os, class Handle, class... Is>
  auto ask_and(const std::function<void()>& meanwhile, const Handle& receiver, Is... values) {
    using reply =
        std::conditional_t<sizeof...(Os) == 1, std::tuple_element_t<0, std::tuple<Os..., void>>,
                           std::tuple<Os...>>;
#if CAF_MAJOR_VERSION >= 1
    auto response = self->mail(std::move(values)...).request(receiver, caf::infinite);
#else
    auto response = self->request(receiver, caf::infinite, std::move(values)...);
#endif
    meanwhile();
    std::optional<caf::expected<reply>> result;
    std::move(response).receive([&](Os&... parts) { result.emplace(reply{std::move(parts)...}); },
                                [&](caf::error& error) { result.emplace(std::move(error)); });
    return std::move(*result);
  }

  template <class... Os, class Handle, class... Is>
  auto ask(const caf::expected<Handle>& receiver, Is... values) {
    return must(ask_and<Os...>([] {}, must(receiver), std::move(values)...));
  }

  caf::actor_system system;
  manager mgr{system};
  caf::scoped_actor self{system};
};

/// Runs the parts of a program, and returns its exit status.
inline int run(caf::actor_system_config& config,
               std::initializer_list<std::function<void(world&)>> parts) try {
  world on{config};
  for (const auto& part : parts)
    part(on);
  std::cout << "passed\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

} // namespace released
