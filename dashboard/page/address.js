// The page's address, as in `#/task/ID?subtask=NAME`: a path that says which page is open, and what is open on it.

/** The path of the page that is open. @type {string | undefined} */
let opened;

export function address() {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path, params: new URLSearchParams(query) };
}

/** Whether the address has come to name another page since the last call. */
export function takeNewPath() {
  const isNew = address().path !== opened;
  opened = address().path;
  return isNew;
}

/** The present address, with these changed. An empty value goes. @param {Record<string, string>} changes */
export function addressWith(changes, path = address().path) {
  const { params } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return `#${path}${params.size > 0 ? "?" : ""}${params}`;
}

/** @param {Record<string, string>} changes @param {{ isStep: boolean }} how Back undoes a step. */
export function setParams(changes, { isStep }) {
  history[isStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
}

/** Gives the open page a more exact path, so that a copy of its address leads to the same. @param {string} path */
export function pinPath(path) {
  if (address().path !== opened || path === opened) return;
  opened = path;
  history.replaceState(null, "", addressWith({}, path));
}
