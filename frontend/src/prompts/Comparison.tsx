import { useMemo } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Dialog } from "../kit/Dialog";
import { wordDiff } from "../kit/diff";

interface Side {
  name: string;
  text: string;
}

/** All that a variant and its baseline send, with the words that only one has marked. */
export function Comparison({ name, onClose }: { name: string; onClose: () => void }) {
  const sides = useView<{ old: Side; new: Side } | null>("prompt.comparison", { name });
  return (
    <Dialog title="Compared with the baseline" size="large" onClose={onClose}>
      {sides && sides.old.text === sides.new.text && (
        <div>Both variants send the same request.</div>
      )}
      {sides && (
        <div class="wb-comparison">
          <Text side={sides.old} other={sides.new} Mark="del" />
          <Text side={sides.new} other={sides.old} Mark="ins" />
        </div>
      )}
    </Dialog>
  );
}

function Text({ side, other, Mark }: { side: Side; other: Side; Mark: "del" | "ins" }) {
  const stretches = useMemo(() => wordDiff(side.text, other.text), [side.text, other.text]);
  return (
    <section class="wb-card wb-stack" aria-label={side.name}>
      <b>{side.name}</b>
      <div class="wb-text wb-code">
        {stretches.map(({ text, differs }, index) =>
          differs ? <Mark key={index}>{text}</Mark> : text,
        )}
      </div>
    </section>
  );
}
