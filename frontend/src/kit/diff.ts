/** Which words of one text differ from another's. */

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}_])+|\s+|./gsu;
const MOST_STEPS = 4e6; // of a comparison; past it, all between the shared ends counts as changed

/** A stretch of a text, and whether the other text lacks it. */
export interface Stretch {
  text: string;
  differs: boolean;
}

/** Split `text` into the stretches that `other` has too, and those that it lacks. */
export function wordDiff(text: string, other: string): Stretch[] {
  const words = text.match(WORD) ?? [];
  const differs = missingFrom(other.match(WORD) ?? [], words);
  const stretches: Stretch[] = [];
  words.forEach((word, index) => {
    const joinsChanges = word === " " && differs[index - 1] && differs[index + 1];
    const isChanged = Boolean(differs[index] || joinsChanges);
    const last = stretches.at(-1);
    if (last?.differs === isChanged) last.text += word;
    else stretches.push({ text: word, differs: isChanged });
  });
  return stretches;
}

/** For each of `words`, whether it is outside their longest common subsequence with `others`. */
function missingFrom(others: string[], words: string[]): boolean[] {
  const shortest = Math.min(words.length, others.length);
  let start = 0;
  while (start < shortest && words[start] === others[start]) start++;
  let end = 0;
  while (start + end < shortest && words.at(-1 - end) === others.at(-1 - end)) end++;
  const missing = words.map((_, index) => index >= start && index < words.length - end);

  const mine = words.slice(start, words.length - end);
  const theirs = others.slice(start, others.length - end);
  const width = theirs.length + 1;
  if (mine.length * width > MOST_STEPS) return missing;
  const common = new Uint16Array((mine.length + 1) * width); // its length from each pair on
  for (let i = mine.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      const at = i * width + j;
      if (mine[i] === theirs[j]) common[at] = common[at + width + 1] + 1;
      else common[at] = Math.max(common[at + width], common[at + 1]);
    }
  }
  let i = 0;
  let j = 0;
  while (i < mine.length && j < theirs.length) {
    if (mine[i] === theirs[j]) {
      missing[start + i] = false;
      i++;
      j++;
    } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) i++;
    else j++;
  }
  return missing;
}
