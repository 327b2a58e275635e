/** The variants, each with its pass rate as it is saved. */

import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { useNavigation } from "../shell/navigation";
import type { Listing, Prompt } from "./data";
import { NameDialog } from "./NameDialog";

export function VariantList({ open }: { open: Prompt }) {
  const listing = useView<Listing>("prompt.list");
  const [isAdding, setAdding] = useState(false);
  const items = listing?.items ?? [];
  const source = [open, ...items].find(({ kind }) => kind !== "recorded");
  return (
    <nav class="wb-variants" aria-label="Variants">
      <div class="wb-label">Variants</div>
      {items.map((item, index) => (
        <Fragment key={item.name}>
          {item.axes && item.title !== items[index - 1]?.title && (
            <div class="wb-swept">
              <Title item={item} />
            </div>
          )}
          <Item item={item} isOpen={item.name === open.name} />
        </Fragment>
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

type Listed = Listing["items"][number];

/** A variant or, under the name of a swept prompt, one of its columns. */
function Item({ item, isOpen }: { item: Listed; isOpen: boolean }) {
  const navigation = useNavigation();
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isOpen && button.current) scrollListTo(button.current);
  }, [isOpen]);
  const { name, title, axes, rate } = item;
  return (
    <button
      ref={button}
      type="button"
      class="wb-item"
      aria-current={isOpen}
      title={`${title} ${axes}`.trim()}
      onClick={() => navigation.editVariant(name)}
    >
      <span class="wb-grow">
        {axes ? <span class="wb-unseen">{title}</span> : <Title item={item} />}
        {axes
          .split(" · ")
          .filter(Boolean)
          .map((axis, index) => (
            <span key={index} class="wb-axis">
              {axis}
            </span>
          ))}
      </span>
      <span class="wb-soft">{rate}</span>
    </button>
  );
}

/** Unlike `scrollIntoView`, this leaves the notebook where it is. */
function scrollListTo(item: HTMLElement): void {
  const list = item.parentElement;
  if (!list) return;
  const lowest = item.offsetTop + item.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), item.offsetTop);
}

/** A variant's name, which wraps after an underscore and not inside a word, and its marks. */
function Title({ item: { title, kind, has_problem } }: { item: Listed }) {
  return (
    <>
      {title.split(/(?<=_)/).map((part, index) => [index > 0 && <wbr key={index} />, part])}
      {(kind === "edited" || kind === "new") && <Mark label="unsaved" glyph="•" />}
      {has_problem && <Mark label="has a problem" glyph="✗" tone="fail" />}
    </>
  );
}

function Mark({ label, glyph, tone }: { label: string; glyph: string; tone?: string }) {
  return (
    <b class="wb-toned" data-tone={tone} role="img" aria-label={label}>
      {`\u00a0${glyph}`}
    </b>
  );
}
