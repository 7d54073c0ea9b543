// The sub-buffers that a block keeps for its launches.

#include "driver/sub_buffers.hpp"

#include "support/fixture.hpp"

#include "compute/native.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <thread>

namespace test {

TEST_CASE("sub-buffers wait for a driver that lets go of them late") {
  using clock = std::chrono::steady_clock;
  const driver::memory parent{
      clCreateBuffer(must(native::context_of(mgr())).handle, 0, 4096, nullptr, nullptr)};
  driver::sub_buffers views;
  auto* const view = views.find(parent.get(), 0, 64);
  REQUIRE(clRetainMemObject(view) == CL_SUCCESS);
  std::atomic<bool> has_let_go{false};
  const std::jthread late{[&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    has_let_go = true;
    clReleaseMemObject(view);
  }};
  const auto end_of_patience = clock::now() + driver::sub_buffers::patience;
  views.make_room({.frees_sub_buffers_late = true});
  CHECK((has_let_go || clock::now() >= end_of_patience));
}

} // namespace test
