#include "peer.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <clblast.h>

#include <memory>

namespace compute::bench {

namespace {

template <class T>
rival clblast_product(const problem& x) {
  using namespace clblast;
  const cl::Context context{x.context, true};
  const cl::CommandQueue queue{context, cl::Device{x.device, true}};
  const auto upload = [&](const void* values, std::size_t bytes) {
    cl::Buffer memory{context, CL_MEM_READ_WRITE, bytes};
    queue.enqueueWriteBuffer(memory, CL_TRUE, 0, bytes, values);
    return memory;
  };
  const auto a = upload(x.a, x.a_bytes());
  const auto b = upload(x.b, x.b_bytes());
  const auto c = upload(std::vector<char>(x.result_bytes()).data(), x.result_bytes());
  constexpr auto layout = Layout::kRowMajor;
  constexpr auto plain = Transpose::kNo;
  // Without memory of the caller's, it would allocate some for each product.
  std::size_t spare_bytes = 0;
  auto* native = queue();
  GemmTempBufferSize<T>(layout, plain, plain, x.m, x.n, x.k, 0, x.k, 0, x.n, 0, x.n, &native,
                        spare_bytes);
  const cl::Buffer spare{context, CL_MEM_READ_WRITE, std::max<std::size_t>(spare_bytes, 1)};
  const auto run = [=]() mutable {
    const auto status =
        x.batch > 1 ? GemmStridedBatched<T>(layout, plain, plain, x.m, x.n, x.k, 1, a(), 0, x.k,
                                            x.m * x.k, b(), 0, x.n, x.k * x.n, 0, c(), 0, x.n,
                                            x.m * x.n, x.batch, &native)
        : x.n == 1
            ? Gemv<T>(layout, plain, x.m, x.k, 1, a(), 0, x.k, b(), 0, 1, 0, c(), 0, 1, &native)
            : Gemm<T>(layout, plain, plain, x.m, x.n, x.k, 1, a(), 0, x.k, b(), 0, x.n, 0, c(), 0,
                      x.n, &native, nullptr, spare());
    if (status != StatusCode::kSuccess)
      throw std::runtime_error{"CLBlast failed with " + std::to_string(static_cast<int>(status))};
    queue.finish();
  };
  const auto result = std::make_shared<std::pair<cl::CommandQueue, cl::Buffer>>(queue, c);
  return {"CLBlast", run, [result, bytes = x.result_bytes()](void* to) {
            result->first.enqueueReadBuffer(result->second, CL_TRUE, 0, bytes, to);
          }};
}

std::optional<rival> prepare_clblast(const problem& x) {
  if (x.is == problem::kind::sgemm)
    return clblast_product<float>(x);
  if (x.is == problem::kind::dgemm)
    return clblast_product<double>(x);
  return std::nullopt;
}

const peer clblast_peer{"CLBlast", prepare_clblast};

} // namespace

} // namespace compute::bench
