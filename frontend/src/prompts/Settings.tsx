/** The model and its parameters. */

import { useLayoutEffect, useState } from "preact/hooks";
import { useTyped } from "../kernel/typed";
import { About, TextField, useUniqueId } from "../kit/Field";
import type { Pair, Params, Prompt } from "./data";
import { ModelPicker } from "./ModelPicker";
import { Pairs } from "./Pairs";
import { Section } from "./Section";

export function Settings({ prompt }: { prompt: Prompt }) {
  const { name, params, problems } = prompt;
  const [showsMore, setShowsMore] = useState(false);
  const more = params ? [...params.usual, ...params.further] : [];
  const isMoreAtFault = !params || more.some(({ key }) => key === params.at_fault);
  useLayoutEffect(() => {
    if (isMoreAtFault) setShowsMore(true);
  }, [isMoreAtFault]);
  const problemOf = (key: string) => (key === params?.at_fault ? problems.params : undefined);
  const count = more.filter(({ text }) => text).length;
  const isUnplaced = params && (!params.at_fault || (isMoreAtFault && !showsMore));
  return (
    <div>
      <div class="wb-row wb-settings">
        <ModelPicker prompt={prompt} />
        {params && (
          <>
            <Inline
              name={name}
              label="Temperature"
              pair={params.temperature}
              highest={params.hottest}
              problem={problemOf(params.temperature.key)}
            />
            <Inline
              name={name}
              label="Max tokens"
              pair={params.limit}
              problem={problemOf(params.limit.key)}
            />
          </>
        )}
        <button
          type="button"
          class="wb-button"
          data-kind="picker"
          aria-expanded={showsMore}
          onClick={() => setShowsMore(!showsMore)}
        >
          More {count > 0 && <b>{count}</b>}
          <span class="wb-caret" aria-hidden="true" />
        </button>
      </div>
      <About problem={problems.model} />
      {isUnplaced && <About problem={problems.params} />}
      {showsMore && (
        <div class="wb-card wb-more" data-tone="wash">
          <Section title="Parameters" prompt={prompt} field="params" hasForm={Boolean(params)}>
            {params && <More name={name} params={params} problemOf={problemOf} />}
          </Section>
        </div>
      )}
    </div>
  );
}

interface InlineProps {
  name: string;
  label: string;
  pair: Pair;
  /** The end of its slider, if it has one. */
  highest?: number;
  problem?: string;
  action?: string;
  /** What an empty one stands for. */
  hint?: string;
}

/** A value in the row of settings. Its problem takes a line of its own, under the row. */
export function Inline(props: InlineProps) {
  const { name, label, pair, highest, problem, action = "prompt.param", hint = "default" } = props;
  const id = useUniqueId();
  const typed = useTyped(pair.text, { action, args: { name, key: pair.key } });
  const wrong = typed.refusal || problem;
  const events = {
    onInput: (event: Event) => typed.onInput((event.target as HTMLInputElement).value),
    onBlur: typed.onBlur,
  };
  return (
    <>
      <div class="wb-inline" data-invalid={Boolean(wrong) || undefined}>
        <label for={id}>{label}</label>
        {highest && (
          <input
            type="range"
            aria-label={`Slide the ${label.toLowerCase()}`}
            min={0}
            max={highest}
            step={0.1}
            data-unset={!typed.value || undefined}
            value={typed.value || 1}
            {...events}
          />
        )}
        <input
          id={id}
          inputMode={pair.key === "model" ? "text" : "decimal"}
          placeholder={hint}
          value={typed.value}
          style={{ width: `${Math.max((typed.value || hint).length, 3) + 0.2}ch` }}
          aria-invalid={Boolean(wrong)}
          aria-describedby={wrong ? `${id}-about` : undefined}
          {...events}
        />
      </div>
      <About id={`${id}-about`} problem={wrong} />
    </>
  );
}

interface MoreProps {
  name: string;
  params: Params;
  problemOf: (key: string) => string | undefined;
}

function More({ name, params, problemOf }: MoreProps) {
  return (
    <>
      <div class="wb-usual">
        {params.usual.map(({ key, text, label, help }) => (
          <TextField
            key={key}
            label={label}
            value={text}
            placeholder={help}
            problem={problemOf(key)}
            to={{ action: "prompt.param", args: { name, key } }}
          />
        ))}
      </div>
      <Pairs
        name={name}
        field="params"
        noun="parameter"
        pairs={params.further}
        problemOf={problemOf}
      />
    </>
  );
}
