/** The suite's graders with their pass rates, and its judge. */

import { Button } from "../kit/Button";
import { counted } from "../kit/words";
import type { GraderList, Judge } from "./data";

/** Stands for the judge where a grader's key would be. */
export const JUDGE = "judge";

interface SidebarProps {
  list: GraderList;
  judge: Judge;
  current?: string;
  onOpen: (key: string) => void;
  onAdd: () => void;
}

export function Sidebar({ list, judge, current, onOpen, onAdd }: SidebarProps) {
  const own = `${counted(list.own_graders, "more grader")} in ${counted(list.cases_with_own, "single case")}`;
  return (
    <nav class="wb-graders" aria-label="Graders">
      <div class="wb-label">Graders</div>
      {list.graders.map(({ key, label, title, rate, is_edited, has_problem }) => (
        <Entry
          key={key}
          name={label}
          about={title}
          rate={rate}
          isEdited={is_edited}
          hasProblem={has_problem}
          isCurrent={key === current}
          onClick={() => onOpen(key)}
        />
      ))}
      <Button kind="link" onClick={onAdd}>
        + Add a grader
      </Button>
      {list.own_graders > 0 && (
        <div class="wb-help">{`${own}. Edit those in the cases' file.`}</div>
      )}
      <div class="wb-label">Judge</div>
      <Entry
        name={judge.name || "No judge"}
        about={judge.name ? "The suite's judge" : "Set one"}
        isEdited={judge.is_edited}
        hasProblem={Object.keys(judge.problems).length > 0}
        isCurrent={current === JUDGE}
        onClick={() => onOpen(JUDGE)}
      />
    </nav>
  );
}

interface EntryProps {
  name: string;
  about: string;
  rate?: string;
  isEdited: boolean;
  hasProblem: boolean;
  isCurrent: boolean;
  onClick: () => void;
}

function Entry({ name, about, rate, isEdited, hasProblem, isCurrent, onClick }: EntryProps) {
  return (
    <button
      type="button"
      class="wb-item wb-grader-entry"
      aria-current={isCurrent}
      onClick={onClick}
    >
      <span class="wb-grow">
        {name}
        {isEdited && <span title="Not saved">{"\u00a0•"}</span>}
        <small>{about}</small>
      </span>
      {hasProblem ? (
        <span class="wb-toned" data-tone="fail" role="img" aria-label="not valid">
          ✗
        </span>
      ) : (
        <span class="wb-soft" title="The share of the stored answers that pass this grader">
          {rate}
        </span>
      )}
    </button>
  );
}
