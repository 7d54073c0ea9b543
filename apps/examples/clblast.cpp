// Lends buffers to CLBlast, in order with the library's own work on them.

#include "example.hpp"

#include <compute/native.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <fmt/format.h>

namespace {

using example::checked;

void axpy(std::vector<std::string>) { // NOLINT(performance-unnecessary-value-param)
  example::environment on;
  const auto x = checked(on.manager.make_buffer(std::vector<float>{1, 2, 3}));
  const auto y = checked(on.manager.make_buffer<float>(5));
  checked(y.fill(10));

  auto done = compute::native::lend(
      [](cl_command_queue queue, std::span<const compute::native::memory> lent) {
        const auto status = CLBlastSaxpy(lent[0].bytes / sizeof(float), 2, lent[0].handle,
                                         lent[0].offset / sizeof(float), 1, lent[1].handle,
                                         lent[1].offset / sizeof(float), 1, &queue, nullptr);
        if (status != CLBlastSuccess)
          throw std::runtime_error{fmt::format("CLBlast gave {}", static_cast<int>(status))};
      },
      x, checked(y.slice(1, 3)));

  // The read comes after CLBlast's commands, without waiting for `done`.
  fmt::print("{}\n", fmt::join(checked(y.read().get()), " "));
  checked(std::move(done).get());
  CLBlastClearCache();
}

} // namespace

int main(int argc, char** argv) {
  return compute::terminal::exit_status("example-clblast", axpy, argc, argv);
}
