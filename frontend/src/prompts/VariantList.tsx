/** The variants, each with its pass rate as it is saved. */

import { useState } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { useNavigation } from "../shell/navigation";
import type { Listing, Prompt } from "./data";
import { NameDialog } from "./NameDialog";

export function VariantList({ open }: { open: Prompt }) {
  const navigation = useNavigation();
  const listing = useView<Listing>("prompt.list");
  const [isAdding, setAdding] = useState(false);
  const items = listing?.items ?? [];
  const source = [open, ...items].find(({ kind }) => kind !== "recorded");
  return (
    <nav class="wb-variants" aria-label="Variants">
      <div class="wb-label">Variants</div>
      {items.map(({ name, title, axes, kind, has_problem, rate }) => (
        <button
          key={name}
          type="button"
          class="wb-item"
          aria-current={name === open.name}
          title={`${title} ${axes}`.trim()}
          onClick={() => navigation.editVariant(name)}
        >
          <span class="wb-grow">
            <Breakable text={title} />
            {(kind === "edited" || kind === "new") && <Mark label="unsaved" glyph="•" />}
            {has_problem && <Mark label="has a problem" glyph="✗" tone="fail" />}
            {axes && <small>{axes}</small>}
          </span>
          <span class="wb-soft">{rate}</span>
        </button>
      ))}
      <Button
        kind="link"
        blocked={!source && "Every variant here is recorded, so none can be copied."}
        onClick={() => setAdding(true)}
      >
        + New variant
      </Button>
      {isAdding && source && listing && (
        <NameDialog
          title="New variant"
          verb="Create"
          initial={listing.free_name}
          help={`It starts as a copy of ${source.title}.`}
          request={(name) => ["prompt.copy", { source: source.name, name }]}
          onClose={() => setAdding(false)}
        />
      )}
    </nav>
  );
}

/** A name that wraps after an underscore, and not inside a word. */
function Breakable({ text }: { text: string }) {
  return <>{text.split(/(?<=_)/).map((part, index) => [index > 0 && <wbr key={index} />, part])}</>;
}

function Mark({ label, glyph, tone }: { label: string; glyph: string; tone?: string }) {
  return (
    <b class="wb-toned" data-tone={tone} role="img" aria-label={label}>
      {`\u00a0${glyph}`}
    </b>
  );
}
