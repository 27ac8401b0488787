// The address, which holds a view's filters: #/view, #/view/id, and either with ?parameters.

export function currentPlace() {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  return {
    name: name || "graph",
    id: decodeURIComponent(id),
    parameters: new URLSearchParams(query),
  };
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
