// htmx swaps a ranking in place, and only the newest request counts. Until it arrives, the page's links and
// hidden fields are out of date, so this keeps what the reader chose in the meantime. It also reports failures.
const view = document.getElementById("view");
const filter = document.getElementById("filter");
const failure = document.getElementById("failure");
let pending = null; // the URL on its way

// Typing sends its request after a pause. By then, a click may have asked for the same thing.
view.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt === filter.form && pending?.searchParams.get("q") === filter.value) event.preventDefault();
});

view.addEventListener("htmx:configRequest", ({ detail }) => {
  const url = new URL(detail.elt.href ?? pending ?? `${filter.form.action}?${new URLSearchParams(detail.formData)}`);
  url.searchParams.delete("q");
  if (filter.value) url.searchParams.set("q", filter.value);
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
