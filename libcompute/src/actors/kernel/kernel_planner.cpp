#include "actors/kernel/kernel_planner.hpp"

#include "actors/kernel/independence.hpp"
#include "actors/manager/manager_core.hpp"
#include "engine/plan/launch_checks.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

bool is_array_input(const role& given) {
  return given.kind == role_kind::in || given.kind == role_kind::in_out;
}

bool is_input(const role& given) {
  return is_array_input(given) || given.kind == role_kind::scalar;
}

/// Returns a kernel object, and notes what the program's text shows of it.
std::shared_ptr<kernel_object> make_kernel(const std::shared_ptr<const built_program>& program,
                                           const std::string& name, bool independent) {
  auto result = std::make_shared<kernel_object>(program, name);
  result->may_use_atomics = !independent && may_mention(*program, "atom");
  return result;
}

} // namespace

/// Plans one request.
class kernel_planner::request_planning {
public:
  request_planning(const kernel_planner& kernel, request_values& request, job_plan& plan)
      : kernel_{kernel}, roles_{kernel.roles_}, request_{request}, plan_{plan} {}

  std::vector<output> run() {
    if (kernel_.range_.given())
      range_ = evaluate<nd_range>(kernel_.range_, roles_.size());
    if (range_.global.empty())
      range_.global = size_of_first_input();
    const auto fitted = fit_range(*kernel_.kernel_, range_);
    padded_items_ = checked_product(fitted.global);
    items_ = checked_product(range_.global);
    std::vector<argument> arguments;
    arguments.reserve(roles_.size());
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      try {
        arguments.push_back(make_argument(i));
      } catch (const failure& error) {
        throw error.within(fmt::format("argument '{}'", parameter(i).name));
      }
    }
    if (kernel_.independent_ && items_ > 0 && range_.global.size() == 1 &&
        range_.offset.value_or(0, 0) == 0)
      launch_independently(
          {kernel_.kernel_, roles_, items_, fitted.local.value_or(0, 0), arguments});
    else
      plan_.launch(kernel_.kernel_, range_, arguments);
    add_downloads(arguments);
    return std::move(outputs_);
  }

