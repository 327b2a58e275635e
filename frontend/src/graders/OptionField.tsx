/** One option of a grader, with the control that suits it. */

import { useBackend } from "../kernel/backend";
import { About, Checkbox, Select, TextField } from "../kit/Field";
import type { Option } from "./data";

export function OptionField({ graderKey, option }: { graderKey: string; option: Option }) {
  return (
    <div data-control={option.control}>
      <Control graderKey={graderKey} option={option} />
    </div>
  );
}

function Control({ graderKey, option }: { graderKey: string; option: Option }) {
  const backend = useBackend();
  const { name, label, help, control, value, problem } = option;
  const args = { key: graderKey, name };
  const set = (chosen: string | boolean) => backend.act("graders.type", { ...args, value: chosen });
  if (typeof value === "boolean") {
    return (
      <>
        <Checkbox checked={value} onChange={set}>
          {label}
        </Checkbox>
        <About problem={problem} help={help} />
      </>
    );
  }
  if (option.choices) {
    return (
      <>
        <Select label={label} value={value} options={option.choices} onChange={set} />
        <About problem={problem} help={help} />
      </>
    );
  }
  return (
    <TextField
      label={label}
      help={help}
      placeholder={option.placeholder}
      multiline={["lines", "prose", "code"].includes(control)}
      code={control === "code"}
      value={value}
      problem={problem}
      to={{ action: control === "lines" ? "graders.type_lines" : "graders.type", args }}
    />
  );
}
