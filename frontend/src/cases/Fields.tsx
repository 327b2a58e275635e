/** The fields of a case, saved or new, as a form. */

import { type Target, useTyped } from "../kernel/typed";
import { Select, TextField } from "../kit/Field";
import { headingOf, PRIORITIES } from "./data";

/** The short fields, which share a line, with what each shows while it is empty. */
const SHORT: Record<string, string> = {
  tags: "With commas",
  priority: "",
  name: "Optional",
  id: "Optional",
};

interface FieldsProps {
  texts: Record<string, string>;
  problems?: Record<string, string>;
  targetOf: (name: string) => Target;
}

export function Fields({ texts, problems = {}, targetOf }: FieldsProps) {
  const field = (name: string) => (
    <div key={name} data-field={name}>
      {name === "priority" ? (
        <Priority value={texts[name]} to={targetOf(name)} />
      ) : (
        <TextField
          label={headingOf(name)}
          multiline={!Object.hasOwn(SHORT, name)}
          placeholder={Object.hasOwn(SHORT, name) ? SHORT[name] : undefined}
          value={texts[name]}
          problem={problems[name]}
          to={targetOf(name)}
        />
      )}
    </div>
  );
  const names = Object.keys(texts);
  return (
    <>
      {names.filter((name) => !Object.hasOwn(SHORT, name)).map(field)}
      <div class="wb-case-details">
        {Object.keys(SHORT)
          .filter((name) => name in texts)
          .map(field)}
      </div>
    </>
  );
}

function Priority({ value, to }: { value: string; to: Target }) {
  const typed = useTyped(value, to);
  const choose = (priority: string) => {
    typed.onInput(priority);
    typed.onBlur();
  };
  return <Select label="Priority" value={typed.value} options={PRIORITIES} onChange={choose} />;
}