private:
  void launch_independently(const independent_launch& launch) {
    bool divides = launch.divides();
    // An array that is longer than its role says may have spare elements, and not more for each
    // item.
    for (std::size_t i = 0; i < roles_.size() && divides; ++i)
      divides = !is_array_input(roles_[i]) || launch.arguments[i].where.bytes == declared_bytes(i);
    const auto compare = divides && plan_.guardable && plan_.owner->options().check
                             ? launch.add_trial(plan_)
                             : nullptr;
    plan_.launch(kernel_.kernel_, range_, launch.arguments,
                 kernel_.can_be_cut_ ? std::optional{cutting{launch.group_size()}} : std::nullopt);
    if (compare)
      compare();
    const auto is_on_host = [](const role& x) {
      return x.kind == role_kind::fixed || (!x.request.resident && !x.reply.resident);
    };
    if (!plan_.may_merge || !divides || !std::all_of(roles_.begin(), roles_.end(), is_on_host))
      return;
    auto arguments = launch.arguments;
    for (std::size_t i = 0; i < roles_.size(); ++i)
      if (roles_[i].kind == role_kind::count)
        arguments[i].where = {};
    arguments.push_back(plan_.value(launch.group_size()));
    plan_.alike = {.how = kernel_.share(&kernel_),
                   .units = items_,
                   .arguments = std::move(arguments),
                   .total_granule = launch.group_size()};
  }

  const parameter_info& parameter(std::size_t index) const {
    return kernel_.kernel_->info.parameters[index];
  }

  template <class T>
  const T& evaluate(const rule& given, std::size_t index) const {
    return std::get<T>(given.constant ? *given.constant : request_.computed[index]);
  }

  /// Returns the bytes that one work item takes. Untyped data has the parameter's element size.
  std::size_t item_size(std::size_t index) const {
    const auto& type = roles_[index].type;
    return type.kind == element_kind::raw ? std::max(type.size, parameter(index).type.size)
                                          : type.size;
  }

  /// Returns the first input whose role satisfies `wanted`, and the role's index.
  template <class Predicate>
  std::pair<const operand*, std::size_t> first_input(Predicate wanted) const {
    for (std::size_t i = 0, input = 0; i < roles_.size(); ++i) {
      if (is_array_input(roles_[i]) && wanted(roles_[i]))
        return {&request_.inputs[input], i};
      input += is_input(roles_[i]) ? 1U : 0U;
    }
    return {};
  }

  dims size_of_first_input() const {
    const auto [input, index] = first_input([](const role&) { return true; });
    if (input == nullptr)
      return {};
    return roles_[index].request.image ? input->shape.size
                                       : dims{input->bytes() / item_size(index)};
  }

  /// Returns the room for an array: one with an element per work item grows with a rounded range.
  std::size_t capacity(std::size_t index, std::size_t bytes) const {
    const auto size = item_size(index);
    return bytes % size == 0 && bytes / size == items_ ? checked_multiply(padded_items_, size)
                                                       : bytes;
  }

  std::size_t declared_bytes(std::size_t index) const {
    const auto& given = roles_[index];
    return given.size.given()
               ? checked_multiply(evaluate<std::size_t>(given.size, index), given.type.size)
               : checked_multiply(items_, item_size(index));
  }

  void check_image(std::size_t index, const image_shape& shape) const {
    const std::size_t wanted = image_dimensions_of(parameter(index));
    if (shape.size.size() != wanted)
      throw failure{
          errc::invalid_argument,
          fmt::format("it needs a {}D image, and got {} dimensions", wanted, shape.size.size())};
    if (items_ > 0 && checked_product(shape.size) == 0)
      throw failure{errc::invalid_argument, "the image is empty, and the range is not"};
    plan_.owner->open().check_image(shape);
  }

  argument make_argument(std::size_t index) {
    const auto& given = roles_[index];
    switch (given.kind) {
    case role_kind::in:
    case role_kind::in_out:
      return make_input(index, std::move(request_.inputs[next_input_++]));
    case role_kind::scalar:
      return by_value(request_.inputs[next_input_++]);
    case role_kind::fixed:
      if (!given.request.resident)
        return by_value(given.value);
      if (given.request.image)
        check_image(index, given.value.shape);
      return parameter(index).writable ? writes(plan_.use(given.value.resident, usage::write))
                                       : reads(plan_.use(given.value.resident, usage::read));
    case role_kind::count:
      return count_value(plan_, given.type, items_);
    case role_kind::local:
      return local_memory(declared_bytes(index));
    default:
      return make_fresh(index);
    }
  }

  argument by_value(const operand& value) {
    return plan_.bytes_value({value.host.data, value.host.bytes});
  }

  argument make_input(std::size_t index, operand value) {
    const auto& given = roles_[index];
    const auto bytes = value.bytes();
    if (given.request.resident)
      owner_of(value.resident);
    if (given.request.image)
      check_image(index, value.shape);
    else if (given.size.given() && bytes < declared_bytes(index))
      throw failure{errc::invalid_argument,
                    fmt::format("it has {} elements, and needs at least {}",
                                bytes / given.type.size, declared_bytes(index) / given.type.size)};
    const auto room = capacity(index, bytes);
    if (given.kind == role_kind::in) {
      const bool writable = parameter(index).writable;
      const auto memory = place_input(plan_, std::move(value), given.request,
                                      writable ? usage::may_write : usage::read, room);
      return writable ? writes(memory) : reads(memory);
    }
    auto& result = outputs_.emplace_back(output{.value = {.shape = value.shape}});
    if (given.request.resident || !given.reply.resident) {
      if (given.reply.resident)
        result.value.resident = value.resident;
      return writes(place_input(plan_, std::move(value), given.request, usage::write, room));
    }
    const auto kind = given.request.image ? image_block(value.shape) : block_kind{room};
    const auto memory =
        place_output(plan_, given.reply, kind, given.request.image ? kind.bytes : bytes, result);
    plan_.copy(upload_tight(plan_, std::move(value)), memory);
    return writes(memory);
  }

  image_shape output_shape(std::size_t index) const {
    const auto& given = roles_[index];
    if (given.size.given())
      return evaluate<image_shape>(given.size, index);
    const auto* const model = first_input([](const role& x) { return x.request.image; }).first;
    const auto& range = range_.global;
    const auto form = image_form_of(parameter(index));
    const bool is_line = form == image_form::line || form == image_form::line_buffer;
    return {is_line && range.size() == 1 ? dims{range[0], 1} : range,
            given.format.value_or(model != nullptr ? model->shape.format : pixel_format{})};
  }

  /// Places an `out` or a `scratch`.
  argument make_fresh(std::size_t index) {
    const auto& given = roles_[index];
    output result{.element_size = given.type.size};
    block_kind kind;
    std::size_t bytes = 0;
    if (given.reply.image) {
      result.value.shape = output_shape(index);
      check_image(index, result.value.shape);
      kind = image_block(result.value.shape);
      bytes = kind.bytes;
    } else {
      bytes = declared_bytes(index);
      kind = {capacity(index, bytes)};
    }
    const auto memory = place_output(plan_, given.reply, kind, bytes, result);
    // Without a launch, nothing else would write it.
    if (given.zeroed || items_ == 0)
      plan_.zero(memory);
    if (given.kind == role_kind::out)
      outputs_.push_back(std::move(result));
    return writes(memory);
  }

  void add_downloads(std::span<const argument> arguments) {
    auto result = outputs_.begin();
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      const auto& given = roles_[i];
      if (given.kind != role_kind::out && given.kind != role_kind::in_out)
        continue;
      if (!given.reply.resident)
        result->slot =
            fetch(plan_, arguments[i].where, given.reply, given.request.make == given.reply.make);
      if (given.trimmed_by) {
        const auto counter = arguments[*given.trimmed_by].where;
        const auto size = roles_[*given.trimmed_by].type.size;
        const auto count = plan_.scratch({size});
        if (counter.bytes >= size)
          plan_.copy(counter.part(0, size), count);
        else
          plan_.zero(count);
        result->count_slot = fetch(plan_, count, {});
      }
      ++result;
    }
  }

  const kernel_planner& kernel_;
  const std::vector<role>& roles_;
  request_values& request_;
  job_plan& plan_;
  nd_range range_;
  std::size_t items_ = 0;
  std::size_t padded_items_ = 0;
  std::size_t next_input_ = 0;
  std::vector<output> outputs_;
};

