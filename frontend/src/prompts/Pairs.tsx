import { useState } from "preact/hooks";
import { useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Input, TextField } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import type { Pair } from "./data";

interface PairsProps {
  name: string;
  field: "params" | "config" | "override";
  /** What one pair is called. */
  noun: string;
  pairs: Pair[];
  problemOf?: (key: string) => string | undefined;
}

/** Named values of any kind: further params, or an app's config. */
export function Pairs({ name, field, noun, pairs, problemOf }: PairsProps) {
  const backend = useBackend();
  return (
    <>
      {pairs.map(({ key, text }) => (
        <div key={key} class="wb-pair">
          <span class="wb-code wb-text">{key}</span>
          <TextField
            bare
            code
            multiline
            label={key}
            value={text}
            problem={problemOf?.(key)}
            to={{ action: "prompt.pair", args: { name, field, key } }}
          />
          <Menu label={`Actions on ${key}`}>
            <MenuItem onClick={() => backend.act("prompt.remove_pair", { name, field, key })}>
              Remove
            </MenuItem>
          </Menu>
        </div>
      ))}
      <NewPair name={name} field={field} noun={noun} />
    </>
  );
}

export function NewPair({ name, field, noun }: Pick<PairsProps, "name" | "field" | "noun">) {
  const backend = useBackend();
  const [key, setKey] = useState("");
  const [value, setValue] = useState("");
  const [problem, setProblem] = useState("");
  const add = async () => {
    const outcome = await backend.attempt("prompt.add_pair", { name, field, key, value });
    setProblem(outcome.ok ? "" : outcome.problem);
    if (!outcome.ok) return;
    setKey("");
    setValue("");
  };
  return (
    <div class="wb-pair">
      <Input
        bare
        label={`Name of another ${noun}`}
        placeholder={`Another ${noun}`}
        value={key}
        problem={problem}
        onInput={setKey}
        onEnter={add}
      />
      <Input
        bare
        label="Its value"
        placeholder="Its value"
        value={value}
        onInput={setValue}
        onEnter={add}
      />
      <Button blocked={!key.trim() && "Give it a name first."} onClick={add}>
        Add
      </Button>
    </div>
  );
}
