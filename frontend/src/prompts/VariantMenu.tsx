/** What can be done to a variant as a whole. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Menu, MenuItem } from "../kit/Popover";
import { useNavigation } from "../shell/navigation";
import { useSession } from "../shell/session";
import { Comparison } from "./Comparison";
import type { Listing, Prompt } from "./data";
import { NameDialog } from "./NameDialog";

export function VariantMenu({ prompt }: { prompt: Prompt }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const session = useSession();
  const listing = useView<Listing>("prompt.list");
  const [dialog, setDialog] = useState<"rename" | "keep" | "compare" | null>(null);
  const { name, title, kind } = prompt;
  const close = () => setDialog(null);
  const duplicate = async () => {
    const outcome = await backend.act<string>("prompt.copy", { source: name });
    if (outcome.ok) navigation.editVariant(outcome.value);
  };
  const noEdit = kind !== "edited" && (kind === "new" ? "It is new already." : "It has no edit.");
  const invalid = !prompt.is_valid && "Fix the marked fields first.";
  const isBaseline = "It is the baseline.";
  const others = session?.unsaved === title ? "" : " Your other unsaved edits are saved too.";
  return (
    <>
      <Menu label="Actions on this variant">
        <MenuItem onClick={() => setDialog("rename")}>Rename</MenuItem>
        <MenuItem blocked={kind === "recorded" && "It is recorded."} onClick={duplicate}>
          Duplicate
        </MenuItem>
        <MenuItem blocked={noEdit} onClick={() => setDialog("keep")}>
          Save as a new variant
        </MenuItem>
        <MenuItem
          blocked={prompt.is_baseline && isBaseline}
          onClick={() => backend.act("prompt.baseline", { name })}
        >
          Make baseline
        </MenuItem>
        <MenuItem
          blocked={invalid || (!prompt.can_compare && isBaseline)}
          onClick={() => setDialog("compare")}
        >
          Compare with the baseline
        </MenuItem>
        <hr />
        <MenuItem
          blocked={kind !== "new" && noEdit}
          onClick={() => backend.act("prompt.discard", { name })}
        >
          Discard the edit
        </MenuItem>
        <MenuItem
          blocked={listing?.items.every((item) => item.title === title) && "It is the only one."}
          onClick={() => backend.act("prompt.remove", { name })}
        >
          Remove
        </MenuItem>
      </Menu>
      {dialog === "rename" && (
        <NameDialog
          title={`Rename ${title}`}
          verb="Rename"
          initial={title}
          request={(typed) => ["prompt.rename", { name, new_name: typed }]}
          onClose={close}
        />
      )}
      {dialog === "keep" && (
        <NameDialog
          title="Save as a new variant"
          verb={session?.has_file ? "Create and save" : "Create"}
          initial={listing?.free_name ?? ""}
          help={`${title} stays as it was saved.${session?.has_file ? others : ""}`}
          request={(typed) => ["prompt.keep_as_new", { edited: name, name: typed }]}
          onDone={() => session?.has_file && backend.act("save")}
          onClose={close}
        />
      )}
      {dialog === "compare" && <Comparison name={name} onClose={close} />}
    </>
  );
}
