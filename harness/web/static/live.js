// While a page marks its main part as live, fetch it again and swap it in, keeping focus, scrolling and open details.
async function refresh() {
  const shown = document.querySelector("[data-live]");
  if (!shown) return;
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const fresh = page.getElementById(shown.id);
      if (fresh) swap(shown, fresh);
      document.getElementById("news").textContent = page.title === document.title ? "" : page.title;
      document.title = page.title;
    }
  } catch {
    // The server is away for a moment. The next turn tries again.
  }
  setTimeout(refresh, 1500);
}

function swap(shown, fresh) {
  const parts = (root) => [...root.querySelectorAll("a, summary, details, [tabindex]")];
  const before = parts(shown).map((part) => [part === document.activeElement, part.scrollLeft, part.scrollTop, part.open]);
  shown.replaceWith(fresh);
  parts(fresh).slice(0, before.length).forEach((part, index) => {
    const [focused, left, top, open] = before[index];
    if (open !== undefined) part.open = open;
    part.scrollTo(left, top);
    if (focused) part.focus({ preventScroll: true });
  });
}

setTimeout(refresh, 700);
