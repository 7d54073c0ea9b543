#include "support/busy_device.hpp"

#include "actors/manager/manager_core.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace test {

busy_device::busy_device(const manager& owner, target where) {
  const auto device = detail::access::state(owner)->engine_for(where);
  end_ = clCreateUserEvent(device->open().context().native(), nullptr);
  const auto started = std::make_shared<std::promise<void>>();
  const auto ended = std::make_shared<std::promise<void>>();
  auto has_started = started->get_future();
  ended_ = ended->get_future();
  const auto wait = [end = end_, started](cl_command_queue queue,
                                          std::span<const driver::address>) {
    clEnqueueBarrierWithWaitList(queue, 1, &end, nullptr);
    started->set_value();
  };
  const auto work = std::make_shared<detail::job>(device);
  work->label = std::make_shared<const std::string>("busy");
  work->book = std::make_shared<detail::experience_book>();
  work->plan.steps.emplace_back(detail::native_step{wait, {}});
  work->size = {.width = 1, .is_native = true};
  work->on_done = [ended](detail::job&) { ended->set_value(); };
  device->admit(work);
  device->flush();
  has_started.wait();
}

busy_device::~busy_device() {
  clSetUserEventStatus(end_, CL_COMPLETE);
  ended_.wait();
  clReleaseEvent(end_);
}

} // namespace test
