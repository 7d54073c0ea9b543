#pragma once

#include <future>

namespace compute::cli {

/// Has SIGINT, SIGTERM and SIGHUP remove the temporary files before they end the process. One that
/// the process was started to ignore stays ignored. Call it before any thread exists.
void watch_signals();

/// Has the first SIGINT or SIGTERM make the future ready instead.
std::future<void> expect_stop();

} // namespace compute::cli
