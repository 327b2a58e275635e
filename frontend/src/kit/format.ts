/** Reading a model's text as what it was meant to be: JSON, or Markdown. */

import MarkdownIt from "markdown-it";

/** A number as it was written, since 1.10 and a long id would not survive as JavaScript's. */
export class Numeral {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export type Data = string | boolean | null | Numeral | Data[] | { [key: string]: Data };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;
const FENCED = /^```(?:json)?\s*\n([\s\S]*)\n```$/i;

/** The object or list that a text is, or undefined if it is neither. */
export function dataIn(text: string): Data | undefined {
  const trimmed = text.trim();
  const json = FENCED.exec(trimmed)?.[1] ?? trimmed;
  if (!/^\s*[[{]/.test(json)) return undefined;
  try {
    JSON.parse(json);
  } catch {
    return undefined;
  }
  // Each number is read as its position among the numbers, which leads back to its spelling.
  const spellings: string[] = [];
  const numbered = json.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? token : String(spellings.push(token) - 1),
  );
  return JSON.parse(numbered, (_key, value) =>
    typeof value === "number" ? new Numeral(spellings[value]) : value,
  );
}

export function isScalar(data: Data): data is string | boolean | null | Numeral {
  return data === null || typeof data !== "object" || data instanceof Numeral;
}

// No HTML passes and no image loads. Entities and link definitions stay as they were written.
const renderer = new MarkdownIt({ html: false, breaks: true }).disable([
  "image",
  "entity",
  "reference",
]);
renderer.renderer.rules.link_open = (tokens, index, options, _env, self) => {
  tokens[index].attrSet("target", "_blank");
  tokens[index].attrSet("rel", "noopener noreferrer");
  return self.renderToken(tokens, index, options);
};

export function markdown(text: string): string {
  return renderer.render(text);
}

/** Whether a text has Markdown's marks. One that has none is shown as it is, as code must be. */
export function looksLikeMarkdown(text: string): boolean {
  const block = /^ {0,3}(#{1,6} \S|[-*] \S|\d+\. \S|> |```|\|.+\|\s*$)/m;
  const inline = /(^|\s)\*\*\S[^\n]*\*\*|`[^`\n]+`|\]\(https?:/;
  return block.test(text) || inline.test(text);
}
