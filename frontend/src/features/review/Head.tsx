import { useState } from "preact/hooks";
import { Button } from "../../kit/Button";
import { Input } from "../../kit/Field";
import type { Item } from "./data";
import type { Place } from "./place";

interface HeadProps {
  item: Item;
  total: number;
  place: Place;
  isRaw: boolean;
  onRaw: () => void;
  /** Called when Enter ends the rater's name. */
  onNamed: () => void;
}

/** The rating form's top line: progress, the rater, and the way to other answers. */
export function Head({ item, total, place, isRaw, onRaw, onNamed }: HeadProps) {
  const [name, setName] = useState(place.rater);
  const { index, rated } = item;
  return (
    <>
      <span>{`Answer ${index + 1} of ${total} · ${rated} rated`}</span>
      <span class="wb-grow wb-soft" role="status">
        {place.saving}
      </span>
      <div class="wb-rater">
        <Input
          label="Rater"
          placeholder="Your name"
          value={name}
          onInput={setName}
          onBlur={() => place.rename(name.trim())}
          onEnter={onNamed}
        />
      </div>
      <div class="wb-row">
        <Button
          kind="icon"
          label="Previous answer"
          repeats
          blocked={index === 0 && "This is the first answer."}
          onClick={() => place.go(index - 1)}
        >
          ←
        </Button>
        <Button
          kind="icon"
          label="Next answer"
          repeats
          blocked={index === total - 1 && "This is the last answer."}
          onClick={() => place.go(index + 1)}
        >
          →
        </Button>
        <Button pressed={isRaw} hint="Show the texts unformatted" onClick={onRaw}>
          Raw
        </Button>
      </div>
    </>
  );
}
