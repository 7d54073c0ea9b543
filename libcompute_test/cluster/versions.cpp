// What descriptors let through, and what the versions of the wire can say.

#include "servers.hpp"

#include "algorithms/descriptor.hpp"
#include "cluster/wire/versions.hpp"

namespace test {

namespace {

namespace wire = detail::wire;

detail::algorithm_spec sum_with(const std::string& option, detail::option_value value) {
  auto what = detail::describe_algorithm<ints, std::int32_t>("reduce");
  what.options.emplace(option, std::move(value));
  return what;
}

template <class Action>
void throws(Action action, errc code, std::initializer_list<std::string_view> words) {
  fails(detail::attempt([&] { action(); }), code, words);
}

TEST_CASE("only what a descriptor declares free of source passes as such") {
  for (const auto& algorithm : detail::all_descriptors()) {
    const std::string name{algorithm.name};
    CAPTURE(name);
    const auto passes = [&](detail::option_map options) {
      return static_cast<bool>(detail::attempt([&] {
        detail::require_no_source({name, {}, std::move(options)});
      }));
    };
    CHECK(passes({}) == (name != "filter"));
    CHECK(!passes({{"new_option", std::uint64_t{1}}}));
    CHECK(!passes({{"tuning", detail::tuning{{"group", 64}}}}));
    for (const auto& rule : algorithm.options)
      CHECK_MESSAGE(!passes({{std::string{rule.name}, std::string{"a + b"}}}), rule.name);
  }
}

TEST_CASE("a server refuses an algorithm, an option or a value that it lacks, by name") {
  const server_process other{{}};
  client user;
  const auto far = user.reach(other);
  const auto spawn = [&](detail::algorithm_spec what) {
    what.actor.add(far);
    return detail::attempt([&] {
      detail::algorithm_task(what, detail::adapter_for<std::int32_t, ints>())(
          *detail::access::state(user.mgr));
    });
  };
  fails(spawn({"juggle"}), errc::unsupported, {"'juggle'"});
  fails(spawn(sum_with("balls", std::uint64_t{3})), errc::unsupported, {"'balls'"});
  fails(spawn(sum_with("op", std::uint64_t{99})), errc::unsupported, {"'op'"});
  must(spawn(sum_with("op", std::uint64_t{1})));
}

TEST_CASE("asking a 1.0 server for more names the feature") {
  const auto in_version_1 = [](detail::algorithm_spec what) {
    return [what = std::move(what)] { wire::encode_spawn(wire::algorithm_order{0, what}, 1); };
  };
  throws(in_version_1({"juggle"}), errc::unsupported, {"1.0", "'juggle'"});
  throws(in_version_1(sum_with("balls", std::uint64_t{3})), errc::unsupported, {"1.0", "'balls'"});
  throws(in_version_1(sum_with("op", std::uint64_t{5})), errc::unsupported, {"1.0", "'op'"});
  const detail::option_map urgent{{"urgency", std::uint64_t{1}}};
  throws([&] { wire::encode_call({}, 1, urgent); }, errc::unsupported, {"1.0", "'urgency'"});
  throws([&] { wire::decode_call(wire::encode_call({}, 2, urgent), 2); }, errc::unsupported,
         {"'urgency'"});
}

TEST_CASE("a server chooses the highest version that both know") {
  auto hello = wire::encode(wire::greeting{});
  CHECK(wire::choose_version(hello) == 1);
  CHECK(wire::choose_version(wire::encode_hello()) == wire::latest_version);
  wire::writer{hello}(wire::latest_version + 1, std::string{"what a later release adds"});
  CHECK(wire::choose_version(hello) == wire::latest_version);
}

} // namespace

} // namespace test
