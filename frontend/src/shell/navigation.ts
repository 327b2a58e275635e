/** Where the user is on the screen. None of it is in the kernel, and none is saved. */

import { batch, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Sort } from "../results/table";

export const PLACES = ["Results", "Prompts", "Cases", "Graders", "Analysis"] as const;
export type Place = (typeof PLACES)[number];

/** A cell of the matrix. With no variant, it is the one that matters most in its row. */
export interface CellAddress {
  caseId: string;
  variant?: string;
  /** Which of its lines is meant, where a case shows in several groups. */
  line?: number;
}

export class Navigation {
  readonly place = signal<Place>("Results");
  /** The cell that the keyboard is on. */
  readonly cursor = signal<CellAddress | null>(null);
  readonly isCaseOpen = signal(false);
  /** The variants whose answers the user has chosen to see, by their position in the open case. */
  readonly sideBySide = signal<string[]>([]);
  readonly filter = signal("All cases");
  readonly sort = signal<Sort>("Suite order");
  readonly search = signal("");
  readonly isGrouped = signal(false);
  readonly showsAnswers = signal(true);
  /** The cases behind a figure that was clicked, to which the matrix is narrowed. */
  readonly only = signal<{ label: string; ids: Set<string> } | null>(null);
  /** The ids of the cases that the matrix shows, or null if it shows all. */
  readonly filteredIds = signal<string[] | null>(null);
  /** The variant that is open in Prompts. */
  readonly variant = signal("");
  /** Whether Results shows one output at a time. It is null until the kernel has said. */
  readonly isReading = signal<boolean | null>(null);
  /** The section that is open in Analysis. With none, it is the first. */
  readonly section = signal("");
  /** The failure mode that is open there. */
  readonly mode = signal("");

  read(): void {
    batch(() => {
      this.place.value = "Results";
      this.isReading.value = true;
    });
  }

  showMatrix(): void {
    batch(() => {
      this.place.value = "Results";
      this.isReading.value = false;
    });
  }

  showModes(): void {
    batch(() => {
      this.place.value = "Analysis";
      this.section.value = "";
    });
  }

  openCase(caseId: string, variant?: string): void {
    batch(() => {
      this.showMatrix();
      this.cursor.value = { caseId, variant };
      this.isCaseOpen.value = true;
    });
  }

  showCases(label: string, ids: string[]): void {
    batch(() => {
      this.showMatrix();
      this.filter.value = "All cases";
      this.search.value = "";
      this.only.value = { label, ids: new Set(ids) };
    });
  }

  editVariant(name: string): void {
    batch(() => {
      this.place.value = "Prompts";
      this.variant.value = name;
    });
  }
}

export const NavigationContext = createContext(new Navigation());

export function useNavigation(): Navigation {
  return useContext(NavigationContext);
}
