// Keeps typed edits from being lost. An action button waits until they are saved, and leaving the page asks first.
"use strict";

const EDITED = "form[id$='_form'], form[data-edits]";
// A form that came back with an error, or from its preview, holds edits that were never saved.
let edited = document.querySelector(".errornote, #not-saved") && document.querySelector(EDITED);
let submitted = null;

// Whether a field differs from what the server sent. Back restores what was typed without any event.
// refresh.js uses this too.
function holdsEntries(part) {
  return [...part.querySelectorAll("input, textarea, select:not([multiple])")].some((field) => {
    if (field.options) return field.selectedIndex > 0 ? !field.selectedOptions[0].defaultSelected : [...field.options].slice(1).some((option) => option.defaultSelected);
    return ["checkbox", "radio"].includes(field.type) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
  });
}

const unsavedForm = () => edited || [...document.querySelectorAll(EDITED)].find(holdsEntries);

document.addEventListener("input", (event) => {
  edited = event.target.closest(EDITED) || edited;
});
// The autocomplete widget announces its changes only through jQuery.
window.django?.jQuery?.(document).on("select2:select select2:clear", (event) => {
  edited = event.target.closest(EDITED) || edited;
});

document.addEventListener("submit", (event) => {
  const unsaved = unsavedForm();
  if (unsaved && event.target.closest(".object-tools")) {
    event.preventDefault();
    const note = document.querySelector(".unsaved-note") || document.createElement("p");
    note.className = "errornote unsaved-note";
    note.setAttribute("role", "alert");
    note.textContent = `Save your changes first. Then choose “${event.submitter.textContent}” again.`;
    unsaved.prepend(note);
  } else {
    submitted = event.target;
  }
});

window.addEventListener("beforeunload", (event) => {
  const unsaved = unsavedForm();
  if (unsaved && unsaved !== submitted) event.preventDefault();
});
window.addEventListener("pageshow", () => (submitted = null));
