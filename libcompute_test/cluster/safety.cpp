#include "mock_line.hpp"
#include "servers.hpp"

#include "cluster/server/server_session.hpp"
#include "cluster/wire/versions.hpp"

namespace test {

namespace {

const char* const registered_text = R"(
kernel void scale(global const int* x, global int* y, int n, int step) {
  if (get_global_id(0) < n)
    y[get_global_id(0)] = 3 * x[get_global_id(0) * step];
}
)";

const char* const registered_manifest = R"({"version": 1, "kernels": {"scale": {
  "range": {"global": [[1, 10000000]]},
  "parameters": [
    {"name": "x", "role": "in", "length": "n == 0 ? 0 : (n - 1) * step + 1"},
    {"name": "y", "role": "out", "length": "n"},
    {"name": "n", "role": "scalar"},
    {"name": "step", "role": "scalar"}],
  "requires": ["step >= 1"]}}})";

struct guarded_server {
  explicit guarded_server(std::vector<std::string> words = {}) {
    file = folder.write("scale.cl", registered_text);
    folder.write("scale.json", registered_manifest);
    words.insert(words.end(), {"--kernels", folder.path.string()});
    process.emplace(words);
    far = user.reach(*process);
  }

  template <class X = std::int32_t, class Y = X, class... Args>
  auto scale(source code, Args... args) {
    return user.mgr.spawn(std::move(code), "scale", in<X>{}, out<Y>{}, scalar<std::int32_t>{},
                          scalar<std::int32_t>{}, far, std::move(args)...);
  }

  temporary_folder folder;
  std::string file;
  std::optional<server_process> process;
  client user;
  compute::node far;
};

/// A client that says whatever a test wants, to a session in this process.
struct raw_client {
  explicit raw_client(detail::catalog& offered)
      : session{std::make_shared<detail::server_session>(offered, queue)} {
    session->on_open(down);
    session->on_frame(detail::frame_kind::handshake, wire::encode_hello());
    down.take();
  }

  raw_client(const raw_client&) = delete;

  ~raw_client() { session->on_closed({errc::unreachable, ""}); }

  /// Returns the error that a request is answered with, or nothing.
  std::string ask(wire::verb what, std::uint64_t subject, std::vector<wire::value> values,
                  wire::bytes body) {
    peer.ends->send({what, ++id, subject, std::move(values), std::move(body)});
    for (peer.arrived.clear(); peer.arrived.empty() || peer.arrived.back().id != id; queue->run()) {
      while (!peer.line.frames.empty())
        session->on_frame(detail::frame_kind::message, peer.line.take());
      while (!down.frames.empty())
        peer.ends->on_frame(down.take());
      std::this_thread::yield();
    }
    const auto error = wire::decode<wire::news>(peer.arrived.back().body).error;
    return error ? error->text : "";
  }

  std::string read(wire::value from) {
    const wire::memory_order order{{.count = from.bytes}};
    return ask(wire::verb::read, 0, {std::move(from)}, wire::encode(order));
  }

  std::shared_ptr<detail::task_queue> queue = std::make_shared<detail::task_queue>();
  mock_line down;
  mock_peer peer{queue};
  std::shared_ptr<detail::server_session> session;
  std::uint64_t id = 0;
};

bool mentions(const std::string& text, std::string_view word) {
  return text.find(word) != std::string::npos;
}

} // namespace

TEST_CASE("by default a server runs built-in actors and registered kernels alone") {
  guarded_server server;
  auto& user = server.user;
  CHECK(!server.far.allows_source);
  CHECK(must(user.mgr.build(source::registered(), {}, server.far)).kernels().at(0).name == "scale");
  for (const auto& code :
       {source::registered(), source{registered_text}, source::file(server.file)})
    CHECK((must(user.ask<ints>(must(server.scale(code)), ints{1, 2, 3}, 2, 2)) == ints{3, 9, 0}));
  fails(server.scale(registered_text + std::string{"//"}), errc::not_permitted, {"--allow-source"});
  fails(server.scale(registered_text, build_options{.macros = {{"n", "9"}}}), errc::not_permitted);
  fails(user.mgr.build(cluster_kernels, {}, server.far), errc::not_permitted);
  fails(user.mgr.spawn(source::registered(), "twice", server.far), errc::unknown_kernel, {"scale"});
  fails(user.mgr.spawn_reduce<float>(operation{"a + b"}, server.far), errc::not_permitted);
  fails(user.mgr.spawn_filter<float>("x > 0", server.far), errc::not_permitted);
  const auto tiny = must(user.mgr.spawn(
      transform{expr::_1 * 4.9406564584124654e-324, in<double>{}, out<double>{}}, server.far));
  CHECK((must(user.ask<std::vector<double>>(tiny, std::vector{3.0})) == std::vector{1.5e-323}));
  fails(
      user.mgr.spawn(transform{expr::_1, in_out<float>{}, expr::options{.step_limit = 1ULL << 40}},
                     server.far),
      errc::not_permitted);
  const auto sort = must(user.mgr.spawn_sort<std::int32_t>(server.far));
  CHECK((must(user.ask<ints>(sort, ints{3, -1, 2})) == ints{-1, 2, 3}));
}

