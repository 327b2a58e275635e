/** What an override changes, and where in the code to make each change for good. */

import { useBackend } from "../kernel/backend";
import { About } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import type { Prompt, Replacement, Sent } from "./data";

export function Replacements({ prompt, sent }: { prompt: Prompt; sent: Sent }) {
  const backend = useBackend();
  const { name, problems } = prompt;
  const remove = (key: string) =>
    backend.act("prompt.remove_pair", { name, field: "override", key });
  return (
    <section class="wb-card wb-stack" data-tone="wash" aria-label="Override">
      <div>
        <b>Override</b>{" "}
        <span class="wb-soft">
          Save writes this into the suite, never into your code. To make a change permanent, make it
          in the code and remove it here.
        </span>
      </div>
      {sent.changes.map((change) => (
        <Change key={`${change.field} ${change.old}`} name={name} change={change} />
      ))}
      {sent.params?.overridden.map(({ key, text }) => (
        <div key={key} class="wb-row">
          <span class="wb-grow">
            <span class="wb-code wb-text">
              {key}: {text || "not sent"}
            </span>{" "}
            <span class="wb-soft">in each model call</span>
          </span>
          <Menu label={`Actions on ${key}`}>
            <MenuItem onClick={() => remove(key)}>Remove</MenuItem>
          </Menu>
        </div>
      ))}
      <About problem={problems.replace ?? problems.replace_in_user} />
    </section>
  );
}

function Change({ name, change }: { name: string; change: Replacement }) {
  const backend = useBackend();
  const { field, old, place } = change;
  const remove = () => backend.act("prompt.remove_replacement", { name, field, old });
  return (
    <div>
      <div class="wb-row">
        <b class="wb-grow">{place || "Not found in your files"}</b>
        <Menu label="Actions on this change">
          <MenuItem onClick={remove}>Remove</MenuItem>
        </Menu>
      </div>
      <div class="wb-diff wb-code wb-text">
        <div data-tone="fail">− {old}</div>
        {change.new && <div data-tone="pass">+ {change.new}</div>}
      </div>
      <About problem={shortfall(change)} />
    </div>
  );
}

function shortfall({ found, seen }: Replacement): string {
  if (found === seen) return "";
  if (!found) return "The app no longer sends this text. Remove the change.";
  return `Only ${found} of the ${seen} cases seen send this text, so the others do not change.`;
}
