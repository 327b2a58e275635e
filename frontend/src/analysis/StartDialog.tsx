/** A small dialog of options, whose one primary button starts paid work and says its price. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Args, useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { About } from "../kit/Field";
import { useSession } from "../shell/session";

interface StartDialogProps {
  title: string;
  about?: string;
  /** The button's words, before the price. */
  verb: string;
  price?: string;
  action: string;
  args: Args;
  /** Why it cannot start. The dialog's fields show that themselves. */
  blocked?: string | false;
  onClose: () => void;
  children: ComponentChildren;
}

export function StartDialog(props: StartDialogProps) {
  const { title, about, verb, price, action, args, blocked, onClose, children } = props;
  const backend = useBackend();
  const session = useSession();
  const [refusal, setRefusal] = useState("");
  const start = async () => {
    const outcome = await backend.attempt(action, args);
    if (outcome.ok) onClose();
    else setRefusal(outcome.problem);
  };
  const button = (
    <Button kind="primary" blocked={session?.blocked || blocked} onClick={start}>
      {price && !blocked ? `${verb} · ${price}` : verb}
    </Button>
  );
  return (
    <Dialog title={title} size="small" onClose={onClose} actions={button}>
      <div class="wb-soft">{about}</div>
      {children}
      <About problem={refusal} />
    </Dialog>
  );
}
