#include "support/fixture.hpp"

#include "programs/hopper_binary.hpp"

namespace test {

namespace {

std::string revealed(std::string_view ptx) {
  const auto bytes = detail::reveal_hopper(std::vector<unsigned char>{ptx.begin(), ptx.end()});
  return {bytes.begin(), bytes.end()};
}

} // namespace

TEST_CASE("the edit for Hopper changes the target, and brings out what the comments hide") {
  CHECK(revealed(R"(.version 9.0
.target sm_90, texmode_independent
.entry plain()
{
	ret;
}
.entry tiles(
	.param .u32 n
)
.reqntid 384, 1, 1
{
	//sm_90a-entry .maxnreg 168
	{ mov.u32 %r1, 0; }
	//sm_90a wgmma.fence.sync.aligned;
	//sm_90a wgmma.commit_group.sync.aligned;
}
)") == ".version 9.0\n.target sm_90a, texmode_independent\n.entry plain()\n{\n\tret;\n}\n"
       ".entry tiles(\n\t.param .u32 n\n)\n.reqntid 384, 1, 1\n.maxnreg 168\n{\n\t\n"
       "\t{ mov.u32 %r1, 0; }\n\t         wgmma.fence.sync.aligned;\n"
       "\t         wgmma.commit_group.sync.aligned;\n}\n");
}

TEST_CASE("it refuses a binary that is not as it expects") {
  const std::string kernel = "\n.entry k()\n{\n//sm_90a-entry .maxnreg 168\n//sm_90a x;\n}\n";
  for (const auto& [binary, words] : std::vector<std::pair<std::string, const char*>>{
           {"", ".target sm_90"},
           {"\177ELF" + kernel, ".target sm_90"},
           {"\n.target sm_90a" + kernel, ".target sm_90"},
           {"\n.target sm_900" + kernel, ".target sm_90"},
           {"\n.target sm_90\n.entry k()\n{\n}\n", "hidden instructions"},
           {"\n.target sm_90\n.entry k()\n{\n//sm_90a x;\n}\n", "hidden directives"},
           {"\n.target sm_90\n//sm_90a-entry .maxnreg 1" + kernel, "around a directive"},
           {"\n.target sm_90" + kernel + ".func f()\n{\n//sm_90a-entry .maxnreg 1\n}\n",
            "around a directive"}})
    fails(detail::attempt([&, &ptx = binary] { return revealed(ptx); }), errc::build_failed,
          {words});
}

} // namespace test
