#include "benchmarks/search/Plot.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace tiletune {
namespace {

constexpr std::size_t firstTrial = 10;
constexpr double lowestScore = 0.65;
/// Okabe and Ito's, which stay apart for the colour-blind.
constexpr auto colours =
    std::to_array<const char *>({"#0072b2", "#009e73", "#e69f00", "#777777", "#d55e00"});

double xOf(std::size_t trials) {
  return 70 + (620 * std::log(static_cast<double>(trials) / firstTrial) / std::log(20));
}

double yOf(double score) { return 20 + (320 * (1 - score) / (1 - lowestScore)); }

std::string label(double x, double y, const char *anchor, const std::string &text) {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     text);
}

std::string axes() {
  std::string svg;
  for (int percent = 65; percent <= 100; percent += 5) {
    const double y = yOf(percent / 100.0);
    svg += fmt::format("<path d='M70 {:.0f}H690' stroke='#ddd'/>\n", y);
    svg += label(62, y + 5, "end", fmt::format("{:.2f}", percent / 100.0));
  }
  for (const std::size_t trials : {10, 25, 50, 100, 200}) {
    svg += fmt::format("<path d='M{:.0f} 20V340' stroke='#ddd'/>\n", xOf(trials));
    svg += label(xOf(trials), 360, "middle", std::to_string(trials));
  }
  return svg + label(380, 385, "middle", "Trials") + "<g transform='rotate(-90)'>" +
         label(-180, 20, "middle", "Fraction of the optimum") + "</g>\n";
}

} // namespace

std::string plotConvergence(const std::vector<Curve> &curves) {
  std::string svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 400' width='720' "
                    "font-family='sans-serif' font-size='14'>\n"
                    "<rect width='720' height='400' fill='white'/>\n" +
                    axes();
  for (std::size_t i = 0; i < curves.size(); ++i) {
    std::string path;
    for (const auto &[trials, score] : curves[i].scores)
      if (trials >= firstTrial && score >= lowestScore)
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', xOf(trials), yOf(score));
    const double y = 235 + (22.0 * static_cast<double>(i));
    svg += fmt::format("<path d='{}M420 {}h26' fill='none' stroke='{}' stroke-width='2.5'/>\n",
                       path, y, colours.at(i % colours.size()));
    svg += label(454, y + 5, "start", curves[i].label);
  }
  return svg + "</svg>\n";
}

} // namespace tiletune
