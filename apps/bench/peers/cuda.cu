#include "peer.hpp"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>
#include <cusparse.h>

#include <array>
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

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error{std::string{"cuSPARSE: "} + cusparseGetErrorString(status)};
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
          : x.is == problem::kind::histogram
              ? cub::DeviceHistogram::HistogramEven(spare, bytes, from,
                                                    static_cast<unsigned*>(output.get()),
                                                    int{problem::bins} + 1, -1.0F, 1.0F, count)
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

/// The matrix is preprocessed once, as ours is when it is made.
rival cusparse_product(const problem& x) {
  const auto rows = static_cast<std::int64_t>(x.m);
  const auto entries = static_cast<std::size_t>(x.offsets[x.m]);
  const std::array memory{allocate(4 * (x.m + 1), x.offsets), allocate(4 * entries, x.columns),
                          allocate(4 * entries, x.a), allocate(4 * x.m, x.b), allocate(4 * x.m)};
  cusparseHandle_t created = nullptr;
  check(cusparseCreate(&created));
  const std::shared_ptr<cusparseContext> handle{created, cusparseDestroy};
  cusparseSpMatDescr_t described = nullptr;
  check(cusparseCreateCsr(&described, rows, rows, x.offsets[x.m], memory[0].get(), memory[1].get(),
                          memory[2].get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  const std::shared_ptr<cusparseSpMatDescr> matrix{described, cusparseDestroySpMat};
  const auto vector_in = [rows](const std::shared_ptr<void>& values) {
    cusparseDnVecDescr_t made = nullptr;
    check(cusparseCreateDnVec(&made, rows, values.get(), CUDA_R_32F));
    return std::shared_ptr<cusparseDnVecDescr>{made, cusparseDestroyDnVec};
  };
  const auto call = [=, from = vector_in(memory[3]), to = vector_in(memory[4])](auto function,
                                                                                auto spare) {
    const float one = 1;
    const float zero = 0;
    check(function(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), from.get(),
                   &zero, to.get(), CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, spare));
    check(cudaDeviceSynchronize());
  };
  std::size_t spare_bytes = 0;
  call(cusparseSpMV_bufferSize, &spare_bytes);
  const auto spare = allocate(spare_bytes);
  call(cusparseSpMV_preprocess, spare.get());
  return {"cuSPARSE", [call, spare, memory] { call(cusparseSpMV, spare.get()); },
          reader(memory[4], x.result_bytes())};
}

std::optional<rival> prepare_cuda(const problem& x) {
  if (x.on_cpu || !select_device(x.device_name))
    return std::nullopt;
  switch (x.is) {
  case problem::kind::sgemm:
    return cublas_product<float>(x, "cuBLAS fp32", CUDA_R_32F, CUBLAS_COMPUTE_32F);
  case problem::kind::sgemm_tf32:
    return cublas_product<float>(x, "cuBLAS tf32", CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  case problem::kind::hgemm:
    return cublas_product<float>(x, "cuBLAS fp16", CUDA_R_16F, CUBLAS_COMPUTE_32F);
  case problem::kind::bgemm:
    return cublas_product<float>(x, "cuBLAS bf16", CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  case problem::kind::dgemm:
    return cublas_product<double>(x, "cuBLAS fp64", CUDA_R_64F, CUBLAS_COMPUTE_64F);
  case problem::kind::sparse:
    return cusparse_product(x);
  default:
    return cub_algorithm(x);
  }
}

const peer cublas_peer{"cuBLAS", prepare_cuda};
const peer cub_peer{"CUB", prepare_cuda};
const peer cusparse_peer{"cuSPARSE", prepare_cuda};

} // namespace

} // namespace compute::bench
