/** Buttons that open a small panel: a menu of actions, or a picker with controls in it. */

import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

const GAP = 6; // pixels

interface PopoverProps {
  /** What is picked here, such as "Variants". */
  label: string;
  /** What is picked now, shown in bold after the label. */
  value?: string;
  /** Shown in place of the label, which then only names the button. */
  face?: ComponentChildren;
  kind?: "picker" | "plain" | "link" | "icon";
  isMenu?: boolean;
  children: ComponentChildren;
}

const CloseContext = createContext(() => {});

/** The function that closes the popover around a component. */
export function useClose(): () => void {
  return useContext(CloseContext);
}

export function Popover({ label, value, face, kind = "picker", isMenu, children }: PopoverProps) {
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  useLayoutEffect(() => {
    if (button.current) button.current.popoverTargetElement = panel.current;
  }, []);
  useLayoutEffect(() => {
    if (!isOpen || !panel.current || !button.current) return;
    const opened = panel.current;
    const anchor = button.current;
    const observer = new ResizeObserver(() => place(opened, anchor));
    observer.observe(opened);
    const frame = requestAnimationFrame(() => (controlsIn(opened)[0] ?? opened).focus());
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
    };
  }, [isOpen]);

  const close = () => {
    panel.current?.hidePopover();
    button.current?.focus();
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        class="wb-button"
        data-kind={kind}
        aria-label={face ? label : undefined}
        aria-haspopup={isMenu ? "menu" : "dialog"}
        aria-expanded={isOpen}
        title={face ? label : value}
      >
        {face ?? label}
        {value && <b class="wb-clip"> {value}</b>}
        {kind !== "icon" && <span class="wb-caret" aria-hidden="true" />}
      </button>
      {/* biome-ignore lint/a11y: it has a role, which is chosen at run time */}
      <div
        ref={panel}
        popover="auto"
        tabIndex={-1}
        class="wb-popover"
        role={isMenu ? "menu" : "dialog"}
        aria-label={label}
        onBeforeToggle={(event) => setOpen((event as ToggleEvent).newState === "open")}
        onKeyDown={(event) => {
          if (event.key === "Escape") {
            event.stopPropagation();
            event.preventDefault();
            close();
          } else if (panel.current) moveFocus(panel.current, event);
        }}
      >
        {isOpen && <CloseContext.Provider value={close}>{children}</CloseContext.Provider>}
      </div>
    </>
  );
}

/** A popover of `MenuItem`s. With no `face` and `kind`, it is the usual three dots. */
export function Menu(props: Omit<PopoverProps, "isMenu">) {
  if (props.kind) return <Popover {...props} isMenu />;
  return <Popover {...props} kind="icon" face="⋯" isMenu />;
}

interface MenuItemProps {
  children: ComponentChildren;
  onClick: () => unknown;
  /** Why it cannot be chosen. */
  blocked?: string | false;
  /** Given for one of several choices. */
  checked?: boolean;
}

export function MenuItem({ children, onClick, blocked, checked }: MenuItemProps) {
  const close = useClose();
  const choose = () => {
    if (blocked) return;
    close();
    onClick();
  };
  const state =
    checked === undefined
      ? ({ role: "menuitem" } as const)
      : ({ role: "menuitemradio", "aria-checked": checked } as const);
  return (
    <button type="button" class="wb-item" aria-disabled={!!blocked} onClick={choose} {...state}>
      {children}
      {blocked && <small>{blocked}</small>}
    </button>
  );
}

function controlsIn(panel: HTMLElement): HTMLElement[] {
  return [...panel.querySelectorAll<HTMLElement>("button, input:enabled, select, textarea")];
}

function moveFocus(panel: HTMLElement, event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const target = event.target as HTMLElement;
  if (!step || !target.matches("button, [type=checkbox], [type=search]")) return;
  event.preventDefault();
  event.stopPropagation();
  const controls = controlsIn(panel);
  controls.at((controls.indexOf(target) + step) % controls.length)?.focus();
}

/** Put a panel under its button or, where there is more room, over it. */
function place(panel: HTMLElement, button: HTMLElement): void {
  const anchor = button.getBoundingClientRect();
  const below = innerHeight - anchor.bottom - 2 * GAP;
  const above = anchor.top - 2 * GAP;
  const opensDown = below >= Math.min(panel.scrollHeight, above);
  const left = Math.min(anchor.left, innerWidth - panel.offsetWidth - GAP);
  panel.style.maxHeight = `${opensDown ? below : above}px`;
  panel.style.left = `${Math.max(GAP, left)}px`;
  panel.style.top = opensDown ? `${anchor.bottom + GAP}px` : "auto";
  panel.style.bottom = opensDown ? "auto" : `${innerHeight - anchor.top + GAP}px`;
}