TEST_CASE("no request gets past a manifest") {
  guarded_server server;
  auto& user = server.user;
  const auto scale = must(server.scale(source::registered()));
  const auto refuses = [&](const auto& handle, std::int32_t n, std::int32_t step, const char* why) {
    fails(user.ask<ints>(handle, ints(10), n, step), errc::not_permitted, {"manifest", why});
  };
  refuses(scale, 11, 1, "'x'");
  refuses(scale, 6, 2, "= 11");
  refuses(scale, 65'537, 65'536, "'x'");
  refuses(scale, -1, 1, "'x'");
  refuses(scale, 2, -1, "step >= 1");
  refuses(must(server.scale(source::registered(), nd_range{{5}})), 10, 1, "'y'");
  refuses(must(server.scale(source::registered(), nd_range{{10, 1}})), 1, 1, "dimensions");
  refuses(must(server.scale(source::registered(), nd_range{{10'000'001}})), 1, 1, "global size");
  refuses(must(server.scale(source::registered(), nd_range{.global = {10}, .offset = {1}})), 1, 1,
          "offset");
  const auto untyped =
      must(server.scale<host_array<std::byte>, std::int32_t>(source::registered()));
  fails(user.ask<ints>(untyped, must(user.mgr.make_host_array<std::byte>(10)), 3, 1),
        errc::not_permitted, {"'x', which has 2"});
  fails(user.mgr.spawn(source::registered(), "scale", in<std::int32_t>{}, in_out<std::int32_t>{},
                       fixed{1}, fixed{1}, server.far),
        errc::not_permitted, {"role out"});
}

