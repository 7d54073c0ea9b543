#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>

struct _cl_context;
struct _cl_device_id;

/// The other libraries that the built-in actors are compared with.
namespace compute::bench {

/// Some work and the device to do it on. Inputs are on the host, and are `float` but for the
/// products of `double`, `half` and `bfloat16`.
struct problem {
  enum class kind { sgemm, sgemm_tf32, hgemm, bgemm, dgemm, sum, scan, sort, histogram, sparse };

  bool is_product() const { return is <= kind::dgemm; }

  std::size_t element_size() const {
    return is == kind::dgemm ? 8 : is == kind::hgemm || is == kind::bgemm ? 2 : 4;
  }

  std::size_t a_bytes() const { return batch * m * k * element_size(); }

  std::size_t b_bytes() const { return batch * k * n * element_size(); }

  std::size_t result_bytes() const {
    return is == kind::sum ? 4 : is == kind::histogram ? 4 * bins : batch * m * n * element_size();
  }

  /// Those of a histogram from -1 to 1, whose counts have 32 bits.
  static constexpr std::size_t bins = 256;

  kind is;
  const void* a;
  const void* b;
  /// An array has `m` elements.
  std::size_t m;
  std::size_t n = 1;
  std::size_t k = 1;
  std::size_t batch = 1;
  _cl_context* context = nullptr;
  _cl_device_id* device = nullptr;
  std::string device_name{};
  bool on_cpu = false;
  /// For a sparse square matrix of `m` rows. Its values are `a`, and the vector is `b`.
  const int* offsets = nullptr;
  const int* columns = nullptr;
};

/// A library that is ready to do a problem, with the inputs on the device.
struct rival {
  std::string name;
  /// Does the work and waits for it. A sum arrives on the host, and all else stays on the device.
  std::function<void()> run;
  /// Copies the last result to the host.
  std::function<void(void*)> read;
  /// If set, it restores the input before each run, and is not timed.
  std::function<void()> reset{};
};

/// A library. Define a constant of this type to add one.
struct peer {
  /// `function` returns nothing for a problem or a device that is not the library's.
  peer(const char* library, std::optional<rival> (*function)(const problem&)) noexcept
      : name{library}, prepare{function}, next{std::exchange(first, this)} {}

  const char* name;
  std::optional<rival> (*prepare)(const problem&);
  const peer* next;

  /// Returns nothing if the library of this name is not built in, or does not take the problem.
  static std::optional<rival> named(const std::string& library, const problem& work) {
    for (const auto* other = first; other != nullptr; other = other->next)
      if (library == other->name)
        return other->prepare(work);
    return std::nullopt;
  }

  static inline const peer* first = nullptr;
};

} // namespace compute::bench
