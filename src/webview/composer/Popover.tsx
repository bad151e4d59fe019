import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface PopoverProps {
  role: "menu" | "dialog";
  /** Names the button and what it opens. */
  label: string;
  face: ComponentChildren;
  onOpen?(): void;
  children: ComponentChildren;
}

/** A button in the composer's bar that opens something above it. Using any button in there closes it. */
export function Popover({ role, label, face, onOpen, children }: PopoverProps) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const popup = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (open) (popup.current?.querySelector<HTMLElement>("[aria-checked=true]") ?? popup.current)?.focus();
  }, [open]);

  const close = () => {
    setOpen(false);
    if (popup.current?.contains(document.activeElement)) button.current?.focus();
  };
  const behaviour = {
    role,
    "aria-label": label,
    onClick: (event: MouseEvent) => (event.target as Element).closest("button") && close(),
    onFocusOut({ relatedTarget }: FocusEvent) {
      if (relatedTarget !== button.current && !popup.current?.contains(relatedTarget as Node)) setOpen(false);
    },
    onKeyDown(event: KeyboardEvent) {
      if (event.key === "Escape") close();
      else if (!moveFocus(event, [...(popup.current?.querySelectorAll("button") ?? [])])) return;
      event.preventDefault();
    },
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        class="picker"
        aria-label={label}
        title={label}
        aria-haspopup={role}
        aria-expanded={open}
        onClick={() => {
          if (!open) onOpen?.();
          setOpen(!open);
        }}
        onKeyDown={(event) => open && behaviour.onKeyDown(event)}
      >
        {face}
      </button>
      {open && (
        <div ref={popup} class="popup" tabIndex={-1} {...behaviour}>
          {children}
        </div>
      )}
    </>
  );
}

/** Moves the focus through `items` on Up and Down. False for any other key. */
export function moveFocus(event: KeyboardEvent, items: HTMLElement[]): boolean {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return false;
  const at = items.indexOf(document.activeElement as HTMLElement);
  items.at(event.key === "ArrowDown" ? (at + 1) % items.length : Math.max(at, 0) - 1)?.focus();
  return true;
}