kernel_planner::kernel_planner(const std::shared_ptr<const built_program>& program,
                               const kernel_description& kernel, message_adapter& typed)
    : planner{program->owner, fmt::format("kernel '{}'", kernel.name)},
      kernel_{make_kernel(program, kernel.name, kernel.independent)}, roles_{kernel.roles},
      range_{kernel.range}, independent_{kernel.independent}, can_be_cut_{independent_ &&
                                                                          ignores_range(*program)} {
  try {
    check_device_support(kernel, owner->info());
    check_roles(roles_, kernel_->info);
    if (independent_)
      check_independent_roles(roles_, kernel_->info);
    for (std::size_t i = 0; i < roles_.size(); ++i)
      bind(i, typed);
    if (range_.function)
      typed.add_rule(roles_.size(), range_);
    if (!range_.given() && std::none_of(roles_.begin(), roles_.end(), is_array_input))
      throw failure{errc::invalid_range, "it needs a range, as it has no input to take one from"};
  } catch (const failure& error) {
    throw error.within(*label);
  }
}

kernel_planner::kernel_planner(const std::shared_ptr<const built_program>& program,
                               const kernel_planner& other)
    : planner{program->owner, *other.label}, kernel_{make_kernel(program, other.kernel_->info.name,
                                                                 other.independent_)},
      roles_{other.roles_}, range_{other.range_}, independent_{other.independent_},
      can_be_cut_{other.can_be_cut_} {
  for (auto& given : roles_)
    bind_sampler(given, *kernel_);
}

std::shared_ptr<const planner> kernel_planner::renewed(manager_core& core) const {
  try {
    return std::make_shared<kernel_planner>(core.current(kernel_->program), *this);
  } catch (const failure& error) {
    throw error.within(*label);
  }
}

void kernel_planner::bind(std::size_t index, message_adapter& typed) {
  auto& given = roles_[index];
  if (given.size.function)
    typed.add_rule(index, given.size);
  if (given.trimmed_by)
    roles_[*given.trimmed_by].zeroed = true;
  if (given.kind == role_kind::fixed && given.request.resident)
    job_plan{owner}.use(given.value.resident, usage::read); // Refuses null and foreign handles now.
  bind_sampler(given, *kernel_);
}

void kernel_planner::plan_merged(job_plan& plan, std::size_t units,
                                 std::vector<argument> arguments) const {
  const auto local_size = plan.value_of<std::size_t>(arguments.back());
  arguments.pop_back();
  independent_launch{kernel_, roles_, units, local_size, std::move(arguments)}.add_to(plan);
}

bool kernel_planner::trims_outputs() const noexcept {
  return std::any_of(roles_.begin(), roles_.end(), [](const role& x) { return x.trimmed_by; });
}

std::vector<output> kernel_planner::plan(request_values& request, job_plan& plan) const {
  return request_planning{*this, request, plan}.run();
}

} // namespace compute::detail
