#include "manual.hpp"

struct grid {
  std::vector<int> cells;
};

CAF_BEGIN_TYPE_ID_BLOCK(app, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(app, (grid))
CAF_END_TYPE_ID_BLOCK(app)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grid) // or give it an inspect function

namespace manual {

void register_own_types() {
#if CAF_MAJOR_VERSION >= 1
  caf::init_global_meta_objects<caf::id_block::app>();
#endif
}

namespace {

void report(const caf::error& error) {
  fmt::print("error {}\n", to_string(code_of(error).value()));
}

void worker(caf::event_based_actor* self, const async_manager& mgr) {
  mgr.spawn(code, "scale", in_out<float>{}, scalar<float>{})
      .then(
          self,
          [self](const auto& scale) {
            self->request(scale, caf::infinite, std::vector<float>{1, 2}, 3.0F)
                .then([](const std::vector<float>& x) { fmt::print("scaled {}\n", x); }, report);
          },
          report);
}

caf::behavior sender(caf::event_based_actor* self,
                     const actor_of<std::vector<int>(std::vector<int>, std::vector<int>)>& add) {
  self->send(add, std::vector{1, 2}, std::vector{3});
  const auto on_result = [](const std::vector<int>& sum) { fmt::print("{}\n", sum); };
  const auto on_error = [self](caf::error& error) {
    report(error);
    self->quit();
  };
#if CAF_MAJOR_VERSION >= 1
  return {on_result, on_error};
#else
  self->set_error_handler(on_error);
  return {on_result};
#endif
}

} // namespace

void kernels(const manager& mgr, caf::scoped_actor& self) {
  self->wait_for(self->system().spawn(worker, mgr.async()));

  const auto length_of_first = [](const std::vector<int>& x) { return x.size(); };
  auto add = *mgr.spawn(code, "add", in<int>{}, in<int>{length_of_first}, out<int>{});
  self->wait_for(self->system().spawn(sender, add));

  const auto halved = [](const std::vector<int>& x) { return nd_range{.global = {x.size() / 2}}; };
  auto sum_pairs = *mgr.spawn(code, "sum_pairs", halved, in<int>{}, out<int>{});
  fmt::print("pairs {}\n", *ask(sum_pairs, std::vector{1, 2, 3, 4}).get());

  const map_request from_grid{[](grid g) -> caf::expected<std::vector<int>> {
    if (g.cells.empty())
      return make_error(errc::invalid_argument, "the grid is empty");
    return std::move(g.cells);
  }};
  const map_reply to_grid{[](std::vector<int> cells) { return grid{std::move(cells)}; }};
  actor_of<grid(grid)> negate = *mgr.spawn(code, "negate", in_out<int>{}, from_grid, to_grid);
  fmt::print("grid {}\n", ask(negate, grid{{1, 2}}).get()->cells);
}

} // namespace manual
