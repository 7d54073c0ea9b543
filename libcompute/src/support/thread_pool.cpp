#include "support/thread_pool.hpp"

#include <algorithm>
#include <memory>
#include <system_error>

namespace compute::detail {

std::thread try_thread(std::function<void()> body) {
  try {
    return std::thread{std::move(body)};
  } catch (const std::system_error&) {
    return {};
  }
}

failure out_of_threads() {
  return {errc::out_of_memory, "the system has no more threads to give"};
}

bool thread_pool::add_thread() {
  if (!threads_.emplace_back(try_thread([this] { serve(); })).joinable()) {
    threads_.pop_back();
    return false;
  }
  return true;
}

bool thread_pool::try_post(std::function<void()>&& work) {
  std::unique_lock lock{mutex_};
  if (stopping_)
    return true;
  const bool grows = idle_ <= tasks_.size() && threads_.size() < max_threads_;
  if (grows && !add_thread() && threads_.empty())
    return false;
  tasks_.push_back(std::move(work));
  lock.unlock();
  wake_.notify_one();
  return true;
}

void thread_pool::post(std::function<void()> work) {
  constexpr std::chrono::milliseconds pause{10};
  // NOLINTNEXTLINE(bugprone-use-after-move): work that is refused stays here
  for (auto tries = longest_wait_for_thread / pause; !try_post(std::move(work)); --tries) {
    if (tries == 0)
      throw out_of_threads();
    std::this_thread::sleep_for(pause);
  }
}

void thread_pool::for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  struct progress {
    std::mutex mutex;
    std::condition_variable done;
    std::size_t started = 0;
    std::size_t ended = 0;
    std::exception_ptr error;
  };
  const auto state = std::make_shared<progress>();
  // A task that starts late finds no index left, and never touches `body`.
  const auto run = [state, count, &body] {
    std::unique_lock lock{state->mutex};
    while (state->started < count) {
      const auto index = state->started++;
      lock.unlock();
      std::exception_ptr error;
      try {
        body(index);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (!state->error)
        state->error = error;
      if (++state->ended == count)
        state->done.notify_all();
    }
  };
  for (std::size_t helper = 1; helper < count; ++helper) {
    {
      const std::lock_guard lock{mutex_};
      if (stopping_ || (threads_.size() < std::min(helper, max_threads_) && !add_thread()))
        break;
      tasks_.emplace_back(run);
    }
    wake_.notify_one();
  }
  run();
  std::unique_lock lock{state->mutex};
  state->done.wait(lock, [&] { return state->ended == count; });
  if (state->error)
    std::rethrow_exception(state->error);
}

void thread_pool::stop() {
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
    threads.swap(threads_);
  }
  wake_.notify_all();
  for (auto& thread : threads)
    thread.join();
}

void thread_pool::serve() {
  std::unique_lock lock{mutex_};
  for (;;) {
    ++idle_;
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty())
      return;
    auto work = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
  }
}

} // namespace compute::detail
