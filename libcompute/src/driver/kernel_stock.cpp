#include "driver/kernel_stock.hpp"

#include "driver/opencl.hpp"

namespace compute::driver {

std::shared_ptr<_cl_kernel> kernel_stock::take(_cl_program* program, const std::string& name) {
  std::unique_lock lock{mutex_};
  auto& spares = spares_[name];
  std::size_t place = 0;
  if (spares.empty()) {
    lock.unlock();
    handle<_cl_kernel> fresh{create(COMPUTE_CL(clCreateKernel), program, name.c_str())};
    lock.lock();
    place = made_.size();
    made_.push_back({std::move(fresh), &spares});
  } else {
    place = spares.extract(spares.begin()).value();
  }
  auto* const object = made_[place].object.get();
  lock.unlock();
  return {object, [self = shared_from_this(), place](_cl_kernel*) { self->give_back(place); }};
}

void kernel_stock::give_back(std::size_t place) {
  std::vector<handle<_cl_kernel>> newest_first;
  {
    const std::lock_guard lock{mutex_};
    made_[place].spares->insert(place);
    for (; !made_.empty() && made_.back().spares->erase(made_.size() - 1) > 0; made_.pop_back())
      newest_first.push_back(std::move(made_.back().object));
  }
  for (auto& object : newest_first)
    object.reset();
}

} // namespace compute::driver
