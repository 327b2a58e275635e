/** A count with its noun, in the singular or the plural. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const AXES = /@[\w.]+=[^\s,]+(?:,[\w.]+=[^\s,]+)*/g;

/** One of our sentences, or a name, with each column of a sweep named in words. */
export function readable(text: string): string {
  const inWords = (pair: string) => {
    const [axis, value] = pair.split(/=(.*)/);
    return axis === "model" ? value.replace(/^[^:]*:/, "") : `${axis.split(".").pop()} ${value}`;
  };
  return text.replace(AXES, (axes) => ` · ${axes.slice(1).split(",").map(inWords).join(" · ")}`);
}
