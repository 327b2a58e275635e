/** A table of figures. One that has cases is a button that shows them. */

import { Badge } from "../kit/status";
import type { Figure, SheetData } from "./data";
import { Name } from "./Name";

const WIDTH_OF_NAMES = 150; // pixels
const WIDTH_OF_COLUMN = { sheet: 150, folded: 150, confusion: 64 };
const MOST_ACROSS = 4; // variants; more go down the side, if that makes a narrower table

interface SheetProps {
  sheet: SheetData;
  onPick?: (link: string) => unknown;
}

export function Sheet({ sheet, onPick }: SheetProps) {
  const { kind, title, columns, rows, note } = laidOut(sheet);
  const table = (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div class="wb-figures" tabIndex={0}>
        <table class="wb-table" aria-label={title}>
          <thead>
            <tr>
              <td class="wb-hint">{kind === "confusion" && "expected ↓ answered →"}</td>
              {columns.map((name) => (
                <th key={name} scope="col">
                  <Name text={name} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                <th scope="row">
                  <Name text={row.name} />
                </th>
                {row.figures.map((figure, column) => (
                  <FigureCell key={column} figure={figure} onPick={onPick} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {note && <div class="wb-help">{note}</div>}
    </>
  );
  if (kind === "folded") {
    return (
      <details class="wb-card wb-block" data-kind={kind}>
        <summary>{title}</summary>
        {table}
      </details>
    );
  }
  const longestName = Math.max(0, ...rows.map((row) => row.name.length));
  const width =
    Math.max(WIDTH_OF_NAMES, 7 * Math.min(longestName, 60)) +
    columns.length * WIDTH_OF_COLUMN[kind];
  return (
    <section class="wb-card wb-block" data-kind={kind} style={{ flexBasis: `${width}px` }}>
      <h3 class={kind === "confusion" ? "wb-block-name" : "wb-label"}>{title}</h3>
      {table}
    </section>
  );
}

function laidOut(sheet: SheetData): SheetData {
  const { kind, columns, rows } = sheet;
  if (kind === "confusion" || columns.length <= Math.max(MOST_ACROSS, rows.length)) return sheet;
  return {
    ...sheet,
    columns: rows.map((row) => row.name),
    rows: columns.map((name, index) => ({ name, figures: rows.map((row) => row.figures[index]) })),
  };
}

function FigureCell({ figure, onPick }: { figure: Figure; onPick: SheetProps["onPick"] }) {
  const { text, aside, shade, strength, flag, about, link } = figure;
  const content = (
    <>
      {text && <b>{text}</b>} {flag && <Badge tone="regressed">{flag}</Badge>}{" "}
      {aside && <span class="wb-hint">{aside}</span>}
    </>
  );
  const style =
    shade === null
      ? undefined
      : { "--shade": `${100 * shade}%`, "--strength": `${14 * strength}%` };
  return (
    <td data-shaded={shade !== null || undefined} data-flagged={flag || undefined} style={style}>
      {link ? (
        <button type="button" title={`Show the cases: ${about}`} onClick={() => onPick?.(link)}>
          {content}
        </button>
      ) : (
        <div>{content}</div>
      )}
    </td>
  );
}
