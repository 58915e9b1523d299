// Keeps a page current while it waits for background work. It replaces only read-only text, and it reloads the
// page only if nothing on it has been typed, checked or chosen.
"use strict";

(() => {
  const READ_ONLY = "#result_list td[class*='field-'], #content .readonly, .read-only-table td";
  const note = document.getElementById("waiting");
  let touched = false;
  let delay = 2000;

  for (const type of ["input", "change"]) document.addEventListener(type, () => (touched = true));
  window.django?.jQuery?.(document).on("select2:open", () => (touched = true));

  const isInUse = () =>
    touched ||
    document.activeElement.matches("select, textarea, input:not(#searchbar)") ||
    holdsEntries(document.getElementById("content")); // from unsaved.js

  const cellsOf = (page) => [...page.querySelectorAll(READ_ONLY)].filter((cell) => !cell.querySelector("input, select, textarea"));
  const rowsOf = (page) => [...page.querySelectorAll("#result_list tbody tr")].map((row) => row.querySelector(".action-select")?.value ?? row.cells[0].textContent);
  const say = (text) => note.firstChild.textContent === text || (note.firstChild.textContent = text);

  function update(fresh) {
    const [cells, freshCells] = [cellsOf(document), cellsOf(fresh)];
    const hasSameRows = cells.length === freshCells.length && rowsOf(document).join() === rowsOf(fresh).join();
    if (hasSameRows) {
      cells.forEach((cell, index) => {
        if (cell.innerHTML !== freshCells[index].innerHTML && !cell.contains(document.activeElement)) {
          cell.replaceChildren(...freshCells[index].childNodes);
        }
      });
    }
    const isOver = !fresh.getElementById("waiting");
    if (hasSameRows && !isOver) return true;
    if (!isInUse()) location.reload();
    else say(isOver ? "The work has ended. Your entries are kept until you refresh. " : "There is more to show. Your entries are kept until you refresh. ");
    return !isOver;
  }

  async function poll() {
    if (!document.hidden) {
      const response = await fetch(location.href).catch(() => null);
      if (response?.redirected) return say("This page has stopped updating. "); // such as when the session ends
      if (response?.ok && !update(new DOMParser().parseFromString(await response.text(), "text/html"))) return;
      delay = Math.min(delay * 1.1, 20000);
    }
    setTimeout(poll, delay);
  }

  say("Work is under way, and this page updates itself. ");
  setTimeout(poll, delay);
})();
