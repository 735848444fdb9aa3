// Grafana's published types, tightened: its own Panel accepts any options and any query.
import type * as grafana from '@grafana/schema';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import type * as timeseries from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

/** T as JSON spells it: a string enum becomes its values. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

// The package has no types for the Prometheus data source, so these two are ours.
interface Query extends grafana.DataQuery {
  expr: string;
  legendFormat?: string;
  interval?: string;
  instant?: boolean;
  range?: boolean;
  format?: 'table';
}

interface Annotation extends grafana.AnnotationQuery<Query> {
  titleFormat: string;
  textFormat: string;
  tagKeys: string;
}

type Property<T, Prefix extends string> = { [K in keyof T & string]: { id: `${Prefix}${K}`; value: T[K] } }[keyof T & string];

interface Panel<Type, Options, Custom> extends Omit<grafana.Panel, 'type' | 'options' | 'targets' | 'fieldConfig'> {
  type: Type;
  options: Options;
  targets: Query[];
  fieldConfig: {
    defaults: Omit<grafana.FieldConfig, 'custom'> & { custom?: Custom };
    overrides: {
      matcher: grafana.MatcherConfig;
      properties: (Property<grafana.FieldConfig, ''> | Property<Custom, 'custom.'>)[];
    }[];
  };
}

export type Dashboard = Json<
  Omit<grafana.Dashboard, 'panels' | 'annotations'> & {
    annotations: { list: Annotation[] };
    panels: (
      | grafana.RowPanel
      | Panel<'stat', stat.Options, {}>
      | Panel<'table', table.Options, table.FieldConfig>
      | Panel<'timeseries', timeseries.Options, timeseries.FieldConfig>
    )[];
  }
>;
