#include "signals.hpp"

#include "support/temporary_path.hpp"

#include <csignal>
#include <thread>

namespace compute::cli {

namespace {

std::atomic<std::promise<void>*> stop_listener{nullptr};

/// The threads of the program block the signals, so the handlers of a driver's compiler get none.
[[noreturn]] void await_signals(sigset_t watched, sigset_t ignored) {
  for (;;) {
    int received = 0;
    sigwait(&watched, &received);
    if (auto* const listener = received != SIGHUP ? stop_listener.exchange(nullptr) : nullptr) {
      sigdelset(&ignored, SIGINT);
      sigdelset(&ignored, SIGTERM);
      listener->set_value();
    } else if (sigismember(&ignored, received) == 0) {
      detail::remove_temporaries();
      std::signal(received, SIG_DFL);
      std::raise(received);
      pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    }
  }
}

} // namespace

void watch_signals() {
  sigset_t watched;
  sigset_t ignored;
  sigemptyset(&watched);
  sigemptyset(&ignored);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&watched, number);
    if (struct sigaction now{}; sigaction(number, nullptr, &now) == 0 && now.sa_handler == SIG_IGN)
      sigaddset(&ignored, number);
  }
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread{await_signals, watched, ignored}.detach();
}

std::future<void> expect_stop() {
  static auto& stop = *new std::promise<void>;
  auto stopped = stop.get_future();
  stop_listener = &stop;
  return stopped;
}

} // namespace compute::cli
