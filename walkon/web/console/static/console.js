// Conveniences only: every page works without them.
"use strict";

const on = (event, selector, act) =>
  document.addEventListener(event, (happened) => {
    const found = happened.target.closest?.(selector);
    if (found) act(found, happened);
  });

on("keydown", "[data-sends]", (box, key) => {
  if (key.key !== "Enter" || key.shiftKey || key.isComposing) return;
  key.preventDefault();
  box.form.requestSubmit();
});

let unsaved = false;
on("input", "[data-guarded]", () => (unsaved = true));
addEventListener("beforeunload", (leaving) => unsaved && leaving.preventDefault());

on("submit", "form[method=post]:not([hx-post])", (form, submit) => {
  if (form.ariaBusy || (form.dataset.sure && !confirm(form.dataset.sure))) return submit.preventDefault();
  form.ariaBusy = "true";
  unsaved = false;
});
// The back button may bring a page back just as it was left.
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

on("input", ".editor textarea", (editor) => {
  const lines = editor.value.split("\n").length;
  editor.rows = Math.max(lines + 1, 16);
  editor.previousElementSibling.replaceChildren(...Array.from({ length: lines }, () => document.createElement("li")));
});

on("click", "[data-line]", (link, click) => {
  const editor = document.querySelector(".editor textarea");
  const lines = editor.value.split("\n").slice(0, link.dataset.line);
  const end = lines.join("\n").length;
  click.preventDefault();
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(end - lines.at(-1).length, end);
  editor.previousElementSibling.children[lines.length - 1]?.scrollIntoView({ block: "center" });
});

on("change", "input[name=handoff]", (box) => (box.form.elements.handoff_to.value = "some"));

on("htmx:afterRequest", "form[hx-post]", (form, { detail }) => {
  if (!detail.successful) return;
  if (form.id === "message") form.reset();
  if ("once" in form.dataset) for (const button of form.querySelectorAll("button")) button.disabled = true;
});

// The playground follows a reply as it grows, unless the reader has scrolled up.
const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
let follows = true;
on("htmx:beforeSwap", "#rounds", (rounds, { target }) => {
  follows = target === rounds || scrollY + innerHeight > document.documentElement.scrollHeight - 80;
});
on("htmx:afterSettle", "#rounds", () => follows && toEnd());
if (document.querySelector("#rounds")) toEnd();

// On a phone the menu and the tabs are wider than the screen.
for (const { parentElement: row, offsetLeft, offsetWidth } of document.querySelectorAll("nav > [aria-current]"))
  row.scrollLeft = offsetLeft - (row.clientWidth - offsetWidth) / 2;

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const trouble = document.querySelector("#trouble");
  const isPlain = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  trouble.hidden = Boolean(detail.successful) || detail.xhr.status === 204;
  trouble.textContent = isPlain ? detail.xhr.responseText : "The bot did not answer. Reload the page to try again.";
});
