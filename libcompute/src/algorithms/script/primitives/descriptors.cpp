// The primitives as actors of their own. Each is a script of one line.

#include "algorithms/script/descriptor.hpp"
#include "algorithms/script_options.hpp"
#include "language/parser.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Makes the spec of a script from that of a primitive, whose types it takes in order.
class one_liner {
public:
  one_liner(const algorithm_spec& what, std::size_t types) : what_{what} {
    require_arrays(what, types);
  }

  /// A matrix has `axes` axes if the option `rows` is set. Without it, or with one axis, this is an
  /// array.
  one_liner& input(const char* name, std::size_t axes = 1) {
    roles_.push_back(next_array(role_kind::in, name, axes));
    return *this;
  }

  one_liner& sparse_input(const char* name) {
    roles_.push_back({role_kind::in, form_as(value_layout::sparse, what_.types[used_++]), name, 2});
    return *this;
  }

  one_liner& number(const char* name, const element_type& type = element_type_of<std::int64_t>) {
    roles_.push_back({role_kind::scalar, {value_layout::single, type}, name});
    return *this;
  }

  one_liner& output(const char* name, std::size_t axes = 1) {
    roles_.push_back(next_array(role_kind::out, name, axes));
    return *this;
  }

  algorithm_spec runs(const std::string& text, const expr::options& options = {}) {
    algorithm_spec spec{.name = what_.name, .actor = what_.actor};
    spec.options.emplace("script", lang::parse(text));
    spec.options.emplace("roles", std::move(roles_));
    add_option(spec, options);
    return spec;
  }

private:
  script_role next_array(role_kind kind, const char* name, std::size_t axes) {
    const bool is_matrix = axes > 1 && what_.get<bool>("rows");
    return {kind,
            form_as(is_matrix ? value_layout::matrix : value_layout::array, what_.types[used_++]),
            name, is_matrix ? axes : 1};
  }

  const algorithm_spec& what_;
  std::size_t used_ = 0;
  std::vector<script_role> roles_;
};

algorithm_spec top_k_script(const algorithm_spec& what) {
  return one_liner{what, 3}
      .input("x", 3)
      .number("k")
      .output("values", 3)
      .output("indices", 3)
      .runs(fmt::format("values = top_k(x, k{0}); indices = arg_top_k(x, k{0});",
                        what.get<bool>("smallest") ? ", largest=false" : ""));
}

algorithm_spec by_key_script(const algorithm_spec& what) {
  const auto op = operation_of(what).built_in;
  if (!op || *op > reduce_op::max)
    throw failure{errc::unsupported, "its operator is sum, min or max"};
  return one_liner{what, 3}.input("x", 2).input("keys").number("n").output("y", 2).runs(
      fmt::format("y = segment_{}(x, keys, n);", *op == reduce_op::sum   ? "sum"
                                                 : *op == reduce_op::min ? "min"
                                                                         : "max"));
}

algorithm_spec bincount_script(const algorithm_spec& what) {
  return one_liner{what, 2}.input("keys").number("n").output("y").runs("y = bincount(keys, n);");
}

algorithm_spec histogram_script(const algorithm_spec& what) {
  return one_liner{what, 2}
      .input("x")
      .number("bins")
      .number("low", element_type_of<double>)
      .number("high", element_type_of<double>)
      .output("y")
      .runs("y = histogram(x, bins, low, high);");
}

algorithm_spec random_script(const algorithm_spec& what) {
  one_liner script{what, 1};
  return script.number("n").number("seed").output("y").runs(
      fmt::format("y = {}((n,), seed);", what.name),
      {what.types[0].type.size == sizeof(float) ? expr::type::float32 : expr::type::float64});
}

algorithm_spec sparse_script(const algorithm_spec& what) {
  return one_liner{what, 3}.sparse_input("A").input("x", 2).output("y", 2).runs("y = A @ x;");
}

template <algorithm_spec (*Script)(const algorithm_spec&)>
descriptor through_script(std::string_view name, const std::vector<option_rule>& options = {}) {
  return {
      .name = name,
      .options = options,
      .is_free_of_source = true,
      .signature =
          [](const algorithm_spec& what) { return describe_script().signature(Script(what)); },
      .make_planner =
          [](program_builder& builder, const algorithm_spec& what) {
            return describe_script().make_planner(builder, Script(what));
          },
      .split = [](const algorithm_spec& what) { return describe_script().split(Script(what)); }};
}

option_rule rows_option() {
  return option_rule::choice("rows", true);
}

} // namespace

descriptor describe_top_k() {
  return through_script<top_k_script>("top_k",
                                      {rows_option(), option_rule::choice("smallest", true)});
}

descriptor describe_reduce_by_key() {
  return through_script<by_key_script>("reduce_by_key", with_operation({rows_option()}));
}

descriptor describe_bincount() {
  return through_script<bincount_script>("bincount");
}

descriptor describe_histogram() {
  return through_script<histogram_script>("histogram");
}

descriptor describe_uniform() {
  return through_script<random_script>("uniform");
}

descriptor describe_normal() {
  return through_script<random_script>("normal");
}

descriptor describe_sparse_matmul() {
  return through_script<sparse_script>("sparse_matmul", {rows_option()});
}

} // namespace compute::detail
