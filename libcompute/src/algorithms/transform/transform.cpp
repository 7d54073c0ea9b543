#include "algorithms/transform/transform.hpp"

#include "algorithms/transform/transform_kernel.hpp"
#include "language/routine/arithmetic.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

[[noreturn]] void refuse_roles(const std::string& reason) {
  throw failure{errc::signature_mismatch, reason};
}

expr::type script_type(const element_type& stored) {
  if (const auto known = lang::type_stored_as(stored))
    return *known;
  refuse_roles("its roles hold float, double, int, long, or uchar for bool, and not " +
               to_string(stored));
}

bool takes_results(const role& given) {
  return given.kind == role_kind::out || given.kind == role_kind::in_out;
}

void check_role(const transform_role& given) {
  const auto& plain = given.description;
  const bool is_array = plain.kind == role_kind::in || takes_results(plain);
  if (!is_array && !given.name)
    refuse_roles("it takes no scratch or local memory, and a number as a parameter with a name");
  if (plain.request.image || plain.reply.image)
    refuse_roles("it takes no images");
  if (plain.size.given() || plain.zeroed || plain.trimmed_by)
    refuse_roles("its roles take no length, and are neither zeroed nor trimmed");
}

lang::environment environment_of(const transform_description& what) {
  lang::environment with{.options = what.options};
  const auto op = what.reduction ? what.reduction->built_in : std::nullopt;
  const bool finds_index = op == reduce_op::argmin || op == reduce_op::argmax;
  std::vector<expr::type> types;
  std::size_t results = 0;
  for (const auto& next : what.roles) {
    check_role(next);
    const auto& given = next.description;
    results += takes_results(given) ? 1U : 0U;
    if (given.kind == role_kind::out && finds_index)
      continue;
    types.push_back(script_type(given.type));
    if (takes_results(given))
      with.result = types.back();
    if (next.name)
      with.bindings.push_back(
          {*next.name, given.kind == role_kind::in || given.request.resident, types.back()});
    else if (given.kind != role_kind::out)
      with.inputs.push_back(types.back());
  }
  if (with.inputs.empty() || with.inputs.size() > 3)
    refuse_roles(fmt::format("it takes one to three of in and in_out, not {}", with.inputs.size()));
  if (results != 1)
    refuse_roles(fmt::format("it takes one of out, in_out and reduced, not {}", results));
  if (with.options.real == expr::type::real)
    with.options.real = lang::default_real(types);
  return with;
}

lang::routine lower_transform(const transform_description& what) {
  auto with = environment_of(what);
  // Numbers would silently become 0 and 1.
  const bool gives_bytes = with.result == expr::type::boolean;
  if (gives_bytes)
    with.result.reset();
  auto code = lang::lower(what.code, with);
  if (code.result.empty())
    lang::refuse_missing_result();
  if (gives_bytes && code.result_type() != expr::type::boolean)
    refuse_roles("a uchar result holds a bool, but the script gives " +
                 to_string(code.result_type()));
  return code;
}

class transform_planner final : public planner, public merger {
public:
  transform_planner(program_builder& builder, const transform_description& what, lang::routine code)
      : planner{builder.owner, "transform"}, roles_{what.roles}, code_{std::move(code)} {
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i].name)
        bindings_.push_back(i);
      else if (roles_[i].description.kind != role_kind::out)
        inputs_.push_back(i);
      if (takes_results(roles_[i].description))
        result_ = i;
    }
    if (code_.uses_double)
      builder.require(element_type_of<double>);
    if (what.reduction)
      reduction_.emplace(builder, code_, *what.reduction, role_at(result_).type);
    else
      kernel_.emplace(builder, code_, role_at(result_).kind == role_kind::in_out);
    extras_ = lang::extra_parameters(code_);
    code_.body = {};
    code_.result = {};
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto values = values_by_role(request);
    const auto count = common_length(values);
    const auto& answer = role_at(result_);
    output result;
    region results;
    std::vector<argument> arguments;
    for (const auto index : inputs_) {
      if (index == result_)
        results = place_changed(plan, std::move(values[index]), result);
      arguments.push_back(reads(index == result_ ? results : place(plan, index, values)));
    }
    if (answer.kind == role_kind::out)
      results = place_array(plan, answer.reply, kernel_ ? count : 1, answer.type.size, result);
    const auto units = kernel_ ? count : 1;
    // A merged transform has its own count, and a merged reduction that of each request.
    arguments.insert(arguments.end(), {writes(results), plan.value(kernel_ ? 0 : count)});
    add_extras(plan, values, arguments);
    if (plan.may_merge && count > 0 && merges())
      plan.alike = {.how = share(this),
                    .units = units,
                    .arguments = arguments,
                    .granule = kernel_ ? kernel_->lanes() : 1,
                    .is_exact = !code_.options.fast_math,
                    .takes_scratch = reduction_ || has_status()};
    plan_merged(plan, units, std::move(arguments));
    if (plan.may_merge && kernel_ && plan.steps.size() == 1 && answer.kind == role_kind::out &&
        answer.type.size % 4 == 0)
      plan.written_once = results;
    if (!answer.reply.resident)
      result.slot =
          fetch(plan, results, answer.reply,
                answer.kind == role_kind::in_out && answer.request.make == answer.reply.make);
    return {std::move(result)};
  }

  /// The arguments are the inputs, the results, a reduction's count, and the extras but the status.
  void plan_merged(job_plan& plan, std::size_t units,
                   std::vector<argument> arguments) const override {
    const auto results = arguments.begin() + static_cast<std::ptrdiff_t>(inputs_.size());
    const auto to = results->where;
    const auto count = kernel_ ? units : plan.value_of<std::size_t>(results[1]);
    if (kernel_)
      results[1] = plan.value(count);
    else
      arguments.erase(results);
    region status;
    if (has_status()) {
      status = plan.scratch({sizeof(std::uint32_t)});
      plan.zero(status);
      arguments.push_back(writes(status));
    }
    if (kernel_)
      kernel_->launch(plan, count, std::move(arguments));
    else
      reduction_->add_passes(plan, to, count, std::move(arguments));
    if (has_status())
      plan.check(status, [limit = code_.options.step_limit](std::span<const std::byte> word) {
        if (std::any_of(word.begin(), word.end(), [](std::byte x) { return x != std::byte{}; }))
          lang::throw_too_many_steps(limit);
      });
  }

