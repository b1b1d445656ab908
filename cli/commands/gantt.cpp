#include "cli/commands/gantt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

class GanttChart {
 public:
  explicit GanttChart(const Timetable& timetable) : timetable_(timetable) {
    // A far deadline would squeeze the bars into a corner.
    if (timetable.deadline && *timetable.deadline <= 2 * timetable.makespan) deadline_ = timetable.deadline;
    span_ = std::max({timetable.makespan, deadline_.value_or(0), 1e-3});
    for (const std::string& node : timetable.nodes) left_ = std::max(left_, width_of(node) + (2 * margin));
  }

  std::string draw() {
    std::vector<std::vector<const Timetable::Run*>> runs(timetable_.nodes.size());
    for (const Timetable::Run& run : timetable_.runs) runs[run.node].push_back(&run);
    std::string bands;
    for (std::size_t node = 0; node < runs.size(); ++node) {
      if (!runs[node].empty()) bands += band(timetable_.nodes[node], runs[node]);
    }
    const std::string title =
        as_xml(fmt::format("{}: {:.6g} s by {}", timetable_.name, timetable_.makespan, timetable_.method));
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0:g} {1:.0f}" width="{0:g}" height="{1:.0f}" font-family="monospace" font-size="11">
<title>{2}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="{3:g}" y="24" font-size="14">{2}</text>
{4}{5}{6}</svg>
)",
        left_ + plot_width + (5 * margin), bottom_ + (3 * margin), title, left_, axis(), bands, deadline_line());
  }

 private:
  static constexpr double margin = 10;
  static constexpr double top = 48;
  static constexpr double plot_width = 1100;
  static constexpr double row_height = 18;
  static constexpr double letter_width = 6.7;
  static constexpr std::array colours{"#8ecae6", "#ffcf70", "#a7d7a0", "#f4a9a8", "#c9b6e4", "#d9c2a3", "#9fe0d6"};

  static std::string as_xml(const std::string& text) {
    std::string xml;
    for (const char character : printable(text)) {
      const bool is_markup = character == '<' || character == '>' || character == '&';
      xml += is_markup ? fmt::format("&#{};", int{character}) : std::string{character};
    }
    return xml;
  }

  static double width_of(const std::string& text) { return letter_width * static_cast<double>(printable(text).size()); }
  double x_of(double time) const { return left_ + (plot_width * time / span_); }

  std::string band(const std::string& node, const std::vector<const Timetable::Run*>& runs) {
    std::string svg = fmt::format("<text x=\"{:g}\" y=\"{:.0f}\">{}</text>\n", margin, bottom_ + 12, as_xml(node));
    using Busy = std::pair<double, double>;  // Until when, and the row's offset.
    std::priority_queue<Busy, std::vector<Busy>, std::greater<>> rows;
    for (const Timetable::Run* run : runs) {
      double offset = row_height * static_cast<double>(rows.size());
      if (!rows.empty() && rows.top().first <= run->start + 1e-6) {
        offset = rows.top().second;
        rows.pop();
      }
      rows.emplace(run->end, offset);
      svg += bar(*run, bottom_ + offset);
    }
    bottom_ += (row_height * static_cast<double>(rows.size())) + (margin / 2);
    return svg;
  }

  std::string bar(const Timetable::Run& run, double y) const {
    const double x = x_of(run.start);
    const double width = std::max(x_of(run.end) - x, 0.5);
    const std::string name = as_xml(run.subtask);
    std::string svg = fmt::format(
        R"(<rect x="{:.2f}" y="{:.0f}" width="{:.2f}" height="{:g}" fill="{}" stroke="#555" stroke-width="{:.2f}">)"
        "<title>{}: {:.3f} to {:.3f} s</title></rect>\n",
        x, y, width, row_height - 2, colours[run.depth % colours.size()], std::min(0.5, width / 10), name, run.start,
        run.end);
    if (width >= width_of(run.subtask) + 6) {
      svg += fmt::format("<text x=\"{:.2f}\" y=\"{:.0f}\" pointer-events=\"none\">{}</text>\n", x + 3, y + 12, name);
    }
    return svg;
  }

  std::string axis() const {
    double tick = std::pow(10, std::floor(std::log10(span_)) - 1);
    for (const double factor : {2.0, 2.5, 2.0}) tick *= span_ / tick > 12 ? factor : 1;
    std::string svg;
    for (int count = 0; count * tick <= span_; ++count) {
      svg += fmt::format(R"(<path d="M{0:.2f} {1:g}V{2:.0f}" stroke="#ddd"/>)"
                         "<text x=\"{0:.2f}\" y=\"{3:.0f}\" text-anchor=\"middle\">{4:g} s</text>\n",
                         x_of(count * tick), top, bottom_, bottom_ + 14, count * tick);
    }
    return svg;
  }

  std::string deadline_line() const {
    if (!deadline_) return "";
    return fmt::format(R"(<path d="M{0:.2f} {1:g}V{2:.0f}" stroke="#c00" stroke-dasharray="4"/>)"
                       "<text x=\"{0:.2f}\" y=\"{3:g}\" text-anchor=\"middle\" fill=\"#c00\">deadline</text>\n",
                       x_of(*deadline_), top - 4, bottom_, top - 8);
  }

  const Timetable& timetable_;
  std::optional<double> deadline_;
  double span_ = 0;
  double left_ = 0;
  double bottom_ = top;
};

}  // namespace

std::string gantt_chart(const Timetable& timetable) { return GanttChart(timetable).draw(); }

}  // namespace artel::cli
