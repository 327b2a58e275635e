import { useRef, useState } from "preact/hooks";
import { type Args, useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Input } from "../kit/Field";
import { useNavigation } from "../shell/navigation";

interface NameDialogProps {
  title: string;
  verb: string;
  initial: string;
  help?: string;
  /** The action that takes the name, and its arguments. It gives the variant to open. */
  request: (name: string) => [string, Args];
  onDone?: () => void;
  onClose: () => void;
}

/** Asks for a variant's name, and opens the variant that then has it. */
export function NameDialog(props: NameDialogProps) {
  const { title, verb, initial, help, request, onDone, onClose } = props;
  const backend = useBackend();
  const navigation = useNavigation();
  const [name, setName] = useState(initial);
  const [problem, setProblem] = useState("");
  const isSending = useRef(false);
  const submit = async () => {
    if (isSending.current) return;
    isSending.current = true;
    const outcome = await backend.attempt<string>(...request(name));
    isSending.current = false;
    if (!outcome.ok) return setProblem(outcome.problem);
    navigation.editVariant(outcome.value);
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
