#pragma once

#include "support/fixture.hpp"

#include <future>

struct _cl_event;

namespace test {

/// Keeps a device busy for its lifetime, as a long kernel that fills it does.
class busy_device {
public:
  explicit busy_device(const manager& owner, target where = {});
  busy_device(const busy_device&) = delete;
  busy_device& operator=(const busy_device&) = delete;
  ~busy_device();

private:
  _cl_event* end_;
  std::future<void> ended_;
};

} // namespace test
