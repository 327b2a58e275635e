import { useBackend } from "../kernel/backend";
import { Menu, MenuItem } from "../kit/Popover";

const FORMATS = [
  ["xlsx", "Excel workbook"],
  ["csv", "CSV"],
  ["jsonl", "JSON Lines"],
  ["html", "Web page"],
];

/** Downloads the results that are picked. */
export function Export() {
  const backend = useBackend();
  const download = async (suffix: string) => {
    const outcome = await backend.act<{ name: string; base64: string }>("export", { suffix });
    if (!outcome.ok) return;
    const bytes = Uint8Array.from(atob(outcome.value.base64), (letter) => letter.charCodeAt(0));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([bytes]));
    link.download = outcome.value.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
  return (
    <Menu label="Export" kind="plain">
      {FORMATS.map(([suffix, name]) => (
        <MenuItem key={suffix} onClick={() => download(suffix)}>
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
}
