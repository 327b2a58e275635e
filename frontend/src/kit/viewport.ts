/** Drawing only the rows or columns of one size that can be seen. */

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export interface Viewport {
  top: number;
  left: number;
  width: number;
  height: number;
}

/** The size and scroll position of an element. */
export function useViewport(element: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState({ top: 0, left: 0, width: 1000, height: 800 });
  useLayoutEffect(() => {
    const node = element.current;
    if (!node) return;
    const measure = () => {
      if (!node.clientWidth) return; // it is hidden
      const { scrollTop, scrollLeft, clientWidth, clientHeight } = node;
      setViewport({ top: scrollTop, left: scrollLeft, width: clientWidth, height: clientHeight });
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(node);
    node.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      node.removeEventListener("scroll", measure);
    };
  }, [element]);
  return viewport;
}

const BLOCK = 8; // the range moves by this many items, so that most scrolls redraw nothing

/** The indexes of the items to draw, out of `count` that are each `size` pixels long. */
export function visible(count: number, size: number, offset: number, length: number): number[] {
  const first = Math.max(0, (Math.floor(offset / size / BLOCK) - 1) * BLOCK);
  const end = Math.min(count, first + Math.ceil(length / size) + 3 * BLOCK);
  return Array.from({ length: Math.max(0, end - first) }, (_, index) => first + index);
}
