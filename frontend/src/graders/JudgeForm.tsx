/** The suite's judge: the model that graders and comparisons ask. */

import { useBackend } from "../kernel/backend";
import { Scroll } from "../kit/Dialog";
import { About, TextField } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import { Badge } from "../kit/status";
import type { Judge } from "./data";

export function JudgeForm({ judge }: { judge: Judge }) {
  const backend = useBackend();
  const field = (name: string) => ({
    value: judge.texts[name],
    problem: judge.problems[name],
    to: { action: "judge.type", args: { field: name } },
  });
  const noun = judge.asking.length > 1 ? "graders" : "grader";
  const asking = judge.asking.length > 0 && `the ${noun} ${judge.asking.join(", ")}`;
  const isSet = Object.values(judge.texts).some(Boolean);
  const verb = judge.name ? "asked" : "needed";
  const cannotRemove = isSet ? asking && `It is asked by ${asking}.` : "There is none.";
  return (
    <section class="wb-grader wb-judge" aria-label="The judge">
      <div class="wb-grader-head">
        <h2 class="wb-title">The suite's judge</h2>
        {judge.is_edited && <Badge tone="best">• edited</Badge>}
        <span class="wb-grow" />
        <Menu label="More for the judge">
          <MenuItem blocked={cannotRemove} onClick={() => backend.act("judge.remove")}>
            Remove the judge
          </MenuItem>
        </Menu>
      </div>
      <Scroll>
        <div class="wb-soft">
          A model that reads answers. Graders ask it, and it can compare two variants. Setting it
          makes no call.
        </div>
        <TextField
          label="Model"
          placeholder="provider:model"
          help="Write provider:name. A model tends to favour its own answers, so choose one that you are not testing."
          {...field("id")}
        />
        {judge.models.length > 0 && (
          <div>
            <Menu kind="picker" label="Use one of the suite's models">
              {judge.models.map(({ id, server }, index) => (
                <MenuItem key={index} onClick={() => backend.act("judge.choose", { index })}>
                  <span>{id}</span>
                  {server && <small>{server}</small>}
                </MenuItem>
              ))}
            </Menu>
          </div>
        )}
        <TextField
          label="Server address"
          placeholder="The provider's own"
          help="Only for a server of your own, such as http://localhost:8080/v1."
          {...field("base_url")}
        />
        <TextField
          label="Key's variable"
          placeholder="Optional"
          help="The name of the environment variable that holds the API key. Do not type the key itself."
          {...field("api_key_env")}
        />
        {judge.others.length > 0 && <About help={`Also set: ${judge.others.join("; ")}`} />}
        <div class="wb-soft">
          {asking ? `It is ${verb} by ${asking}.` : "No grader of the suite asks it."}
        </div>
      </Scroll>
    </section>
  );
}
