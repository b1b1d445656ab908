#include "sim/study/chart.hpp"

#include <fmt/core.h>

#include <array>

#include "lib/base/text.hpp"

namespace artel::sim {
namespace {

struct Band {
  std::string_view label;
  std::string_view colour;
  double Shares::* share;
};

constexpr std::array bands{Band{"useful", "#0072b2", &Shares::useful}, Band{"lost", "#d55e00", &Shares::lost},
                           Band{"transfers", "#e69f00", &Shares::transfers}, Band{"idle", "#d9d9d9", &Shares::idle}};
constexpr double chart_width = 760;
constexpr double legend_height = 40;
constexpr double panel_height = 190;
constexpr double plot_height = 130;
constexpr double total_left = 56;
constexpr double total_width = 44;
constexpr double plot_left = 130;
constexpr double plot_width = 600;

std::string label(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, words);
}

std::string box(double x, double y, double width, double height, std::string_view colour) {
  return fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n", x, y, width,
                     height, colour);
}

std::string column(double x, double width, double bottom, const Shares& shares) {
  std::string svg;
  for (const Band& band : bands) {
    const double height = plot_height * (shares.*band.share);
    bottom -= height;
    if (height > 0) svg += box(x, bottom, width, height, band.colour);
  }
  return svg;
}

std::string panel(const Report& report, double top) {
  const double bottom = top + 24 + plot_height;
  std::string svg = label(total_left, top + 14, "start",
                          fmt::format("<tspan font-weight=\"bold\">{}</tspan>: useful load {:.0f}%, on time {:.0f}%",
                                      report.scheduler, 100 * report.shares.useful, 100 * report.on_time));
  for (const int percent : {0, 50, 100})
    svg += label(total_left - 6, bottom + 4 - (plot_height * percent / 100), "end", fmt::format("{}%", percent));
  svg += column(total_left, total_width, bottom, report.shares);
  svg += label(total_left + (total_width / 2), bottom + 16, "middle", "in all");
  const double part_width = plot_width / static_cast<double>(report.events.size());
  for (double part = 0; const Shares& shares : report.events)
    svg += column(plot_left + (part_width * part++), part_width, bottom, shares);
  for (int quarter = 0; quarter <= 4; ++quarter) {
    svg += label(plot_left + (plot_width * quarter / 4), bottom + 16, "middle",
                 format_duration(report.from + ((report.until - report.from) * quarter / 4)));
  }
  return svg;
}

}  // namespace

std::string chart_svg(std::span<const Report> reports) {
  const double height = legend_height + (panel_height * static_cast<double>(reports.size()));
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" font-family=\"sans-serif\" "
      "font-size=\"12\" "
      "shape-rendering=\"crispEdges\">\n",
      chart_width, height);
  svg += box(0, 0, chart_width, height, "white");
  svg += label(total_left, 22, "start", "Time of the cores that were online:");
  for (double x = 300; const Band& band : bands) {
    svg += box(x, 12, 12, 12, band.colour) + label(x + 17, 22, "start", band.label);
    x += 100;
  }
  for (double index = 0; const Report& report : reports) svg += panel(report, legend_height + (panel_height * index++));
  return svg + "</svg>\n";
}

}  // namespace artel::sim
