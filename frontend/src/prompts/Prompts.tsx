/** The place Prompts: the variants, the form of the open one, and its results beside it. */

import { useLayoutEffect } from "preact/hooks";
import { BackendContext, useView } from "../kernel/backend";
import { Split } from "../kit/Split";
import { useNavigation } from "../shell/navigation";
import type { Prompt } from "./data";
import { TrialPane } from "./TrialPane";
import { useTrial } from "./trial";
import { useTyping } from "./typing";
import { VariantForm } from "./VariantForm";
import { VariantList } from "./VariantList";
import "./prompts.css";
import "./editor.css";
import "./trial.css";

export function Prompts() {
  const { variant } = useNavigation();
  const prompt = useView<Prompt>("prompt", { name: variant.value });
  // The kernel's choice is kept, so that the next edit or Save does not open another variant.
  useLayoutEffect(() => {
    if (prompt?.asked === variant.peek()) variant.value = prompt.name;
  }, [prompt, variant]);
  return prompt ? <Panes prompt={prompt} /> : null;
}

function Panes({ prompt }: { prompt: Prompt }) {
  const { backend, isTyping } = useTyping();
  const trying = useTrial(prompt.name);
  const tryOnKeys = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    if ((event.target as Element).closest("dialog")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) trying.start();
  };
  const isRecorded = prompt.kind === "recorded";
  const work = (
    <Split
      label="Resize the prompt"
      initial={56}
      left={<VariantForm key={prompt.name} prompt={prompt} cases={trying.cases} />}
      right={!isRecorded && <TrialPane trying={trying} isTyping={isTyping} />}
    />
  );
  return (
    <BackendContext.Provider value={backend}>
      <div class="wb-prompts" onKeyDownCapture={tryOnKeys}>
        <Split
          label="Resize the variants"
          initial={14.5}
          left={<VariantList open={prompt} />}
          right={work}
        />
      </div>
    </BackendContext.Provider>
  );
}
