import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Button } from "../kit/Button";
import type { Prompt, TextKey } from "./data";
import { FieldEditor } from "./FieldEditor";

interface SectionProps {
  title: string;
  prompt: Prompt;
  field: TextKey;
  /** Whether the form can show the field as it stands. */
  hasForm: boolean;
  /** The editor to show as text, in place of the whole field's. */
  editor?: ComponentChildren;
  menu?: ComponentChildren;
  children: ComponentChildren;
}

/** A field that has a form, and can be edited as YAML for what the form cannot hold. */
export function Section({ title, prompt, field, hasForm, editor, menu, children }: SectionProps) {
  const [wantsText, setWantsText] = useState(false);
  // The text must not give way to the form in the middle of typing, once it can be read again.
  useLayoutEffect(() => {
    if (!hasForm) setWantsText(true);
  }, [hasForm]);
  const isText = wantsText || !hasForm;
  const text = editor ?? <FieldEditor prompt={prompt} field={field} label={`${title} as text`} />;
  return (
    <section class="wb-part" aria-label={title}>
      <div class="wb-part-head">
        <div class="wb-label wb-grow">{title}</div>
        <Button
          kind="link"
          blocked={!hasForm && "The form cannot show this text."}
          onClick={() => setWantsText(!isText)}
        >
          {isText ? "Edit as a form" : "Edit as text"}
        </Button>
        {menu}
      </div>
      {isText ? <div>{text}</div> : children}
    </section>
  );
}
