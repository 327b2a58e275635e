/** The top of the matrix: the bands of a sweep, and each variant's totals. */

import { useView } from "../kernel/backend";
import { Menu, MenuItem } from "../kit/Popover";
import { Badge } from "../kit/status";
import { useNavigation } from "../shell/navigation";
import { type Column, SORTS, type Sort } from "./table";

export function Heading({ columns }: { columns: Column[] }) {
  const { sort } = useNavigation();
  const raced = useView<Record<string, string> | null>("raced");
  const levels = Math.max(...columns.map(({ bands }) => bands.length));
  const choose = (name: Sort) => {
    sort.value = name;
  };
  return (
    <div class="wb-heading" role="rowgroup">
      {Array.from({ length: levels }, (_, level) => (
        <Bands key={level} columns={columns} level={level} />
      ))}
      <div class="wb-line" role="row">
        <div class="wb-corner" role="columnheader">
          <Menu label={sort.value} kind="link">
            {SORTS.map((name) => (
              <MenuItem key={name} checked={name === sort.value} onClick={() => choose(name)}>
                {name}
              </MenuItem>
            ))}
          </Menu>
        </div>
        {columns.map((column) => (
          <Totals key={column.name} column={column} raced={raced?.[column.name]} />
        ))}
      </div>
    </div>
  );
}

function Bands({ columns, level }: { columns: Column[]; level: number }) {
  const bands: { key: string; text: string; span: number; start: number }[] = [];
  columns.forEach((column, start) => {
    const key = JSON.stringify(column.bands.slice(0, level + 1));
    const last = bands.at(-1);
    if (last?.key === key) last.span += 1;
    else bands.push({ key, text: column.bands[level] ?? "", span: 1, start });
  });
  return (
    <div class="wb-line" aria-hidden="true">
      <div class="wb-corner" />
      {bands.map(({ text, span, start }) => (
        <div key={start} class="wb-band" style={{ width: `calc(${span} * var(--column))` }}>
          <span title={text}>{text}</span>
        </div>
      ))}
    </div>
  );
}

interface TotalsProps {
  column: Column;
  /** What a race made of it. */
  raced?: string;
}

function Totals({ column, raced }: TotalsProps) {
  const { name, short, model, rate, range, gaps, changed } = column;
  const interval = column.interval && `95% interval ${column.interval}`;
  const facts = [name, model, column.tally, interval, gaps, column.price];
  return (
    <div class="wb-totals" role="columnheader" title={facts.filter(Boolean).join("\n")}>
      <b class="wb-name">{breakable(short)}</b>
      <div class="wb-soft wb-clip">{model}</div>
      <div class="wb-rate">
        <b data-partial={column.is_partial}>{rate}</b>
        <Standing column={column} raced={raced} />
      </div>
      <div class="wb-range" aria-hidden="true">
        {range && <i style={{ left: percent(range[0]), right: percent(1 - range[2]) }} />}
        {range && <b style={{ left: percent(range[1]) }} />}
      </div>
      <div class="wb-soft wb-facts">
        {changed && <Changes {...changed} />}
        {!changed && column.tally && !column.is_partial && (
          <span>{column.price || column.tally}</span>
        )}
        {gaps && <span>{gaps}</span>}
      </div>
    </div>
  );
}

function Standing({ column, raced }: TotalsProps) {
  const { winner, standing, baseline } = column;
  return (
    <>
      {raced && <Badge tone={raced === "dropped" ? undefined : "best"}>{raced}</Badge>}
      {winner && !raced && (
        <Badge tone={standing ? undefined : "best"}>
          {standing ? `best, ${standing}` : "best"}
        </Badge>
      )}
      {baseline && <Badge>baseline</Badge>}
    </>
  );
}

function Changes({ fixed, regressed }: { fixed: number; regressed: number }) {
  const fixes = `▲ ${fixed.toLocaleString("en")}`;
  if (!regressed) return <span>{fixed ? `${fixes} fixed` : "no change"}</span>;
  return (
    <>
      {fixed > 0 && <span>{fixes}</span>}
      <b data-tone="fail" class="wb-toned">
        ▼ {regressed.toLocaleString("en")}
        <span class={fixed ? "wb-if-room" : undefined}> broken</span>
      </b>
    </>
  );
}

/** A name that may break after a separator, and so need not break inside a word. */
function breakable(name: string) {
  return name.split(/(?<=[_/@:.])/).flatMap((part, index) => [part, <wbr key={index} />]);
}

function percent(share: number): string {
  return `${100 * share}%`;
}
