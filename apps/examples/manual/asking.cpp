#include "manual.hpp"

#include <compute/io.hpp>

#include <unistd.h>

namespace manual {

namespace {

using namespace std::chrono_literals;
using floats = std::vector<float>;
using scaler = actor_of<floats(floats, float)>;

/// The least that a coroutine needs. A program has its own such type.
struct task {
  struct promise_type {
    task get_return_object() { return {done.get_future()}; }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() { done.set_value(); }
    void unhandled_exception() { done.set_exception(std::current_exception()); }

    std::promise<void> done;
  };

  std::future<void> done;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine outlives its caller's values
task in_coroutine(scaler scale, floats x) {
  const caf::expected<floats> y = co_await ask(scale, x, 4);
  fmt::print("awaited {}\n", *y);
}

void in_actor(caf::event_based_actor* self, const scaler& scale, const floats& x) {
  ask(scale, x, 5)
      .then(
          self, [](const floats& y) { fmt::print("continued {}\n", y); },
          [](const caf::error& error) { fmt::print("{}\n", compute::to_string(error)); });
}

void with_files(const std::filesystem::path& folder) {
  const tensor<float> w{{1, 2, 3, 4}, {2, 2}};
  const caf::expected<void> written =
      io::archive_writer{}.add("fc1.weight", w).write(folder / "model.safetensors");

  const io::archive model = *io::archive::open(folder / "model.safetensors");
  const tensor<double> wide = *model.read<double>("fc1.weight");
  fmt::print("loaded {} {} {}\n", bool{written}, model.names().front(), wide.data);
}

} // namespace

void asking(const manager& mgr, caf::scoped_actor& self) {
  auto scale = mgr.spawn(code, "scale", in_out<float>{}, scalar<float>{});
  const floats x{1, 2};
  const caf::expected<floats> y = ask(scale, x, 2).get();

  const ask_options soon{.deadline = std::chrono::steady_clock::now() + 60s,
                         .priority = priority::high};
  std::future<caf::expected<floats>> later = ask(scale, soon, x, 3).future();
  fmt::print("asked {} {}\n", *y, *later.get());
  in_coroutine(*scale, x).done.get();
  self->wait_for(self->system().spawn(in_actor, *scale, x));

  const std::array<float, 6> a{1, 2, 3, 4, 5, 6};
  std::array<float, 4> c{};
  const caf::expected<void> done =
      ask_into(std::span{c}, mgr.spawn_matmul<float>(), with_shape(std::span{a}, {2, 3}),
               with_shape(std::span{a}, {3, 2}))
          .get();
  fmt::print("filled {} {}\n", bool{done}, c);

  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("compute-manual-{}", ::getpid());
  std::filesystem::create_directory(folder);
  with_files(folder);
  std::filesystem::remove_all(folder);
}

} // namespace manual
