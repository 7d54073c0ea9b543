#include "compute/runtime/program.hpp"

#include "programs/built_program.hpp"

namespace compute {

namespace {

template <class T>
const T& none() noexcept {
  static const T value{};
  return value;
}

} // namespace

const std::vector<kernel_info>& program::kernels() const noexcept {
  return state_ ? state_->kernels : none<std::vector<kernel_info>>();
}

const std::string& program::log() const noexcept {
  return state_ ? state_->log : none<std::string>();
}

const device& program::device() const noexcept {
  return state_ ? state_->info : none<compute::device>();
}

source source::file(std::string path) {
  source result;
  result.state_.parts.push_back({std::move(path), true});
  return result;
}

source source::join(const std::vector<source>& parts) {
  source result;
  for (const auto& next : parts) {
    auto& joined = result.state_;
    joined.parts.insert(joined.parts.end(), next.state_.parts.begin(), next.state_.parts.end());
    // A built program among the parts is refused when the result is used.
    joined.is_built = joined.is_built || next.state_.is_built;
  }
  return result;
}

} // namespace compute
