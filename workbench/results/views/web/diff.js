// Which words of an answer differ from the baseline's.

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}_])+|\s+|[^]/gu;
const MOST_STEPS = 4e6; // of a comparison; past it, all between the shared ends counts as changed

/**
 * Each text in runs, and whether each run is missing from the other text.
 * @param {string} before
 * @param {string} after
 * @returns {[string, boolean][][]}
 */
function wordDiff(before, after) {
  const [a, b] = [before, after].map((text) => Array.from(text.match(WORD) ?? []));
  const [inA, inB] = [a, b].map((words) => words.map(() => true));
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < Math.min(endA, endB) && a[start] === b[start]; start++) inA[start] = inB[start] = false;
  while (start < Math.min(endA, endB) && a[endA - 1] === b[endB - 1]) inA[--endA] = inB[--endB] = false;
  const [rows, width] = [endA - start, endB - start + 1];
  if (rows * width <= MOST_STEPS) {
    const shared = new Uint16Array((rows + 1) * width); // the longest common run from each pair on
    for (let i = rows - 1; i >= 0; i--) {
      for (let j = width - 2, at = i * width + j; j >= 0; j--, at--) {
        const same = a[start + i] === b[start + j];
        shared[at] = same ? shared[at + width + 1] + 1 : Math.max(shared[at + width], shared[at + 1]);
      }
    }
    for (let [i, j] = [0, 0]; i < rows && j < width - 1; ) {
      if (a[start + i] === b[start + j]) inA[start + i++] = inB[start + j++] = false;
      else if (shared[(i + 1) * width + j] >= shared[i * width + j + 1]) i++;
      else j++;
    }
  }
  return [runsOf(a, inA), runsOf(b, inB)];
}

/**
 * A lone space between two changes is part of one.
 * @param {string[]} words @param {boolean[]} changed
 */
function runsOf(words, changed) {
  /** @type {[string, boolean][]} */
  const runs = [];
  words.forEach((word, index) => {
    const differs = changed[index] || Boolean(word === " " && changed[index - 1] && changed[index + 1]);
    const last = runs[runs.length - 1];
    if (last?.[1] === differs) last[0] += word;
    else runs.push([word, differs]);
  });
  return runs;
}
