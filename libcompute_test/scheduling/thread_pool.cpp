// A pool of threads in a system that has no more threads to give.

#include "support/thread_pool.hpp"

#include <doctest/doctest.h>

#include <pthread.h>

#include <atomic>

namespace test {
namespace {

/// While it lives, each new thread needs a larger stack than the address space holds.
class thread_shortage {
public:
  thread_shortage() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60);
    pthread_setattr_default_np(&huge);
    pthread_attr_destroy(&huge);
  }

  thread_shortage(const thread_shortage&) = delete;
  thread_shortage& operator=(const thread_shortage&) = delete;

  ~thread_shortage() {
    pthread_setattr_default_np(&usual_);
    pthread_attr_destroy(&usual_);
  }

private:
  pthread_attr_t usual_{};
};

TEST_CASE("without new threads, only a pool that has none refuses work") {
  std::atomic<int> runs{0};
  const auto count_run = [&] { ++runs; };
  compute::detail::thread_pool empty{2};
  compute::detail::thread_pool started{2};
  started.post(count_run);
  {
    const thread_shortage shortage;
    CHECK(!empty.try_post(count_run));
    for (int i = 0; i < 3; ++i)
      CHECK(started.try_post(count_run));
  }
  CHECK(empty.try_post(count_run));
  empty.stop();
  started.stop();
  CHECK(runs == 5);
}

} // namespace
} // namespace test
