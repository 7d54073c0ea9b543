// Streams a folder of pictures through one pipeline: blur, then edges and a histogram of the
// blurred picture. Reading, computing and writing overlap.

#include "example.hpp"

#include <compute/io.hpp>

#include <fmt/core.h>

#include <set>

namespace {

namespace fs = std::filesystem;
using namespace compute;
using example::checked;

constexpr auto kernels = R"(
  #define AT (int2)(get_global_id(0), get_global_id(1))
  constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

  float4 pixel(read_only image2d_t in, int x, int y) {
    float4 value = read_imagef(in, edge, AT + (int2)(x, y));
    return get_image_channel_order(in) == CLK_R ? (float4)(value.xxx, 1) : value;
  }

  float brightness(read_only image2d_t in, int x, int y) {
    return dot(pixel(in, x, y).xyz, (float3)(0.299f, 0.587f, 0.114f));
  }

  kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    float4 sum = 0;
    for (int y = -1; y <= 1; ++y)
      for (int x = -1; x <= 1; ++x)
        sum += (2 - x * x) * (2 - y * y) / 16.0f * pixel(in, x, y);
    write_imagef(out, AT, sum);
  }

  kernel void edges(read_only image2d_t in, write_only image2d_t out) {
    float2 slope = 0;
    for (int y = -1; y <= 1; ++y)
      for (int x = -1; x <= 1; ++x)
        slope += (float2)(x * (2 - y * y), y * (2 - x * x)) * brightness(in, x, y);
    write_imagef(out, AT, (float4)(length(slope) / 4));
  }

  kernel void histogram(read_only image2d_t in, global uint* counts) {
    atomic_inc(counts + convert_uchar_sat_rte(255 * brightness(in, 0, 0)));
  }
)";

constexpr pixel_format gray{channel_order::gray};

auto make_pipeline(const manager& mgr) {
  const auto code = checked(mgr.build(kernels));
  const auto blur = checked(mgr.spawn(code, "blur", in<image>{}, out<image>{}));
  const auto edges = checked(mgr.spawn(code, "edges", in<image>{}, out<host_image>{gray}));
  const auto histogram =
      checked(mgr.spawn(code, "histogram", in<image>{}, out<unsigned>{256}.zeroed()));

  pipeline_builder<host_image> builder;
  const auto [picture] = builder.inputs();
  const auto soft = builder.add("blur", blur, picture);
  const auto outline = builder.add("edges", edges, soft);
  const auto counts = builder.add("histogram", histogram, soft);
  return builder.finish(soft.as<host_image>(), outline, counts);
}

host_image draw_bars(const manager& mgr, const std::vector<unsigned>& counts) {
  constexpr std::size_t height = 100;
  const std::size_t most = *std::max_element(counts.begin(), counts.end());
  auto chart = checked(mgr.make_host_image({{counts.size(), height}, gray}));
  for (std::size_t row = 0; row < height; ++row)
    std::ranges::transform(counts, chart.row(height - 1 - row).begin(), [&](unsigned count) {
      return count * height > row * most ? std::byte{0} : std::byte{255};
    });
  return chart;
}

std::set<fs::path> pictures_in(const fs::path& folder) {
  std::set<fs::path> found;
  for (const auto& entry : fs::directory_iterator{folder}) {
    auto extension = entry.path().extension().string();
    for (auto& letter : extension)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.') &&
        (extension == ".png" || extension == ".jpg" || extension == ".jpeg"))
      found.insert(entry.path());
  }
  return found;
}

void process(std::vector<std::string> words) {
  terminal::arguments line{"example-pictures", "Blurs pictures, and finds edges and histograms.",
                           COMPUTE_VERSION};
  std::string from;
  std::string to;
  bool show_graph = false;
  line.option("FROM", from, "A folder of PNG and JPEG files");
  line.option("TO", to, "The folder for three pictures from each");
  line.flag("--graphviz", show_graph, "Print the pipeline");
  line.require("FROM");
  line.require("TO");
  if (!line.parse(std::move(words)))
    return;

  example::environment on;
  const auto steps = make_pipeline(on.manager);
  if (show_graph)
    fmt::print("{}", steps.graphviz());
  const auto paths = pictures_in(from);
  fs::create_directories(to);

  auto read = [&, next = paths.begin()]() mutable -> std::optional<host_image> {
    if (next == paths.end())
      return std::nullopt;
    return checked(io::read_image(*next++));
  };
  auto write = [&, next = paths.begin()](const host_image& soft, const host_image& outline,
                                         const std::vector<unsigned>& counts) mutable {
    const auto name = (to / next++->filename()).string();
    checked(io::write_image(name + ".blur.png", soft));
    checked(io::write_image(name + ".edges.png", outline));
    checked(io::write_image(name + ".histogram.png", draw_bars(on.manager, counts)));
  };
  checked(stream_through(on.system, checked(on.manager.spawn(steps)), read, write).get());
  fmt::print(stderr, "{} pictures\n", paths.size());
}

} // namespace

int main(int argc, char** argv) {
  return terminal::exit_status("example-pictures", process, argc, argv);
}
