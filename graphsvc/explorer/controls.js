// Parts that load or act: loading and errors, buttons that act once, filters and dialogs.
import { currentPlace, keepParameters } from "./address.js";
import { parseJson } from "./api.js";
import { field, fill, h, select } from "./dom.js";
import { wordingOf } from "./errors.js";

const TYPING_MILLISECONDS = 200;

/**
 * Fills the element with what `make` gives, or with its error. A later call outdates an earlier.
 * What it had goes at once, unless it `dims`, which is for the same thing being read again.
 */
export async function show(element, make, { retries = true, dims = false } = {}) {
  const turn = (element.turn = Symbol());
  element.ariaBusy = "true";
  if (!dims) fill(element, h("p.loading", null, "Loading…"));
  let content;
  try {
    content = await make();
  } catch (error) {
    content = failure(error, retries && (() => show(element, make)));
  }
  if (element.turn !== turn) return;
  element.ariaBusy = "false";
  fill(element, content);
}

export function failure(error, retry) {
  const again = retry && h("button", { onclick: once(retry) }, "Try again");
  return h("div.failure", { role: "alert" }, h("p", null, wordingOf(error)), again);
}

/** A handler that ignores a double click's second half, a held key, and all while it is at work. */
export function once(work) {
  let isBusy = false;
  return async (event) => {
    if (isBusy || event?.detail > 1 || event?.repeat) return;
    isBusy = true;
    try {
      await work();
    } finally {
      isBusy = false;
    }
  };
}

/** Does the work once, and shows its failure in `trouble`. */
const attempt = (trouble, work) =>
  once(async () => {
    try {
      fill(trouble);
      await work();
    } catch (error) {
      fill(trouble, failure(error));
    }
  });

export const action = (label, trouble, work) =>
  h("button", { onclick: attempt(trouble, work) }, label);

/** An update keeps a button that is equal, so one that acts on something else must differ. */
export const about = (value, button) => Object.assign(button, { value });

/** A button that first shows what `prepare` gives in a dialog, whose form then goes to `work`. */
export function confirmed(label, { title, verb, prepare, work, danger = false }) {
  async function open() {
    const [body, trouble] = [h("div.stack"), h("div")];
    const go = h(`button.${danger ? "danger" : "primary"}`, { disabled: true }, verb);
    const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
    const submit = attempt(trouble, async () => {
      await work(Object.fromEntries(new FormData(form)));
      dialog.close();
    });
    const onsubmit = (event) => {
      event.preventDefault();
      submit();
    };
    // The second half of the double click that opened it may land on its button.
    const onclick = (event) => event.detail > 1 && event.preventDefault();
    const form = h(
      "form.stack",
      { onsubmit, onclick },
      h("h2", null, title),
      body,
      trouble,
      h("div.row", null, go, close),
    );
    const dialog = h(
      "dialog.confirm",
      { "aria-label": title, onclose: () => dialog.remove() },
      form,
    );
    document.body.append(dialog);
    dialog.showModal();
    await show(body, async () => {
      const content = await prepare();
      go.disabled = false;
      return content;
    });
    body.querySelector("textarea")?.focus();
  }
  return h("button", { onclick: once(open) }, label);
}

/** `what` is the label of the input that it was typed in. */
export function typedJson(text, what) {
  try {
    return text.trim() ? parseJson(text) : null;
  } catch (error) {
    throw new Error(`${what}: this is not JSON. ${error.message}`);
  }
}

/** A labelled search box, or a list of `options`, whose value is kept in the address. */
export function filter(name, label, onChange, { options, placeholder } = {}) {
  const value = currentPlace().parameters.get(name) ?? "";
  let timer;
  function change() {
    keepParameters({ [name]: control.value });
    clearTimeout(timer);
    timer = setTimeout(() => control.isConnected && onChange(), options ? 0 : TYPING_MILLISECONDS);
  }
  const control = options
    ? select(options, value, { name, onchange: change })
    : h("input", { name, value, placeholder, type: "search", oninput: change });
  const element = field(label, control);
  element.classList.toggle("wide", !options);
  return Object.defineProperty(element, "value", { get: () => control.value.trim() });
}
