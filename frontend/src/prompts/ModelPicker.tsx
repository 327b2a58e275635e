/** Choosing a model, by its price or by any id, and saying where its server is. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Search, TextField } from "../kit/Field";
import { Popover, useClose } from "../kit/Popover";
import type { Prompt } from "./data";
import { type Choice, choicesFor } from "./models";
import { Section } from "./Section";

const MOST_SHOWN = 300;

export function ModelPicker({ prompt }: { prompt: Prompt }) {
  const { name, model, problems } = prompt;
  const id = model?.id ?? "";
  const server = (key: string) => ({ action: "prompt.server", args: { name, key } });
  const isAbout = (words: RegExp) => (words.test(problems.model ?? "") ? problems.model : "");
  return (
    <span class="wb-model" data-invalid={Boolean(problems.model) || undefined}>
      <Popover label="Model" value={id.slice(id.indexOf(":") + 1) || "none"}>
        <div class="wb-stack wb-model-panel">
          <Choices prompt={prompt} />
          <Section title="Server" prompt={prompt} field="model" hasForm={Boolean(model)}>
            <TextField
              label="Address"
              placeholder="The provider's own"
              value={model?.base_url ?? ""}
              problem={isAbout(/\baddress\b/)}
              to={server("base_url")}
            />
            <TextField
              label="Key variable"
              placeholder="The provider's own"
              help="The name of the environment variable that holds the API key. Do not type the key itself."
              value={model?.api_key_env ?? ""}
              problem={isAbout(/environment variable/)}
              to={server("api_key_env")}
            />
          </Section>
        </div>
      </Popover>
    </span>
  );
}

function Choices({ prompt }: { prompt: Prompt }) {
  const backend = useBackend();
  const close = useClose();
  const own = useView<Choice[]>("prompt.suite_models");
  const listed = useView<Choice[]>("prompt.known_models");
  const [words, setWords] = useState("");
  const { name, model, fields } = prompt;
  const choices = choicesFor(words, model?.id ?? "", own ?? [], listed ?? []);
  const choose = ({ id, text }: Choice) => {
    close();
    if (text) backend.act("prompt.suite_model", { name, text });
    else backend.act("prompt.model", { name, model_id: id });
  };
  const chooseFirst = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing || !words.trim() || !choices.length) return;
    event.preventDefault();
    if (own && listed) choose(choices[0]);
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the search box's keys */}
      <div onKeyDown={chooseFirst}>
        <Search label="Search models, or type an id" value={words} onInput={setWords} />
        <div class="wb-help">Prices are per million tokens.</div>
      </div>
      <div class="wb-model-list">
        {choices.slice(0, MOST_SHOWN).map((choice, index) => (
          <button
            key={choice.text ?? `listed ${choice.id}`}
            type="button"
            class="wb-item"
            tabIndex={index ? -1 : 0}
            aria-current={choice.text === fields.model}
            onClick={() => choose(choice)}
          >
            <span class="wb-grow">
              {choice.id}
              {choice.text && (
                <small>{choice.server ? `at ${choice.server}` : "in this suite"}</small>
              )}
            </span>
            <span class="wb-soft">{choice.price || "price unknown"}</span>
          </button>
        ))}
        {choices.length > MOST_SHOWN && <div class="wb-help">Search to find the others.</div>}
        {!choices.length && <div class="wb-help">No model matches.</div>}
      </div>
    </>
  );
}
