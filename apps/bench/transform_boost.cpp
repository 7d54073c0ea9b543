#include "transform_boost.hpp"

#if __has_include(<boost/compute/core.hpp>)
#  define CL_TARGET_OPENCL_VERSION 120
#  include <boost/compute/algorithm/transform.hpp>
#  include <boost/compute/algorithm/transform_reduce.hpp>
#  include <boost/compute/iterator/buffer_iterator.hpp>

namespace compute::bench::boost_compute {

namespace {

namespace bc = boost::compute;

} // namespace

std::function<void()> transform(_cl_command_queue* queue, const std::string& formula, _cl_mem* x,
                                _cl_mem* y, _cl_mem* result, std::size_t count) {
  const auto function = bc::make_function_from_source<float(float, float)>(
      "formula", "float formula(float x, float y) { return " + formula + "; }");
  return [=, on = bc::command_queue{queue}, xs = bc::buffer{x}, ys = bc::buffer{y},
          results = bc::buffer{result}]() mutable {
    bc::transform(bc::make_buffer_iterator<float>(xs), bc::make_buffer_iterator<float>(xs, count),
                  bc::make_buffer_iterator<float>(ys), bc::make_buffer_iterator<float>(results),
                  function, on);
  };
}

std::function<float()> inner_product(_cl_command_queue* queue, _cl_mem* x, _cl_mem* y,
                                     std::size_t count) {
  bc::command_queue on{queue};
  const bc::buffer total{on.get_context(), sizeof(float)};
  // Its own `inner_product` adds floats one after the other, which is far slower.
  return [=, xs = bc::buffer{x}, ys = bc::buffer{y}]() mutable {
    bc::transform_reduce(
        bc::make_buffer_iterator<float>(xs), bc::make_buffer_iterator<float>(xs, count),
        bc::make_buffer_iterator<float>(ys), bc::make_buffer_iterator<float>(total),
        bc::multiplies<float>{}, bc::plus<float>{}, on);
    float sum = 0;
    on.enqueue_read_buffer(total, 0, sizeof sum, &sum);
    return sum;
  };
}

} // namespace compute::bench::boost_compute

#else

namespace compute::bench::boost_compute {

std::function<void()> transform(_cl_command_queue*, const std::string&, _cl_mem*, _cl_mem*,
                                _cl_mem*, std::size_t) {
  return {};
}

std::function<float()> inner_product(_cl_command_queue*, _cl_mem*, _cl_mem*, std::size_t) {
  return {};
}

} // namespace compute::bench::boost_compute

#endif
