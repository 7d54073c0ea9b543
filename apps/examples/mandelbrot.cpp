// Renders the Mandelbrot set with a loop that is written in C++ and runs as a kernel actor.
// Usage: example-mandelbrot [PICTURE.png [WIDTH]]

#include "example.hpp"

#include <compute/io.hpp>

#include <iostream>

namespace {

/// Gives the brightness, from 0 to 255, of the point `_1` + i `_2`.
compute::expr::script brightness() {
  using namespace compute::expr;
  const function square_re{"square_re", 2, sqr(_1) - sqr(_2)};
  const function square_im{"square_im", 2, 2 * _1 * _2};
  const variable x{"x"}, y{"y"}, next_x{"next_x"};
  const variable i{"i", type::int32}, turns{"turns", type::int32};
  return {{x = 0, y = 0, i = 0,
           while_(sqr(x) + sqr(y) < 4 && i < turns,
                  {next_x = square_re(x, y) + _1, y = square_im(x, y) + _2, x = next_x, ++i})},
          if_else(i == turns, 0, 255 * log(i) / log(turns))};
}

void render(std::vector<std::string> words) {
  const auto path = words.empty() ? "mandelbrot.png" : words[0];
  const auto width = words.size() < 2 ? 1200 : compute::terminal::parse_count(words[1], "WIDTH");
  if (words.size() > 2 || path.starts_with('-') || width < 2 || width > 16'384)
    throw compute::terminal::usage_error{"it takes a picture's name, and a width from 2 to 16384"};
  const auto height = width * 3 / 4;
  const auto spacing = 3.2 / static_cast<double>(width);
  std::vector<double> re;
  std::vector<double> im;
  for (std::size_t row = 0; row < height; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      re.push_back(-2.2 + spacing * static_cast<double>(column));
      im.push_back(1.2 - spacing * static_cast<double>(row));
    }
  }

  using example::checked;
  example::environment on;
  const auto shade = on.manager.spawn(
      compute::transform{brightness(), compute::in<double>{}, compute::in<double>{},
                         compute::parameter<int>{"turns"}, compute::out<int>{}});
  const auto levels = checked(compute::ask(shade, std::move(re), std::move(im), 500));
  auto image =
      checked(on.manager.make_host_image({{width, height}, {compute::channel_order::gray}}));
  std::ranges::transform(levels, image.bytes().begin(),
                         [](int x) { return static_cast<std::byte>(x); });
  checked(compute::io::write_image(path, image));
  std::cout << "wrote " << path << ", " << width << " x " << height << '\n';
}

} // namespace

int main(int argc, char** argv) {
  return compute::terminal::exit_status("example-mandelbrot", render, argc, argv);
}
