import { readable } from "../kit/words";

/** A name that may wrap after its punctuation, and so not in the middle of a word. */
export function Name({ text }: { text: string }) {
  const parts = readable(text).split(/(?<=[_/@,=])/);
  return <>{parts.flatMap((part, index) => (index ? [<wbr key={index} />, part] : [part]))}</>;
}
