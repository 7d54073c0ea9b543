#pragma once

#include "compute/all.hpp"
#include "compute/std_vectors.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <span>

/// What the tests share. `main` runs all tests once for each device, and once more with staging
/// forced if the device works on host memory in place.
namespace test {

using namespace compute;

/// Changes the options of a `test_system`.
using configure = std::function<void(caf::actor_system_config&)>;

/// An actor system and a manager whose default is the device under test.
struct test_system {
  explicit test_system(const configure& change = nullptr);

  caf::actor_system_config config;
  caf::actor_system system;
  manager mgr;
  caf::scoped_actor self;
};

/// Returns the system that most tests use.
test_system& shared();

inline manager& mgr() {
  return shared().mgr;
}

/// Makes a block of type ids known to every system, where CAF needs that.
template <class Block>
bool register_test_types() {
  caf::actor_system_config unused;
  detail::register_types<Block>(unused);
  return true;
}

/// Returns the device under test.
const device& current_device();

/// Reports that `what` is not checked on this device, and why. `./dev test` lists all of these.
void skip(std::string_view what, std::string_view reason);

/// Returns the bytes that the process has allocated and not freed.
std::ptrdiff_t heap_bytes();

/// Returns the value, or ends the test with the error's text.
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
  return must(std::move(result).get());
}

/// Checks an error's code, and that its text has each of `words`.
void check_error(const caf::error& error, errc code, std::initializer_list<std::string_view> words);

template <class T>
void fails(const caf::expected<T>& result, errc code,
           std::initializer_list<std::string_view> words = {}) {
  check_error(result ? caf::error{} : result.error(), code, words);
}

template <class T>
void fails(pending<T> result, errc code, std::initializer_list<std::string_view> words = {}) {
  fails(std::move(result).get(), code, words);
}

/// A request that has been sent. `get` waits for its answer.
template <class Reply, class Response>
struct answer {
  caf::expected<Reply> get() { return receive(static_cast<Reply*>(nullptr)); }

  Response response;

private:
  template <class... Ts>
  caf::expected<Reply> take() {
    std::optional<caf::expected<Reply>> result;
    std::move(response).receive(
        [&](Ts&... values) {
          if constexpr (std::is_void_v<Reply>)
            result.emplace();
          else
            result.emplace(Reply{std::move(values)...});
        },
        [&](caf::error& error) { result.emplace(std::move(error)); });
    return std::move(*result);
  }

  template <class T>
  caf::expected<Reply> receive(T*) {
    return take<T>();
  }

  template <class... Ts>
  caf::expected<Reply> receive(std::tuple<Ts...>*) {
    return take<Ts...>();
  }

  caf::expected<Reply> receive(void*) { return take<>(); }
};

/// Sends a request from `self`. `Reply` is a type, a `std::tuple` or `void`.
template <class Reply, class Handle, class... Ts>
auto post_from(caf::scoped_actor& self, const Handle& receiver, Ts... values) {
  auto response = detail::request(self, receiver, std::move(values)...);
  return answer<Reply, decltype(response)>{std::move(response)};
}

template <class Reply, class Handle, class... Ts>
auto post(const Handle& receiver, Ts... values) {
  return post_from<Reply>(shared().self, receiver, std::move(values)...);
}

/// Sends a request and waits for its answer.
template <class Reply, class Handle, class... Ts>
caf::expected<Reply> ask(const Handle& receiver, Ts... values) {
  return post<Reply>(receiver, std::move(values)...).get();
}

/// Spawns a function of the actor's own pointer. It gets an argument besides, because CAF 0.17
/// binds a null reference when there is none, which UBSan reports.
template <class Function>
caf::actor spawn_function(const Function& function) {
  return shared().system.spawn(
      [function](caf::event_based_actor* self, int) { return function(self); }, 0);
}

/// Returns `first`, `first` + 1, and so on.
template <class T>
std::vector<T> iota(std::size_t count, T first = T{0}) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class T>
bool same_bits(const std::vector<T>& x, const std::vector<T>& y) {
  return std::ranges::equal(std::as_bytes(std::span{x}), std::as_bytes(std::span{y}));
}

/// A folder that is removed with this object.
class temporary_folder {
public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  /// Creates or replaces a file and its folders, and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;

  std::filesystem::path path;
};

} // namespace test
