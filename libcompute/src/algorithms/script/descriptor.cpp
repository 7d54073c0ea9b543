#include "algorithms/script/descriptor.hpp"

#include "actors/shapes.hpp"
#include "algorithms/script/script_planner.hpp"
#include "algorithms/script_options.hpp"
#include "compute/algorithms/script_description.hpp"
#include "language/parser.hpp"

namespace compute::detail {

namespace {

/// Parts keep the alignment of the whole.
constexpr std::size_t script_row_granule = 16;

script::role_list script_roles_of(const algorithm_spec& what) {
  const auto* const roles = what.find<std::vector<script_role>>("roles");
  require_types(what, roles != nullptr && what.options.contains("script") && what.types.empty());
  return script::role_list{*roles};
}

std::shared_ptr<const lang::graph> graph_of(const algorithm_spec& what,
                                            const script::role_list& roles) {
  auto options = script_options_of(what);
  if (what.options.contains("precision"))
    options.precision = what.get<matmul_precision>("precision");
  return std::make_shared<const lang::graph>(
      lang::lower_arrays(*what.find<expr::script>("script"), roles.environment(options)));
}

std::vector<operand> script_constants(const algorithm_spec& what) {
  std::vector<operand> constants;
  for (const auto& next : script_roles_of(what).bound)
    if (next.kind == role_kind::fixed && next.form.where.resident)
      constants.push_back(next.value);
  return constants;
}

/// Divides the requests of a script whose rows are independent.
struct row_splitter {
  std::optional<division> divide(const request_values& request) const try {
    const auto values = roles.values_in(request);
    const auto bound = roles.sizes_of(values);
    const auto divided = roles.row_bindings(values, bound);
    std::size_t rows = 0;
    std::size_t elements = 0;
    for (std::size_t i = 0; divided && i < bound.size(); ++i) {
      rows = (*divided)[i] ? bound[i].lengths[0] : rows;
      elements += (*divided)[i] ? lang::count_of(bound[i].lengths) : 0;
    }
    if (!divided || elements < least_divided_elements || rows < 2)
      return std::nullopt;
    const auto sizes = lang::measure(*code, bound);
    const auto uses = lang::find_row_uses(*code, sizes, *divided);
    if (!uses || !lang::has_independent_rows(*code, *uses))
      return std::nullopt;
    division result{rows, rows < 16 * script_row_granule ? 1 : script_row_granule};
    for (const auto id : code->outputs) {
      const auto bytes = lang::count_of(sizes.shapes[id]) / rows * (*code)[id].storage().size;
      if (bytes == 0)
        return std::nullopt;
      (result.result_axes.empty() ? result.result_bytes : result.further_bytes.emplace_back()) =
          bytes;
      result.result_axes.push_back(sizes.shapes[id]);
    }
    return result;
  } catch (const failure&) {
    return std::nullopt; // Planning the whole request reports it.
  }

  request_values part(const request_values& whole, std::size_t first, std::size_t count) const {
    auto result = borrow(whole);
    auto bound = roles.sizes_of(roles.values_in(whole));
    for (std::size_t i = 0; i < bound.size(); ++i) {
      const auto& form = roles.bound[i].form;
      if (form.layout == value_layout::single || form.where.resident)
        continue;
      auto& array = result.inputs[roles.places[i].value()];
      const auto row = array.bytes() / std::exchange(bound[i].lengths[0], count);
      narrow(array, first * row, count * row);
      set_axes(array, form.layout, bound[i].lengths);
    }
    return result;
  }

  script::role_list roles;
  std::shared_ptr<const lang::graph> code;
};

std::optional<splitter> split_script(const algorithm_spec& what) try {
  const auto roles = script_roles_of(what);
  const auto rows =
      std::make_shared<const row_splitter>(row_splitter{roles, graph_of(what, roles)});
  return splitter{std::bind_front(&row_splitter::divide, rows),
                  std::bind_front(&row_splitter::part, rows)};
} catch (const failure& error) {
  throw error.within(what.name);
}

} // namespace

task script_task(script_description what, std::shared_ptr<message_adapter> typed) {
  return [what = std::move(what), typed = std::move(typed)](manager_core& core) {
    algorithm_spec spec{.name = "script", .actor = what.actor};
    try {
      const auto* const text = std::get_if<std::string>(&what.code);
      spec.options.emplace("script", text != nullptr ? lang::parse(*text)
                                                     : std::get<expr::script>(what.code));
      for (const auto& next : what.roles)
        if (next.kind == role_kind::fixed && next.form.where.resident)
          owner_of(next.value.resident);
    } catch (const failure& error) {
      throw error.within(spec.name);
    }
    spec.options.emplace("roles", what.roles);
    add_option(spec, what.options);
    if (const auto precision = what.options.precision)
      spec.options.emplace("precision", static_cast<std::uint64_t>(*precision));
    return algorithm_task(std::move(spec), typed)(core);
  };
}

caf::expected<std::string> explain_script(const manager_core& core, const caf::actor_addr& actor,
                                          std::vector<operand> request) {
  return attempt([&] {
    const auto behavior =
        std::dynamic_pointer_cast<const script::script_planner>(core.parts_of(actor).behavior);
    if (!behavior)
      throw failure{errc::unsupported,
                    "explain: the actor is no array_script on a device of this manager"};
    try {
      std::string notices;
      for (const auto& next : behavior->notices())
        notices += "notice: " + next + "\n";
      return notices + behavior->explain({std::move(request), {}, {}});
    } catch (const failure& error) {
      throw error.within(*behavior->label);
    }
  });
}

descriptor describe_script() {
  const auto make = [](program_builder& builder,
                       const algorithm_spec& what) -> std::shared_ptr<planner> {
    auto roles = script_roles_of(what);
    auto code = graph_of(what, roles);
    return std::make_shared<script::script_planner>(builder, std::move(code), std::move(roles),
                                                    what.name);
  };
  // Shapes are checked on the host, indices in the kernels, and all memory is written before it is
  // read.
  return {.name = "script",
          .options = with_script(
              {{"roles", option_rule::holds<std::vector<script_role>>, option_rule::always},
               option_rule::choice("precision", matmul_precision::bf16)}),
          .is_free_of_source = true,
          .signature = [](const algorithm_spec& what) { return script_roles_of(what).forms(); },
          .make_planner = make,
          .split = split_script,
          .fixed = script_constants};
}

} // namespace compute::detail