private:
  const role& role_at(std::size_t index) const { return roles_[index].description; }

  bool has_status() const {
    return !extras_.empty() && extras_.back().is == lang::extra_parameter::kind::status;
  }

  /// Tells whether its elements come from the host and go there, and its tables are resident.
  bool merges() const {
    const auto is_on_host = [this](std::size_t i) { return !role_at(i).request.resident; };
    const auto is_host_table = [&](std::size_t i) {
      return role_at(i).kind == role_kind::in && is_on_host(i);
    };
    return !role_at(result_).reply.resident &&
           std::all_of(inputs_.begin(), inputs_.end(), is_on_host) &&
           std::none_of(bindings_.begin(), bindings_.end(), is_host_table);
  }

  std::vector<operand> values_by_role(request_values& request) const {
    std::vector<operand> values(roles_.size());
    for (std::size_t i = 0, next = 0; i < roles_.size(); ++i) {
      const auto& given = role_at(i);
      if (given.kind == role_kind::out)
        continue;
      if (given.kind == role_kind::fixed)
        values[i] = given.value;
      else
        values[i] = std::move(request.inputs[next++]);
      if (given.request.resident)
        owner_of(values[i].resident);
    }
    return values;
  }

  std::size_t common_length(std::span<const operand> values) const {
    const auto length = [&](std::size_t input) {
      return values[inputs_[input]].bytes() / role_at(inputs_[input]).type.size;
    };
    for (std::size_t i = 1; i < inputs_.size(); ++i)
      if (length(i) != length(0))
        throw failure{errc::invalid_argument, fmt::format("_1 has {} elements, but _{} has {}",
                                                          length(0), i + 1, length(i))};
    return length(0);
  }

  region place(job_plan& plan, std::size_t index, std::span<operand> values) const {
    return place_input(plan, std::move(values[index]), role_at(index).request, usage::read);
  }

  /// Places the input that the results replace.
  region place_changed(job_plan& plan, operand value, output& result) const {
    const auto& given = role_at(result_);
    if (given.request.resident || !given.reply.resident) {
      if (given.reply.resident)
        result.value.resident = value.resident;
      return place_input(plan, std::move(value), given.request, usage::write);
    }
    const auto memory = place_output(plan, given.reply, {value.bytes()}, value.bytes(), result);
    plan.copy(upload_tight(plan, std::move(value)), memory);
    return memory;
  }

  /// Adds the generated function's extras but the status.
  void add_extras(job_plan& plan, std::span<operand> values,
                  std::vector<argument>& arguments) const {
    using kind = lang::extra_parameter::kind;
    for (const auto& extra : extras_) {
      if (extra.is == kind::status)
        continue;
      const auto& variable = code_.variables[extra.variable];
      const auto index = bindings_[*variable.bound_to];
      const auto size = lang::storage_of(variable.held).size;
      if (extra.is == kind::array)
        arguments.push_back(reads(place(plan, index, values)));
      else if (extra.is == kind::length)
        arguments.push_back(plan.value(arguments.back().where.bytes / size));
      else
        arguments.push_back(convert_number(plan, index, values[index], variable));
    }
  }

  argument convert_number(job_plan& plan, std::size_t index, const operand& number,
                          const lang::variable& to) const {
    const auto value = lang::load_as(to.held, script_type(role_at(index).type), number.host.data);
    std::array<std::byte, sizeof(double)> bytes{};
    lang::store(to.held, &value, bytes.data(), 1);
    return plan.bytes_value(std::span{bytes}.first(lang::storage_of(to.held).size));
  }

  std::vector<transform_role> roles_;
  lang::routine code_;
  /// Places in `roles_`.
  std::vector<std::size_t> inputs_;
  std::vector<std::size_t> bindings_;
  std::size_t result_ = 0;
  std::vector<lang::extra_parameter> extras_;
  std::optional<transform_kernel> kernel_;
  std::optional<transform_reduction> reduction_;
};

} // namespace

std::shared_ptr<planner> make_transform_planner(program_builder& builder,
                                                const transform_description& what) {
  return std::make_shared<transform_planner>(builder, what, lower_transform(what));
}

} // namespace compute::detail
