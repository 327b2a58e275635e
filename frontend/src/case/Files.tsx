import { useState } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Dialog } from "../kit/Dialog";
import { Badge } from "../kit/status";

/** One of the view `files`: a picture, or a PDF with a picture of each page. */
export interface AttachedFile {
  name: string;
  pages: string[];
  /** Says which pages are left out, if any are. */
  note?: string;
}

/** The open case's attachments. */
export function CaseFiles({ caseId }: { caseId: string }) {
  return <Files files={useView<AttachedFile[]>("files", { case_id: caseId }) ?? []} />;
}

/** Every page of some files. A click shows a file at full size. */
export function Files({ files }: { files: AttachedFile[] }) {
  const [open, setOpen] = useState<AttachedFile | null>(null);
  const nameOf = ({ name, pages }: AttachedFile, index: number) =>
    pages.length > 1 ? `${name}, page ${index + 1}` : name;
  return (
    <div class="wb-files">
      {files.map((file) => [
        file.pages.map((source, index) => (
          <button key={index} type="button" title="Show at full size" onClick={() => setOpen(file)}>
            <img src={source} alt={nameOf(file, index)} />
          </button>
        )),
        !file.pages.length && <Badge key="name">{file.name}</Badge>,
        file.note && <Badge key="note">{file.note}</Badge>,
      ])}
      {open && (
        <Dialog title={open.name} size="large" onClose={() => setOpen(null)}>
          {open.pages.map((source, index) => (
            <img key={index} class="wb-page" src={source} alt={nameOf(open, index)} />
          ))}
        </Dialog>
      )}
    </div>
  );
}
