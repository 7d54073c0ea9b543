// The ways to ask, spans, Eigen, complex numbers and files. It writes to the working directory.

#include "support.hpp"

#include <compute/complex.hpp>
#include <compute/eigen.hpp>
#include <compute/io.hpp>

namespace {

struct coroutine {
  struct promise_type {
    static coroutine get_return_object() { return {}; }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

coroutine pass_on(answer<floats> coming, std::promise<caf::expected<floats>> to) {
  to.set_value(co_await coming);
}

constexpr auto kernels = R"(
  kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }
  kernel void swap(global float2* z) { z[get_global_id(0)] = z[get_global_id(0)].yx; }
)";

void asking(caf::actor_system& system, const manager& mgr) {
  const auto twice = mgr.spawn(kernels, "twice", in_out<float>{});
  const floats x{1, 2};
  const ask_options options{.deadline = std::chrono::steady_clock::now() + std::chrono::minutes{10},
                            .priority = priority::high};
  EXPECT(must(ask(twice, options, std::span{x}).future().get()) == floats{2, 4});

  std::promise<caf::expected<floats>> awaited;
  auto read = awaited.get_future();
  pass_on({system, must(mgr.make_buffer(std::span{x})).read()}, std::move(awaited));
  EXPECT(must(read.get()) == x);

  floats y;
  caf::scoped_actor {
    system
    } -> wait_for(system.spawn(
        [&](caf::event_based_actor* self, const floats& given) {
          ask(twice, given)
              .then(
                  self, [&](const floats& result) { y = result; }, [](const caf::error&) {});
        },
        x));
  must(ask_into(std::span{y}, twice, options, std::span{y}).get());
  EXPECT(y == floats{4, 8});

  using pairs = std::vector<std::complex<float>>;
  EXPECT(reply(mgr.spawn(kernels, "swap", in_out<std::complex<float>>{}), pairs{{1, 2}}) ==
         pairs{{2, 1}});

  const auto multiply = mgr.spawn_matmul<float>();
  Eigen::Matrix2f a;
  a << 1, 2, 3, 4;
  Eigen::MatrixXf c;
  must(ask_into(c, multiply, a, with_shape(std::span{x}, {2, 1})).get());
  EXPECT(to_tensor(c) == rows{{5, 11}, {2, 1}});
  const matrix<float> square = reply(multiply, a, a);
  EXPECT(as_eigen(square)(1, 0) == 15);
}

void in_files(const manager& mgr) {
  const rows w{{1, 2, 3, 4}, {2, 2}};
  must(io::write_tensor("w.npy", w));
  EXPECT(must(io::read_tensor<host_array<double>>("w.npy")).data[3] == 4);
  io::archive_writer writer;
  must(writer.add("w", w).write("w.npz", io::compression::deflate));
  must(writer.add("b", tensor<bfloat16>{{bfloat16{5}}, {1}}).write("w.safetensors"));
  EXPECT(must(must(io::archive::open("w.npz")).read<float>("w")) == w);
  EXPECT(must(io::archive::open("w.safetensors")).names() == std::vector<std::string>{"w", "b"});
  auto picture = must(mgr.make_host_image({{1, 1}, {channel_order::gray}}));
  picture.bytes()[0] = std::byte{77};
  must(io::write_image("p.png", picture));
  EXPECT(must(io::read_image("p.png")).bytes()[0] == std::byte{77});
}

} // namespace

int main() try {
  // This needs no setup, even for an error.
  EXPECT(!io::read_tensor<float>("absent.npy"));
  caf::actor_system_config config;
  setup(config);
  caf::actor_system system{config};
  const manager mgr{system};
  asking(system, mgr);
  in_files(mgr);
  std::cout << "passed\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
