// The form: lists that can be typed in and cleared, and an answer that stays in view.
(() => {
  const isList = (target) => target.matches?.("input.mantine-Select-input");
  let searching; // The list whose text the visitor has begun to type.

  function clear(list) {
    list.closest(".mantine-Select-root").querySelector("button[aria-label^='Clear']")?.click();
  }

  // A list shows its value as text. The first key replaces that text, or clears the value.
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!isList(target)) return;
    if (key === "Enter" && searching === target) {
      // Mantine forgets its marked option when the form is redrawn, and then ignores Enter.
      event.stopPropagation();
      (document.querySelector("[data-combobox-selected]") ?? document.querySelector("[role=option]"))?.click();
    }
    if (["Enter", "Escape", "Tab"].includes(key)) searching = undefined;
    if (searching === target || event.ctrlKey || event.metaKey) return;
    if (key === "Backspace" || key === "Delete") {
      event.preventDefault();
      clear(target);
    } else if (key.length === 1) {
      searching = target;
      target.select();
    }
  }, true);
  document.addEventListener("click", ({ target }) => {
    searching = undefined;
    if (isList(target)) target.select();
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open &&= menu.contains(target);
  });

  // While the visitor edits and the answer is off the screen, a bar at the bottom repeats it.
  window.pqbudgetEcho = () => {
    const echo = document.getElementById("echo");
    const answer = document.querySelector(".panel .headline, .panel .problem");
    if (!echo) return;
    const { top, bottom } = answer?.getBoundingClientRect() ?? {};
    const isEditing = Boolean(document.activeElement?.closest(".form"));
    echo.classList.toggle("shown", isEditing && (top < 0 || bottom > innerHeight));
    echo.classList.toggle("stale", Boolean(answer?.closest("[aria-busy]")));
    const text = answer?.textContent ?? "";
    if (echo.textContent !== text) echo.textContent = text;
  };
  for (const type of ["focusin", "focusout", "scroll", "toggle"]) {
    document.addEventListener(type, () => setTimeout(window.pqbudgetEcho), { capture: true, passive: true });
  }
})();
