// The reader's API key: asking for it, sending it, and what it allows.

const dialog = document.querySelector("dialog");
const input = dialog.querySelector("input");
const dropKey = document.querySelector("#drop-key");

/** As the service describes it. With keys off there is none, and everything is allowed. */
export const key = {
  mayWrite: false,
  /** The ids that it is limited to. */
  ids: {},
  describe(given) {
    this.mayWrite = given?.role !== "READER";
    this.ids = present(given?.scope ?? {});
  },
  get seesWorkflows() {
    return this.hasOnly() || "agentId" in this.ids || "workflowId" in this.ids;
  },
  hasOnly(...names) {
    return Object.keys(this.ids).every((name) => names.includes(name));
  },
  /** What an agent or a group shares, a user's key can only read. */
  mayChange({ scope, sharedBy }) {
    const ids = { ...scope, userId: scope.userId ?? sharedBy };
    const lasting = ["userId", "groupId", "agentId"].filter((name) => name in this.ids);
    return this.mayWrite && lasting.every((name) => ids[name] === this.ids[name]);
  },
  /** A user's key needs one of these rights in the workflow's `userMay`. */
  mayDo({ userMay }, ...rights) {
    return this.mayWrite && (!this.ids.userId || rights.some((each) => userMay.includes(each)));
  },
  /** A scope argument must have all of the key's ids. */
  within(scope) {
    return { ...this.ids, ...present(scope) };
  },
};

const present = (scope) => Object.fromEntries(Object.entries(scope).filter(([, id]) => id));

dialog.querySelector("[type=button]").onclick = () => dialog.close();
dropKey.hidden = !sessionStorage.apiKey;
dropKey.onclick = () => {
  sessionStorage.clear();
  location.reload();
};

export function credentials() {
  // A header holds bytes, and the service compares a key as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(sessionStorage.apiKey ?? ""));
  return bytes ? { Authorization: `Bearer ${bytes}` } : {};
}

/** The service has refused the key, or wants one. */
export function loseKey() {
  if (!dialog.open) dispatchEvent(new Event("keylost"));
}

/** Whether the reader gave one. */
export async function askForKey() {
  dialog.querySelector("[role=alert]").hidden = !sessionStorage.apiKey;
  dialog.returnValue = input.value = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  if (dialog.returnValue) sessionStorage.apiKey = input.value.trim();
  else sessionStorage.removeItem("apiKey");
  input.value = "";
  dropKey.hidden = !sessionStorage.apiKey;
  return Boolean(dialog.returnValue);
}
