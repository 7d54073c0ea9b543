#include "terminal/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include <unistd.h>

namespace compute::terminal {

progress::progress(std::string label)
    : label_{std::move(label)}, on_terminal_{::isatty(STDERR_FILENO) != 0} {}

progress::~progress() {
  if (drawn_)
    std::fputs("\r\033[K", stderr);
}

void progress::show(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_)
    return;
  next_draw_ = now + std::chrono::milliseconds{100};
  drawn_ = true;
  constexpr std::size_t width = 40;
  share = share >= 0 ? std::min(share, 1.0) : 0;
  const std::string done(static_cast<std::size_t>(share * width), '#');
  std::fputs(fmt::format("\r{} [{:<{}}] {:3.0f}%", label_, done, width, share * 100).c_str(),
             stderr);
}

} // namespace compute::terminal
