/** A plotly chart, which is drawn again when its data, its width or the theme changes. */

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useBackend } from "../kernel/backend";
import type { ChartData } from "./data";
import { loadPlotly, type PlotEvent, type Plotly } from "./plotly";

const CONFIG = { displayModeBar: false, typesetMath: false, doubleClick: false, showTips: false };

interface ChartProps {
  chart: ChartData;
  onPick?: (link: string) => unknown;
}

export function Chart({ chart, onPick }: ChartProps) {
  const backend = useBackend();
  const box = useRef<HTMLDivElement>(null);
  const [plotly, setPlotly] = useState<Plotly | null>(null);
  const [problem, setProblem] = useState("");
  const plotText = useMemo(() => JSON.stringify(chart.plot), [chart]);
  const latest = useRef({ chart, onPick });
  latest.current = { chart, onPick };

  useEffect(() => {
    loadPlotly(backend).then(setPlotly, (error) => setProblem(error.message));
  }, [backend]);
  useEffect(() => {
    const element = box.current;
    if (!plotly || !element) return;
    const linkOf = ({ points: [point] }: PlotEvent) =>
      latest.current.chart.links[point.curveNumber]?.[point.pointNumber];
    const handlers: Record<string, (event: PlotEvent) => void> = {
      plotly_click: (event) => linkOf(event) && latest.current.onPick?.(linkOf(event)),
      plotly_hover: (event) => element.toggleAttribute("data-on-link", Boolean(linkOf(event))),
      plotly_unhover: () => element.removeAttribute("data-on-link"),
    };
    const draw = async () => {
      if (!element.clientWidth) return; // it is hidden
      const { data, layout } = JSON.parse(plotText) as ChartData["plot"];
      const { color, fontFamily } = getComputedStyle(element);
      Object.assign(layout.template.layout.font, { color, family: fontFamily });
      for (const { error_x } of data) if (error_x) error_x.color = color;
      const legend = { maxheight: 1 }; // the figure has made room for all of it
      const sized = {
        ...layout,
        legend: { ...layout.legend, ...legend },
        width: element.clientWidth,
        dragmode: false,
      };
      const plot = await plotly.react(element, data, sized, CONFIG);
      for (const [event, handler] of Object.entries(handlers)) {
        plot.removeAllListeners?.(event);
        plot.on?.(event, handler);
      }
    };
    let frame = 0;
    const drawSoon = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(draw);
    };
    const observer = new ResizeObserver(drawSoon);
    observer.observe(element);
    const themeObserver = new MutationObserver(drawSoon);
    themeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
      themeObserver.disconnect();
    };
  }, [plotly, plotText]);
  useEffect(() => {
    const element = box.current;
    return () => element && plotly?.purge(element);
  }, [plotly]);

  return (
    <section class="wb-card wb-block" data-kind="chart">
      <div class="wb-row">
        <h3 class="wb-label wb-grow">{chart.title}</h3>
        {chart.links.flat().some(Boolean) && (
          <span class="wb-hint">Click a bar to see its failures</span>
        )}
      </div>
      {!plotly && (
        <div class="wb-chart-note wb-soft">
          {problem ? `The chart cannot be drawn. ${problem}` : "Loading the chart…"}
        </div>
      )}
      <div
        ref={box}
        class="wb-chart"
        role="img"
        aria-label={chart.title}
        style={{ height: `${chart.plot.layout.height}px` }}
      />
    </section>
  );
}
