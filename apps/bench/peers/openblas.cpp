#include "peer.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

namespace compute::bench {

namespace {

/// OpenBLAS picks its kernels as it is loaded, and falls back to slow ones on a processor that is
/// newer than itself. So it is told which to take.
void* load_openblas() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl"))
    ::setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
  else if (__builtin_cpu_supports("avx2"))
    ::setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 0);
#endif
  return ::dlopen("libopenblas.so.0", RTLD_NOW);
}

template <class T>
rival openblas_product(void* library, const char* function, const problem& x) {
  using signature = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  auto* const gemm = reinterpret_cast<signature*>(::dlsym(library, function));
  auto* const core = reinterpret_cast<char* (*)()>(::dlsym(library, "openblas_get_corename"));
  const auto c = std::make_shared<std::vector<T>>(x.batch * x.m * x.n);
  const auto run = [=] {
    constexpr int row_major = 101;
    constexpr int as_it_is = 111;
    const auto m = static_cast<int>(x.m);
    const auto n = static_cast<int>(x.n);
    const auto k = static_cast<int>(x.k);
    for (std::size_t i = 0; i < x.batch; ++i)
      gemm(row_major, as_it_is, as_it_is, m, n, k, 1, static_cast<const T*>(x.a) + i * x.m * x.k, k,
           static_cast<const T*>(x.b) + i * x.k * x.n, n, 0, c->data() + i * x.m * x.n, n);
  };
  return {std::string{"OpenBLAS "} + core(), run,
          [=](void* to) { std::memcpy(to, c->data(), x.result_bytes()); }};
}

std::optional<rival> prepare_openblas(const problem& x) {
  if (!x.on_cpu || !x.is_product())
    return std::nullopt;
  static void* const library = load_openblas();
  if (library == nullptr)
    return std::nullopt;
  return x.is == problem::kind::dgemm ? openblas_product<double>(library, "cblas_dgemm", x)
                                      : openblas_product<float>(library, "cblas_sgemm", x);
}

const peer openblas_peer{"OpenBLAS", prepare_openblas};

} // namespace

} // namespace compute::bench
