// Runs in the panel's page, and notes when things reach the screen.
(() => {
  const probe = { painted: [], longTasks: [], keys: [], enters: [], clicks: [] };
  window.probe = probe;
  const wallClock = (event) => Date.now() - (performance.now() - event.timeStamp);

  // A task posted from an animation frame runs once that frame has been painted.
  function afterPaint(read, note) {
    requestAnimationFrame(() => {
      const value = read();
      scheduler.postTask(() => note(value), { priority: "user-blocking" });
    });
  }

  function lastToken() {
    const list = document.querySelector(".content");
    const walker = document.createTreeWalker(list, NodeFilter.SHOW_TEXT);
    walker.currentNode = list.lastElementChild;
    for (let steps = 0; steps < 20 && walker.previousNode(); steps++) {
      const number = /t(\d+)\D*$/.exec(walker.currentNode.nodeValue.slice(-30))?.[1];
      if (number) return Number(number);
    }
    return -1;
  }

  let isPending = false;
  new MutationObserver(() => {
    if (isPending) return;
    isPending = true;
    const read = () => {
      isPending = false;
      return lastToken();
    };
    afterPaint(read, (token) => probe.painted.push({ token, at: Date.now() }));
  }).observe(document.querySelector(".content"), { subtree: true, childList: true, characterData: true });

  new PerformanceObserver((list) => {
    probe.longTasks.push(...list.getEntries().map((task) => task.duration));
  }).observe({ type: "longtask" });

  const onKey = (event) => {
    if (event.key === "Enter") probe.enters.push(wallClock(event));
    else afterPaint(Boolean, () => probe.keys.push(performance.now() - event.timeStamp));
  };
  document.addEventListener("keydown", onKey, { capture: true });
  document.addEventListener("click", (event) => probe.clicks.push(wallClock(event)), { capture: true });
})();
