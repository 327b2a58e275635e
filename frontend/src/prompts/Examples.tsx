/** The example turns, which are sent between the system prompt and the user's turn. */

import { CoveredEditor } from "../features/coverage/CoveredEditor";
import { useBackend } from "../kernel/backend";
import { useTyped } from "../kernel/typed";
import { Button } from "../kit/Button";
import { About, Select } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import type { Prompt } from "./data";

const ROLES = ["user", "assistant", "system"];

export function Examples({ prompt }: { prompt: Prompt }) {
  const backend = useBackend();
  const turns = prompt.fields.messages ?? [];
  const problem = prompt.problems.messages;
  const empty = turns.findIndex(([, text]) => !text.trim());
  return (
    <div class="wb-examples">
      <div class="wb-label">Examples</div>
      {turns.map((_, turn) => (
        <Turn key={turn} prompt={prompt} turn={turn} problem={turn === empty ? problem : ""} />
      ))}
      {empty < 0 && <About problem={problem} />}
      <Button kind="link" onClick={() => backend.act("prompt.add_example", { name: prompt.name })}>
        + Add an example
      </Button>
    </div>
  );
}

function Turn({ prompt, turn, problem }: { prompt: Prompt; turn: number; problem?: string }) {
  const backend = useBackend();
  const { name } = prompt;
  const turns = prompt.fields.messages ?? [];
  const [role, text] = turns[turn];
  const args = { name, turn, part: "text" };
  const { refusal, ...typed } = useTyped(text, { action: "prompt.turn", args });
  const remove = (...indexes: number[]) =>
    backend.act("prompt.remove_turns", { name, turns: indexes });
  const first = role === "assistant" ? turn - 1 : turn;
  const isInPair = turns[first]?.[0] === "user" && turns[first + 1]?.[0] === "assistant";
  return (
    <div class="wb-turn">
      <Select
        bare
        label={`Role of turn ${turn + 1}`}
        value={role}
        options={[...new Set([...ROLES, role])]}
        onChange={(value) => backend.act("prompt.turn", { ...args, part: "role", value })}
      />
      <div class="wb-grow">
        <CoveredEditor
          variant={name}
          part={`turn ${turn}`}
          label={`Turn ${turn + 1}`}
          variables={prompt.variables}
          problem={refusal || problem}
          {...typed}
        />
      </div>
      <Menu label={`Actions on turn ${turn + 1}`}>
        <MenuItem onClick={() => remove(turn)}>Remove this turn</MenuItem>
        {isInPair && (
          <MenuItem onClick={() => remove(first, first + 1)}>Remove both turns</MenuItem>
        )}
      </Menu>
    </div>
  );
}
