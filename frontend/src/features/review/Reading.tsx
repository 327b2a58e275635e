import { type AttachedFile, Files } from "../../case/Files";
import { Sections, Trace } from "../../case/Trace";
import { useView } from "../../kernel/backend";
import type { Item, Turn } from "./data";

/** What is rated: all that a judge sees of one answer. */
export function Reading({ item, isRaw }: { item: Item; isRaw: boolean }) {
  const forJudges = item.criteria.flatMap(({ label, texts }) =>
    texts.map(([name, text]): [string, string] => [`${name}, for ${label}`, text]),
  );
  return (
    <div class="wb-reading">
      {item.has_files && <ItemFiles id={item.id} />}
      <div class="wb-stack">
        {" "}
        <Turns turns={item.history} isRaw={isRaw} />
        <Sections texts={item.inputs} raw={isRaw} />
        <Turns turns={item.turns} isRaw={isRaw} />
        <section class="wb-card" aria-label="Answer">
          <Sections texts={[["Answer", item.output]]} raw={isRaw} />
          {!item.output && <div class="wb-soft">The answer is empty.</div>}
        </section>
        {item.expected && <Sections texts={[["Expected", item.expected]]} raw={isRaw} />}
        <Sections texts={forJudges} raw={isRaw} />
      </div>
    </div>
  );
}

function ItemFiles({ id }: { id: string }) {
  return <Files files={useView<AttachedFile[]>("files", { item: id }) ?? []} />;
}

function Turns({ turns, isRaw }: { turns: Turn[]; isRaw: boolean }) {
  return (
    <>
      {turns.map(({ speaker, text, calls }, index) => (
        <div key={index} class="wb-turn" data-speaker={speaker}>
          {(text || !calls.length) && <Sections texts={[[speaker, text]]} raw={isRaw} />}
          {calls.length > 0 && <Trace steps={calls} others={[]} />}
        </div>
      ))}
    </>
  );
}
