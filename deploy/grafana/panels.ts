// The two shapes of panel on the dashboard, built with Grafana's SDK so that tsc checks each field.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

export const datasource = { type: "prometheus", uid: "${datasource}" };

/** PromQL, by the legend of its series. */
type Queries = Record<string, string>;

function targets(queries: Queries) {
  return Object.entries(queries).map(([legend, expr], index) =>
    new prometheus.DataqueryBuilder().refId("ABCDEF"[index]).expr(expr).legendFormat(legend),
  );
}

/** One number, which turns red from `alarm` up. Six fill a row. */
export function figure(title: string, unit: string, description: string, expr: string, alarm?: number) {
  const steps: dashboard.Threshold[] = [{ value: null, color: "text" }];
  if (alarm !== undefined) steps.push({ value: alarm, color: "red" });
  return new stat.PanelBuilder()
    .title(title)
    .description(description)
    .unit(unit)
    .span(4)
    .height(4)
    .datasource(datasource)
    .targets(targets({ [title]: expr }))
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]))
    .thresholds(
      new dashboard.ThresholdsConfigBuilder().mode(dashboard.ThresholdsMode.Absolute).steps(steps),
    );
}

/** Lines over time. A series whose legend ends in "limit" is dashed. Three fill a row. */
export function graph(title: string, unit: string, description: string, queries: Queries) {
  return new timeseries.PanelBuilder()
    .title(title)
    .description(description)
    .unit(unit)
    .min(0)
    .span(8)
    .height(8)
    .datasource(datasource)
    .targets(targets(queries))
    .showPoints(common.VisibilityMode.Never)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true))
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    )
    .overrideByRegexp("/.* limit$/", [
      { id: "custom.lineStyle", value: { fill: "dash", dash: [8, 8] } satisfies common.LineStyle },
    ]);
}
