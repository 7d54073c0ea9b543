#include "driver/launch_turns.hpp"

#include "driver/opencl.hpp"
#include "driver/queue.hpp"

#include <algorithm>
#include <map>

namespace compute::driver {

namespace {

bool takes_same_code(const nd_range& x, const nd_range& y) {
  return x.global == y.global && x.local == y.local && x.offset == y.offset;
}

bool differs_in_local_size(const nd_range& x, const nd_range& y) {
  return !x.local.empty() && x.local.size() == y.local.size() && x.local != y.local;
}

void follow(cl_command_queue queue, cl_event earlier) {
  if (query<cl_context>(COMPUTE_CL(clGetEventInfo), earlier, cl_event_info{CL_EVENT_CONTEXT}) ==
      query<cl_context>(COMPUTE_CL(clGetCommandQueueInfo), queue,
                        cl_command_queue_info{CL_QUEUE_CONTEXT}))
    check("clEnqueueBarrierWithWaitList",
          clEnqueueBarrierWithWaitList(queue, 1, &earlier, nullptr));
  else
    clWaitForEvents(1, &earlier); // A failure is that launch's own.
}

} // namespace

std::shared_ptr<launch_turns> launch_turns::of(const std::string& code) {
  struct registry {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<launch_turns>> all;
    std::size_t sweep_at = 0;
  };
  // Threads may still spawn while the process exits.
  static auto& known = *new registry;
  const std::lock_guard lock{known.mutex};
  if (known.all.size() >= known.sweep_at) {
    std::erase_if(known.all, [](const auto& entry) { return entry.second.expired(); });
    known.sweep_at = 2 * known.all.size() + 64;
  }
  auto& entry = known.all[code];
  auto result = entry.lock();
  if (!result)
    entry = result = std::make_shared<launch_turns>();
  return result;
}

void launch_turns::take(_cl_command_queue* queue, const nd_range& range,
                        const std::function<void()>& start) {
  const std::lock_guard lock{mutex_};
  // Asking for an event's status contends with the driver's threads, so a series does without.
  std::erase_if(queues_, [&](const pending& x) {
    const bool goes_on = x.queue == queue && x.range && takes_same_code(*x.range, range);
    return !goes_on && progress_of(x.last) != progress::under_way;
  });
  for (const auto& other : queues_)
    if (other.queue != queue && !(other.range && (takes_same_code(*other.range, range) ||
                                                  differs_in_local_size(*other.range, range))))
      follow(queue, other.last.get());
  queues_.reserve(queues_.size() + 1);
  std::vector<event> started;
  const command_log log{started};
  start();
  auto own = std::ranges::find(queues_, queue, &pending::queue);
  if (own == queues_.end())
    own = queues_.insert(own, {queue, nullptr, range});
  own->last = std::move(started.back());
  if (own->range && !takes_same_code(*own->range, range))
    own->range.reset();
}

} // namespace compute::driver