TEST_CASE("pooled memory does not show its old contents") {
  guarded_server server;
  auto& user = server.user;
  const auto on_host = must(server.scale(source::registered()));
  const auto resident =
      must(server.scale<std::int32_t, int_buffer>(source::registered(), ticket{}));
  for (const std::int32_t size : {1000, 500'000}) {
    const ints secret(static_cast<std::size_t>(size), 7);
    const ints zeros(secret.size());
    must(user.ask<ints>(on_host, secret, size, 1));
    must(must(user.ask<int_buffer>(resident, secret, size, 1, ticket{})).ready());
    CHECK((must(user.ask<ints>(on_host, zeros, 0, 1)) == zeros));
    CHECK((must(must(user.ask<int_buffer>(resident, zeros, 0, 1, ticket{})).read()) == zeros));
    const gate barrier;
    const auto unwritten = must(user.ask<int_buffer>(resident, zeros, 0, 1, ticket{barrier}));
    fails(unwritten.read_unordered(), errc::not_permitted);
    barrier.cancel();
    must(unwritten.write(ints{1}));
    fails(unwritten.read(), errc::cancelled);
  }
}

TEST_CASE("each client has its own limits") {
  guarded_server server{{"--client-memory", "10000000", "--client-requests", "3"}};
  auto& user = server.user;
  const auto scale = must(server.scale(source::registered(), ticket{}));
  const auto kept = must(user.mgr.make_buffer<std::int32_t>(1'500'000, server.far));
  fails(user.mgr.make_buffer<std::int32_t>(1'500'000, server.far), errc::overloaded, {"10000000"});
  fails(user.ask<ints>(scale, ints(2'000'000), 0, 1, ticket{}), errc::overloaded);
  fails(user.ask<ints>(scale, ints(900'000), 0, 1, ticket{}), errc::overloaded);
  must(kept.write(ints(1'500'000)));
  fails(kept.read(0, 1), errc::overloaded, {"earlier change"});
  must(kept.fill(4));
  CHECK((must(kept.read(0, 1)) == ints{4}));

  // Together these are far beyond the limit, so the server must let them in one by one.
  const auto first = must(server.scale(source::registered()));
  for (int i = 0; i < 30; ++i)
    detail::send(user.self, first, ints(200'000, i), 1, 1);
  for (int i = 0; i < 30; ++i)
    user.self->receive([&](ints& y) { CHECK(y.at(0) == 3 * i); },
                       [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });

  const gate barrier;
  std::array held{user.post<ints>(scale, ints{1}, 1, 1, ticket{barrier}),
                  user.post<ints>(scale, ints{1}, 1, 1, ticket{barrier}),
                  user.post<ints>(scale, ints{1}, 1, 1, ticket{barrier})};
  fails(user.ask<ints>(scale, ints{1}, 1, 1, ticket{}), errc::overloaded, {"3 requests"});
  client other;
  must(other.mgr.make_buffer<std::int32_t>(1'500'000, other.reach(*server.process)));
  barrier.open();
  for (auto& next : held)
    CHECK((must(next.get()) == ints{3}));
}

TEST_CASE("a client can name only its own buffers, within their bounds") {
  detail::catalog offered{detail::access::state(mgr()), detail::catalog::scope::registered, {}};
  raw_client owner{offered};
  raw_client stranger{offered};
  CHECK(
      owner.ask(wire::verb::create, 2, {}, wire::encode(wire::create_order{.bytes = 64})).empty());
  CHECK(owner.read({2, 0, 64}).empty());
  CHECK(mentions(stranger.read({2, 0, 64}), "no such buffer"));
  CHECK(mentions(owner.read({2, 0, 65}), "outside"));
  CHECK(mentions(owner.read({2, SIZE_MAX, 2}), "outside"));
  CHECK(mentions(owner.read({2, 0, 64, {{4, 4}}}), "mixed up"));
  CHECK(mentions(owner.ask(wire::verb::call, 2, {}, {}), "no such actor"));
  CHECK(mentions(owner.ask(wire::verb::spawn, 4, {}, wire::bytes(5)), "malformed"));
  const wire::spawn_order odd = wire::algorithm_order{
      0, {"sort", {{{element_kind::structure, 3}}, {{element_kind::structure, 3}}}}};
  CHECK(mentions(owner.ask(wire::verb::spawn, 4, {}, wire::encode_spawn(odd, wire::latest_version)),
                 "no built-in"));
  CHECK_THROWS(owner.session->on_frame(detail::frame_kind::message, wire::bytes(3)));
}

TEST_CASE("a client refuses a kernel whose parameter has an impossible type") {
  const auto arriving = [](const element_type& type) {
    wire::built program;
    program.kernels.emplace_back().parameters.emplace_back().type = type;
    return wire::decode<wire::built>(wire::encode(program)).kernels.at(0).parameters.at(0).type;
  };
  for (const auto& type : {element_type{},
                           element_type_of<std::byte>,
                           element_type_of<float3>,
                           {element_kind::structure, 12}})
    CHECK(arriving(type) == type);
  CHECK_THROWS_AS(arriving({element_kind::floating_point, 4, 0}), detail::failure);
  CHECK_THROWS_AS(arriving({element_kind::signed_integer, 64}), detail::failure);
}

TEST_CASE("a large envelope waits for room, and small ones pass it") {
  const auto queue = std::make_shared<detail::task_queue>();
  mock_peer sender{queue};
  mock_peer receiver{queue};
  const auto step = [&] {
    queue->run();
    if (!sender.line.frames.empty())
      receiver.ends->on_frame(sender.line.take());
    if (!receiver.line.frames.empty())
      sender.ends->on_frame(receiver.line.take());
    sender.ends->pump();
    REQUIRE(sender.line.backlog() < 3 * detail::channel::chunk_size);
  };
  const auto large = iota<std::int32_t>(3'000'001);
  receiver.is_willing = false;
  sender.ends->send({.id = 1, .values = {wire::on_host(detail::to_operand(large))}});
  step();
  step();
  CHECK(sender.line.frames.empty());
  receiver.is_willing = true;
  receiver.ends->review_offers();
  receiver.helper.stop();
  for (int i = 0; i < 5; ++i)
    step();
  sender.ends->send({.id = 2});
  for (int i = 0; i < 4; ++i)
    step();
  REQUIRE(receiver.arrived.size() == 1);
  CHECK(receiver.arrived[0].id == 2);
  while (!sender.line.frames.empty())
    step();
  const auto& contents = receiver.arrived.at(1).values.at(0).host;
  REQUIRE(contents.bytes == large.size() * sizeof(std::int32_t));
  CHECK(std::memcmp(contents.data, large.data(), contents.bytes) == 0);
}

} // namespace test
