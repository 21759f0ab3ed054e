// The server makes every page. This script sends forms without leaving the page, so that keys
// pressed while it waits are kept, and are applied in order.

const waiting = [];
let busy = false;
let isPageDue = false; // the page is about to be replaced
let autosave;

const isField = (element) => element.matches("textarea, input:not([type=checkbox])");
const isEdited = (field) => field.value !== field.defaultValue;
const editedFields = () => [...document.querySelectorAll("[data-if-edited]")].filter(isEdited);
const complain = (text) => (document.getElementById("problem").textContent = text);

async function enqueue(step) {
  waiting.push(step);
  if (busy) return;
  busy = true;
  while (waiting.length) {
    document.documentElement.ariaBusy = "true";
    try {
      await waiting.shift()();
    } catch (error) {
      waiting.length = 0; // later keys were meant for a page that did not come
      const isDown = error instanceof TypeError;
      complain(isDown ? "Not saved: the desk has stopped. Run labkit mark again. Earlier entries are safe." : error.message);
    }
  }
  busy = false;
  document.documentElement.ariaBusy = "false";
}

async function pageOf(response) {
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return new DOMParser().parseFromString(text, "text/html");
}

function show(page, address) {
  const isNew = address !== location.href;
  const opened = [...document.querySelectorAll("details[id][open]")].map((part) => part.id);
  const scrolled = [...document.querySelectorAll("main > *")].map((part) => part.scrollTop);
  document.title = page.title;
  document.body.replaceWith(page.body);
  if (isNew) {
    history.pushState(null, "", address);
    scrollTo(0, 0);
  } else {
    opened.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
    document.querySelectorAll("main > *").forEach((part, at) => (part.scrollTop = scrolled[at]));
  }
  suggest();
}

// A quiet save leaves the page as it is, so that the marker can go on typing.
async function send(id, button, quiet = false) {
  clearTimeout(autosave);
  isPageDue = !quiet;
  const form = document.getElementById(id);
  if (!form) return;
  const body = new URLSearchParams(new FormData(form));
  form.querySelectorAll("[data-if-edited]").forEach((field) => isEdited(field) || body.delete(field.name));
  if (button?.name) body.set(button.name, button.value);
  const response = await fetch(form.getAttribute("action"), { method: "POST", body });
  if (response.status === 409) {
    const typed = editedFields().map((field) => [field.id, field.value]);
    show(await pageOf(await fetch(location.href)), location.href);
    typed.forEach(([id, value]) => (document.getElementById(id).value = value));
  }
  const page = await pageOf(response);
  if (!quiet) return show(page, response.url);
  complain("");
  page.querySelectorAll("[data-live]").forEach((part) => document.getElementById(part.id).replaceWith(part));
  for (const field of form.querySelectorAll("[data-if-edited]")) {
    if (body.has(field.name)) field.defaultValue = body.get(field.name);
  }
}

async function saveEdits() {
  const form = editedFields()[0]?.form;
  if (form) await send(form.getAttribute("id"), null, true);
}

// Returns what a key does, or nothing if the browser should handle it.
function actionOf({ key, shiftKey }) {
  const active = document.activeElement;
  if (isField(active)) {
    const button = document.getElementById(active.dataset.enter);
    if (key === "Enter" && !shiftKey && button) return () => press(button);
    if (key === "Escape") return () => (active.blur(), saveEdits());
    return;
  }
  if (key === "Enter" && active.matches("a, button, summary")) return;
  const target = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === key);
  return target && (() => press(target));
}

function press(target) {
  if (target.matches("textarea")) {
    target.focus();
    target.setSelectionRange(target.value.length, target.value.length);
  } else if (target.matches("input")) {
    target.focus();
    target.select();
  } else if (target.form) {
    return submit(target.form.getAttribute("id"), target);
  } else {
    target.click();
  }
}

async function submit(id, button) {
  if (editedFields().some((field) => field.form.getAttribute("id") !== id)) await saveEdits();
  await send(id, button);
}

function replay(event) {
  const field = document.activeElement;
  const action = actionOf(event);
  if (action) return action();
  if (isField(field) && event.key.length === 1) document.execCommand("insertText", false, event.key);
  if (isField(field) && event.key === "Backspace") document.execCommand("delete");
}

function suggest() {
  const typed = document.getElementById("comment")?.value.toLowerCase();
  let shown = 0;
  for (const button of document.querySelectorAll(".suggestion")) {
    const text = button.value.toLowerCase();
    button.hidden = !text.includes(typed) || text === typed || ++shown > 5;
  }
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionOf(event);
  if (event.repeat && action && !event.key.startsWith("Arrow")) return event.preventDefault();
  const mustWait = waiting.length || (busy && (isPageDue || !isField(document.activeElement)));
  const isBrowsers = /^(Tab|F\d+)$/.test(event.key);
  if (isBrowsers || (!action && !mustWait)) return;
  event.preventDefault();
  enqueue(() => replay(event));
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const { submitter, target } = event;
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) return;
  enqueue(() => submit(target.getAttribute("id"), submitter));
});

addEventListener("input", ({ target }) => {
  if (target.id === "comment") suggest();
  if (target.id === "filter") {
    const typed = target.value.toLowerCase();
    for (const row of document.querySelectorAll("tbody tr")) row.hidden = !row.textContent.toLowerCase().includes(typed);
  }
  clearTimeout(autosave);
  if (target.id === "comment") autosave = setTimeout(() => enqueue(saveEdits), 700);
});

addEventListener("change", ({ target }) => {
  if ("saveOnChange" in target.dataset) enqueue(() => send(target.form.getAttribute("id"), null, true));
  if ("ifEdited" in target.dataset) enqueue(saveEdits);
});

addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches(".suggestion")) {
    const comment = document.getElementById("comment");
    comment.value = target.value;
    comment.focus();
    suggest();
    enqueue(saveEdits);
  }
  const link = target.closest("a[href]");
  if (link?.closest(".theirs")) link.target = "_blank";
  else if (link && !link.target && (busy || editedFields().length) && event.isTrusted) {
    event.preventDefault();
    enqueue(async () => (await saveEdits(), location.assign(link.href)));
  }
});

addEventListener("beforeunload", (event) => editedFields().length && event.preventDefault());
addEventListener("popstate", () => location.hash || location.reload());
addEventListener("DOMContentLoaded", suggest);
