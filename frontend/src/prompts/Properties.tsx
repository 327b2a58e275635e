/** The table of a tool's parameters or, with no tool, of the output's fields. */

import { useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Checkbox, Select, TextField } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import type { Row } from "./data";

const TYPES: Record<string, string> = {
  string: "text",
  integer: "integer",
  number: "number",
  boolean: "yes or no",
  array: "list",
  object: "object",
};

interface PropertiesProps {
  name: string;
  tool: number | null;
  noun: string;
  rows: Row[];
}

export function Properties({ name, tool, noun, rows }: PropertiesProps) {
  const backend = useBackend();
  return (
    <div>
      {rows.length > 0 && (
        <table class="wb-table wb-properties" aria-label={`The ${noun}s`}>
          <thead>
            <tr>
              <th>Name</th>
              <th>Type</th>
              <th>Required</th>
              <th>Description</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <Property
                key={`${index} of ${rows.length}`}
                place={{ name, tool, row: index }}
                title={`${noun} ${index + 1}`}
                row={row}
              />
            ))}
          </tbody>
        </table>
      )}
      <Button kind="link" onClick={() => backend.act("prompt.add_row", { name, tool })}>
        + Add a {noun}
      </Button>
    </div>
  );
}

interface PropertyProps {
  place: { name: string; tool: number | null; row: number };
  title: string;
  row: Row;
}

function Property({ place, title, row }: PropertyProps) {
  const backend = useBackend();
  const to = (column: string) => ({ action: "prompt.row", args: { ...place, column } });
  const set = (column: string, value: unknown) =>
    backend.act("prompt.row", { ...place, column, value });
  const type = row.type ?? "";
  const types = Object.entries({ ...TYPES, [type]: TYPES[type] ?? (type || "other") });
  return (
    <>
      <tr>
        <td>
          <TextField bare code label={`Name of ${title}`} value={row.name} to={to("name")} />
        </td>
        <td>
          <Select
            bare
            label={`Type of ${title}`}
            value={type}
            options={types}
            blocked={row.type === null && "It has several types. Edit it as text."}
            onChange={(value) => set("type", value)}
          />
        </td>
        <td>
          <Checkbox checked={row.required} onChange={(value) => set("required", value)}>
            <span class="wb-unseen">Require {title}</span>
          </Checkbox>
        </td>
        <td>
          <TextField
            bare
            multiline
            label={`Description of ${title}`}
            help={row.others.length ? `Its text also has ${row.others.join(", ")}.` : ""}
            value={row.description}
            to={to("description")}
          />
        </td>
        <td>
          <Menu label={`Actions on ${title}`}>
            <MenuItem onClick={() => backend.act("prompt.remove_row", place)}>Remove</MenuItem>
          </Menu>
        </td>
      </tr>
      {row.choices !== null && (
        <tr class="wb-property-choices">
          <th scope="row">Choices</th>
          <td colSpan={3}>
            <TextField
              bare
              multiline
              label={`Choices of ${title}`}
              placeholder="Any value, or a list such as a, b, c"
              value={row.choices}
              to={to("choices")}
            />
          </td>
        </tr>
      )}
    </>
  );
}
