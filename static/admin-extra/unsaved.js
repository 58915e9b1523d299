// Keeps typed edits from being lost. An action button waits until they are saved, and leaving the page asks first.
"use strict";

const EDITED = "form[id$='_form'], form[data-edits]";
// A form that came back with an error holds edits that were never saved.
let unsaved = document.querySelector(".errornote") && document.querySelector(EDITED);

document.addEventListener("input", (event) => {
  unsaved = event.target.closest(EDITED) || unsaved;
});
// The autocomplete widget announces its changes only through jQuery.
window.django?.jQuery?.(document).on("select2:select select2:clear", (event) => {
  unsaved = event.target.closest(EDITED) || unsaved;
});

document.addEventListener("submit", (event) => {
  const tools = event.target.closest(".object-tools");
  if (unsaved && tools) {
    event.preventDefault();
    const note = document.querySelector(".unsaved-note") || document.createElement("p");
    note.className = "errornote unsaved-note";
    note.setAttribute("role", "alert");
    note.textContent = `Save your changes first. Then choose “${event.submitter.textContent}” again.`;
    unsaved.prepend(note);
  } else if (event.target === unsaved) {
    unsaved = null;
  }
});

window.addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
