#pragma once

#include "driver/handles.hpp"

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace compute::driver {

/// The kernel objects of one program. Any thread may use it.
///
/// PoCL finds the object that it releases by a search from the program's newest one, so releasing
/// many in another order takes quadratic time. Here an object is released only when no newer one is
/// in use. Until then it serves the next who asks for its kernel.
class kernel_stock : public std::enable_shared_from_this<kernel_stock> {
public:
  /// Returns an object that nobody else uses. Its arguments are arbitrary.
  std::shared_ptr<_cl_kernel> take(_cl_program* program, const std::string& name);

private:
  /// The places in `made_` of one kernel's objects that are not in use.
  using spare_set = std::set<std::size_t>;

  struct entry {
    handle<_cl_kernel> object;
    spare_set* spares;
  };

  void give_back(std::size_t place);

  std::mutex mutex_;
  std::map<std::string, spare_set> spares_;
  /// The oldest comes first.
  std::vector<entry> made_;
};

} // namespace compute::driver
