// htmx swaps a ranking in place, and only the newest request counts. Until it arrives, the page's links and
// hidden fields are out of date, so this keeps what the reader chose in the meantime. It also reports failures.
const view = document.getElementById("view");
const filter = document.getElementById("filter");
const failure = document.getElementById("failure");
let pending = null; // the URL on its way

function setParameter(url, name, value) {
  url.searchParams.delete(name);
  if (value) url.searchParams.set(name, value);
}

// Typing sends its request after a pause. By then, a click may have asked for the same thing.
view.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt === filter.form && pending?.searchParams.get("q") === filter.value) event.preventDefault();
});

view.addEventListener("htmx:configRequest", ({ detail }) => {
  const url = new URL(pending ?? detail.elt.href ?? `${filter.form.action}?${new URLSearchParams(detail.formData)}`);
  // Of a link that is out of date, only the parameter that its control sets still counts.
  const own = detail.elt.closest("[data-sets]")?.dataset.sets;
  if (pending && own) setParameter(url, own, new URL(detail.elt.href).searchParams.get(own));
  setParameter(url, "q", filter.value);
  pending = url;
  detail.path = url.pathname + url.search;
  for (const name of [...detail.formData.keys()]) detail.formData.delete(name);
  failure.hidden = true;
});

view.addEventListener("htmx:beforeOnLoad", () => (pending = null));

for (const name of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  view.addEventListener(name, ({ detail }) => {
    pending = null;
    failure.querySelector("a").href = detail.requestConfig.path;
    failure.hidden = false;
  });
}
