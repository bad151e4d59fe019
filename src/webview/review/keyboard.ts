/**
 * Applies an update that may remove the button in use. The keyboard then goes to the nearest group that is still
 * there, or to the composer; never to another button, which a second Enter would press.
 */
export function keepingKeyboard(update: () => void): void {
  const focused = document.hasFocus() ? document.activeElement : null;
  const group = focused?.closest<HTMLElement>("[data-keeps-keyboard]");
  update();
  if (!group) return;
  requestAnimationFrame(() => {
    if (focused?.isConnected || !document.hasFocus() || document.activeElement !== document.body) return;
    (group.isConnected ? group : document.querySelector<HTMLElement>(".footer textarea"))?.focus();
  });
}
