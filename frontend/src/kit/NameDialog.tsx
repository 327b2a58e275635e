import { useRef, useState } from "preact/hooks";
import { type Args, useBackend } from "../kernel/backend";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Input } from "./Field";

interface NameDialogProps {
  title: string;
  verb: string;
  initial: string;
  help?: string;
  /** The action that takes the name, and its arguments. It gives the name as it is kept. */
  request: (name: string) => [string, Args];
  onNamed?: (name: string) => void;
  onDone?: () => void;
  onClose: () => void;
}

/** Asks for a name, and shows in its field why one is refused. */
export function NameDialog(props: NameDialogProps) {
  const { title, verb, initial, help, request, onNamed, onDone, onClose } = props;
  const backend = useBackend();
  const [name, setName] = useState(initial);
  const [problem, setProblem] = useState("");
  const isSending = useRef(false);
  const submit = async () => {
    if (isSending.current) return;
    isSending.current = true;
    const outcome = await backend.attempt<string>(...request(name));
    isSending.current = false;
    if (!outcome.ok) return setProblem(outcome.problem);
    onNamed?.(outcome.value);
    onClose();
    onDone?.();
  };
  const actions = (
    <Button kind="primary" onClick={submit}>
      {verb}
    </Button>
  );
  return (
    <Dialog title={title} size="small" onClose={onClose} actions={actions}>
      <div onFocusIn={(event) => (event.target as HTMLInputElement).select()}>
        <Input
          label="Name"
          value={name}
          help={help}
          problem={problem}
          onInput={setName}
          onEnter={submit}
        />
      </div>
    </Dialog>
  );
}
