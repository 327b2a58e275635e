/** The model and the parameters of an app's own calls, as they are sent. */

import { useState } from "preact/hooks";
import { About, TextField } from "../kit/Field";
import type { Prompt, Sent } from "./data";
import { NewPair } from "./Pairs";
import { Section } from "./Section";
import { Inline } from "./Settings";

const ACTION = "prompt.captured_param";
const LABELS: Record<string, string> = {
  model: "Model",
  temperature: "Temperature",
  max_tokens: "Max tokens",
};

export function CapturedSettings({ prompt, params }: { prompt: Prompt; params: Sent["params"] }) {
  const { name } = prompt;
  const [wantsMore, setWantsMore] = useState(false);
  const showsMore = wantsMore || !params;
  const count = params?.further.length ?? 0;
  return (
    <div>
      <div class="wb-row wb-settings">
        {params?.usual.map((pair) => (
          <Inline
            key={pair.key}
            name={name}
            label={LABELS[pair.key]}
            pair={pair}
            hint={pair.hint}
            action={ACTION}
          />
        ))}
        <button
          type="button"
          class="wb-button"
          data-kind="picker"
          aria-expanded={showsMore}
          onClick={() => setWantsMore(!wantsMore)}
        >
          More {count > 0 && <b>{count}</b>}
          <span class="wb-caret" aria-hidden="true" />
        </button>
      </div>
      {params && <About problem={prompt.problems.override} />}
      {showsMore && (
        <div class="wb-card wb-more" data-tone="wash" onFocusIn={() => setWantsMore(true)}>
          <Section title="Parameters" prompt={prompt} field="override" hasForm={Boolean(params)}>
            <div class="wb-usual">
              {params?.further.map(({ key, text, hint }) => (
                <TextField
                  key={key}
                  code
                  label={key}
                  value={text}
                  placeholder={hint}
                  to={{ action: ACTION, args: { name, key } }}
                />
              ))}
            </div>
            <NewPair name={name} field="override" noun="parameter" />
          </Section>
        </div>
      )}
    </div>
  );
}
