#include "actors/submit.hpp"

#include "engine/engine.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

job_ptr make_direct_job(std::shared_ptr<engine> device, const char* label) {
  auto result = std::make_shared<job>(std::move(device));
  result->label = std::make_shared<const std::string>(label);
  return result;
}

job_ptr make_direct_job(const device_memory& memory, const char* label) {
  auto device = home_of(memory).device;
  if (!device)
    throw failure{errc::unsupported, std::string{label} + ": the memory is on another node"};
  return make_direct_job(std::move(device), label);
}

void submit(const job_ptr& next, std::shared_ptr<completion> done,
            std::function<std::any(job&)> result) {
  auto& device = *next->plan.owner;
  const bool only_waits = next->plan.steps.empty() && next->plan.transient_bytes() == 0;
  const auto bytes = next->plan.transient_bytes();
  next->on_done = [bytes, done = std::move(done), result = std::move(result)](job& ended) {
    ended.plan.owner->direct_load().remove(bytes);
    if (done && ended.error)
      done->set(to_error(*ended.error));
    else if (done)
      done->set(result ? result(ended) : std::any{});
  };
  device.direct_load().add(bytes);
  try {
    device.admit(next);
  } catch (...) {
    device.direct_load().remove(bytes);
    throw;
  }
  // On an idle device, such a job ends at once and needs no other thread.
  if (only_waits)
    device.flush_and_poll();
  else
    device.flush();
}

} // namespace compute::detail
