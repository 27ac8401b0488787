// The address, which holds a view's filters: #/view, #/view/id, and either with ?parameters.

const RESTORE_MILLISECONDS = 10_000;

/** One that cannot be decoded has no name. */
export function currentPlace() {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  const parameters = new URLSearchParams(query);
  try {
    return { name: name || "graph", id: decodeURIComponent(id), parameters };
  } catch {
    return { name: null, id, parameters };
  }
}

export function href(view, id, parameters = {}) {
  const query = `${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${query && `?${query}`}`;
}

/** Changes the address in place, so that Back and a reload return to these values. */
export function keepParameters(changes) {
  const { name, id, parameters } = currentPlace();
  history.replaceState(
    history.state,
    "",
    href(name, id, { ...Object.fromEntries(parameters), ...changes }),
  );
}

/** For what is too long for the address. It is read from `history.state`. */
export function keepState(changes) {
  history.replaceState({ ...history.state, ...changes }, "");
}

/** Scrolls to where the reader left this page, as it fills, unless they scroll first. */
export function restoreScroll(signal) {
  const top = history.state?.scroll ?? 0;
  const moved = new AbortController();
  const done = AbortSignal.any([signal, moved.signal, AbortSignal.timeout(RESTORE_MILLISECONDS)]);
  const observer = new ResizeObserver(() => {
    scrollTo({ top });
    if (scrollY >= top - 1) moved.abort();
  });
  observer.observe(document.body);
  done.addEventListener("abort", () => observer.disconnect());
  for (const name of ["wheel", "touchmove", "keydown"])
    addEventListener(name, () => moved.abort(), { signal: done });
}
