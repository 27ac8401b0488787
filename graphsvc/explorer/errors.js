// The API's errors, in the words of the page.

const STATE = /\b(?:PENDING|RUNNING|WAITING|SUCCESS|ERROR|CANCELLED)\b/g;
const STATES = { SUCCESS: "finished", ERROR: "failed" };
const SUBJECTS = { scope: "The scope", id: "It", ids: "It", runId: "It", after: "The page" };

export function wordingOf({ message, code, field: path }) {
  const reason = path ? message.slice(`${path}: `.length) : message;
  if (code === "NOT_FOUND") {
    const what = reason.match(/^names no (\w+)/)?.[1] ?? "item";
    return `This ${what} no longer exists, or your key does not reach it.`;
  }
  if (code === "INTERNAL") return `The service has failed, and its log says why. ${message}`;
  if (code === "CONFLICT" && path === "step") return "The run no longer waits at that step.";
  if (code === "CONFLICT" && path === "expectedVersion")
    return "Someone has changed this memory since you opened it, so nothing was saved.";
  const sentence = inFormsWords(reason, path);
  if (code === "FORBIDDEN") return `Your key does not allow this. ${sentence}`;
  return code === "CONFLICT"
    ? sentence.replace(STATE, (state) => STATES[state] ?? state.toLowerCase())
    : sentence;
}

/** The API names a field as `budget.maxChars`, and the page by its input's label. */
function inFormsWords(reason, path) {
  if (!path) return reason;
  const labelOf = (name) =>
    document.querySelector(`[name="${CSS.escape(name)}"]`)?.labels?.[0]?.firstChild.textContent;
  const labelled = reason.replace(/\b[a-z]+(?:[A-Z][a-z]+)+\b/g, (name) => labelOf(name) ?? name);
  const label = labelOf(path.split(".").at(-1));
  if (!/^[a-z]/.test(reason)) return label ? `${label}: ${labelled}` : labelled;
  return `${label ?? SUBJECTS[path] ?? path} ${labelled}`;
}
