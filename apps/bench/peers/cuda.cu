#include "peer.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>

#include <memory>
#include <stdexcept>

namespace compute::bench {

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error{std::string{"CUDA: "} + cudaGetErrorString(status)};
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error{std::string{"cuBLAS: "} + cublasGetStatusString(status)};
}

/// Makes the device of this name the current one, and tells whether there is one.
bool select_device(const std::string& name) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess)
    return false;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, i));
    if (name == properties.name) {
      check(cudaSetDevice(i));
      return true;
    }
  }
  return false;
}

std::shared_ptr<void> allocate(std::size_t bytes, const void* values = nullptr) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  std::shared_ptr<void> memory{address, cudaFree};
  if (values != nullptr)
    check(cudaMemcpy(address, values, bytes, cudaMemcpyHostToDevice));
  return memory;
}

std::function<void(void*)> reader(const std::shared_ptr<void>& memory, std::size_t bytes) {
  return [=](void* to) { check(cudaMemcpy(to, memory.get(), bytes, cudaMemcpyDefault)); };
}

template <class T>
rival cublas_product(const problem& x, const char* name, cudaDataType type,
                     cublasComputeType_t arithmetic) {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  const std::shared_ptr<cublasContext> handle{created, cublasDestroy};
  const auto a = allocate(x.a_bytes(), x.a);
  const auto b = allocate(x.b_bytes(), x.b);
  const auto c = allocate(x.result_bytes());
  // cuBLAS is column-major, so it computes the transpose: B A.
  const auto run = [=] {
    const T one = 1;
    const T zero = 0;
    const auto m = static_cast<int>(x.m);
    const auto n = static_cast<int>(x.n);
    const auto k = static_cast<int>(x.k);
    check(x.batch == 1 ? cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one,
                                      b.get(), type, n, a.get(), type, k, &zero, c.get(), type, n,
                                      arithmetic, CUBLAS_GEMM_DEFAULT)
                       : cublasGemmStridedBatchedEx(
                             handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.get(), type,
                             n, k * n, a.get(), type, k, m * k, &zero, c.get(), type, n, m * n,
                             static_cast<int>(x.batch), arithmetic, CUBLAS_GEMM_DEFAULT));
    check(cudaDeviceSynchronize());
  };
  return {name, run, reader(c, x.result_bytes())};
}

rival cub_algorithm(const problem& x) {
  const auto input = allocate(x.a_bytes(), x.a);
  std::shared_ptr<void> output;
  if (x.is == problem::kind::sum) {
    // The quickest way to the host: the kernel writes to pinned memory.
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, sizeof(float)));
    output = {pinned, cudaFreeHost};
  } else {
    output = allocate(x.result_bytes());
  }
  const auto call = [=](void* spare, std::size_t& bytes) {
    const auto* const from = static_cast<const float*>(input.get());
    auto* const to = static_cast<float*>(output.get());
    const auto count = static_cast<int>(x.m);
    check(x.is == problem::kind::sum ? cub::DeviceReduce::Sum(spare, bytes, from, to, count)
          : x.is == problem::kind::scan
              ? cub::DeviceScan::InclusiveSum(spare, bytes, from, to, count)
              : cub::DeviceRadixSort::SortKeys(spare, bytes, from, to, count));
  };
  std::size_t spare_bytes = 0;
  call(nullptr, spare_bytes);
  const auto run = [=, spare = allocate(spare_bytes)]() mutable {
    call(spare.get(), spare_bytes);
    check(cudaDeviceSynchronize());
  };
  return {"CUB", run, reader(output, x.result_bytes())};
}

std::optional<rival> prepare_cuda(const problem& x) {
  if (x.on_cpu || !select_device(x.device_name))
    return std::nullopt;
  switch (x.is) {
  case problem::kind::sgemm:
    return cublas_product<float>(x, "cuBLAS fp32", CUDA_R_32F, CUBLAS_COMPUTE_32F);
  case problem::kind::sgemm_tf32:
    return cublas_product<float>(x, "cuBLAS tf32", CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  case problem::kind::dgemm:
    return cublas_product<double>(x, "cuBLAS fp64", CUDA_R_64F, CUBLAS_COMPUTE_64F);
  default:
    return cub_algorithm(x);
  }
}

const peer cublas_peer{"cuBLAS", prepare_cuda};
const peer cub_peer{"CUB", prepare_cuda};

} // namespace

} // namespace compute::bench
