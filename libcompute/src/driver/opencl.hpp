#pragma once

#include "driver/handles.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <vector>

/// Helpers for calling OpenCL, for this folder's source files alone.
namespace compute::driver {

[[noreturn]] void fail(const char* call, cl_int status);

/// Throws a `failure` that names the call and the status, unless it succeeded.
inline void check(const char* call, cl_int status) {
  if (status != CL_SUCCESS)
    fail(call, status);
}

/// Calls a function that returns an object and reports its status through the last parameter.
template <class Function, class... Args>
auto create(const char* call, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  auto* object = function(args..., &status);
  check(call, status);
  return object;
}

/// Tells whether this thread has a `command_log`.
bool is_logging() noexcept;

/// Gives a command's event to `done` and to this thread's log, as far as they exist.
void hand_out(cl_event command, event* done);

/// Calls one of the `clEnqueue...` functions, which all end with a wait list and an event.
template <class Function, class... Args>
void enqueue(event* done, const char* call, Function function, Args... args) {
  cl_event result = nullptr;
  check(call, function(args..., 0, nullptr, done != nullptr || is_logging() ? &result : nullptr));
  if (result != nullptr)
    hand_out(result, done);
}

/// Calls one of the `clGet...Info` functions. `args` end with the name of the property.
template <class T, class Function, class... Args>
T query(const char* call, Function function, Args... args) {
  T value{};
  check(call, function(args..., sizeof(T), &value, nullptr)); // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class T, class Function, class... Args>
std::vector<T> query_list(const char* call, Function function, Args... args) {
  std::size_t bytes = 0;
  check(call, function(args..., 0, nullptr, &bytes));
  std::vector<T> values(bytes / sizeof(T)); // NOLINT(bugprone-sizeof-expression)
  if (bytes > 0)
    check(call, function(args..., bytes, values.data(), nullptr));
  return values;
}

/// Returns a text property without surrounding white space.
template <class Function, class... Args>
std::string query_text(const char* call, Function function, Args... args) {
  auto characters = query_list<char>(call, function, args...);
  characters.push_back('\0');
  std::string text{characters.data()};
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

} // namespace compute::driver

/// A function's name and the function, as the first two arguments of the helpers above.
#define COMPUTE_CL(function) #function, function
