#pragma once

#include "compute/values/pixel_format.hpp"
#include "compute/values/sampler.hpp"
#include "driver/discovery.hpp"
#include "driver/quirks.hpp"
#include "values/parameter_types.hpp"

#include <vector>

namespace compute::driver {

/// An OpenCL context with one of its devices: the factory for memory. Every member may block.
class context {
public:
  /// Creates a context, or shares `adopted` if it is not null. If `timed`, the commands on
  /// its queues record their times.
  context(const physical_device& device, _cl_context* adopted, bool timed);

  bool timed() const noexcept { return timed_; }

  _cl_context* native() const noexcept { return context_.get(); }

  _cl_device_id* device_id() const noexcept { return device_.id; }

  const device& info() const noexcept { return device_.info; }

  const driver::quirks& quirks() const noexcept { return quirks_; }

  memory make_buffer(std::size_t bytes) const;

  /// Returns a buffer that, once mapped, is host memory which the device reads at full speed.
  memory make_pinned(std::size_t bytes) const;

  /// Returns a buffer that stays in host memory, and that kernels may use while it is mapped.
  /// Returns null if the driver has none.
  memory make_host_located(std::size_t bytes) const;

  /// Returns a buffer that is stored at `data`.
  memory wrap(void* data, std::size_t bytes) const;

  /// `texels` is the buffer under a `line_buffer`.
  memory make_image(const image_shape& shape, detail::image_form form, memory_ref texels) const;

  /// Lists the formats of images with that many dimensions.
  std::vector<pixel_format> image_formats(std::size_t dimensions) const;

  handle<_cl_sampler> make_sampler(const sampler& settings) const;

private:
  physical_device device_;
  driver::quirks quirks_;
  bool timed_;
  handle<_cl_context> context_;
};

/// Takes one more reference to `object`.
memory retain(memory_ref object);

/// A buffer or image that the application created.
struct foreign_memory {
  memory object;
  _cl_context* context = nullptr;
  std::size_t bytes = 0;
  bool is_sub_buffer = false;
  image_shape shape{};
};

/// Takes a reference to `object`, which must be a buffer, or else a 2D or 3D image.
foreign_memory share_memory(memory_ref object, bool is_image);

/// Takes a reference to `object`, which must hold `device`.
handle<_cl_context> share_context(_cl_context* object, _cl_device_id* device);

} // namespace compute::driver
