#include "peer.hpp"

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>

#include <cstring>

namespace compute::bench {

namespace {

std::optional<rival> prepare_boost(const problem& x) {
  namespace bc = boost::compute;
  if (x.is_product())
    return std::nullopt;
  const bc::context context{x.context};
  const auto queue = std::make_shared<bc::command_queue>(context, bc::device{x.device});
  const bc::buffer input{context, x.a_bytes()};
  const bc::buffer output{context, x.result_bytes()};
  queue->enqueue_write_buffer(input, 0, x.a_bytes(), x.a);
  const auto at = [](const bc::buffer& memory, std::size_t index) {
    return bc::make_buffer_iterator<float>(memory, index);
  };
  rival result{"Boost.Compute", nullptr,
               [=](void* to) { queue->enqueue_read_buffer(output, 0, x.result_bytes(), to); }};
  if (x.is == problem::kind::sum) {
    const auto sum = std::make_shared<float>();
    result.run = [=] { bc::reduce(at(input, 0), at(input, x.m), sum.get(), *queue); };
    result.read = [=](void* to) { std::memcpy(to, sum.get(), sizeof(float)); };
  } else if (x.is == problem::kind::scan) {
    result.run = [=] {
      bc::inclusive_scan(at(input, 0), at(input, x.m), at(output, 0), *queue);
      queue->finish();
    };
  } else {
    result.reset = [=] { queue->enqueue_copy_buffer(input, output, 0, 0, x.a_bytes()).wait(); };
    result.run = [=] {
      bc::sort(at(output, 0), at(output, x.m), *queue);
      queue->finish();
    };
  }
  return result;
}

const peer boost_peer{"Boost.Compute", prepare_boost};

} // namespace

} // namespace compute::bench
