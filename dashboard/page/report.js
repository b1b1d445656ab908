// What stands in for the server in a file that `artel report` has written.

/** @type {import("./types.js").Report | undefined} */
export const report = JSON.parse(document.getElementById("report")?.textContent ?? "null") ?? undefined;

/**
 * As the API would answer for the report's task; or undefined for what was left out.
 * @param {import("./types.js").Report} from @param {string} path
 */
export function lookUp(from, path) {
  const [place, query] = path.split("?");
  const params = new URLSearchParams(query);
  const subtask = params.get("subtask") ?? "";
  const own = (/** @type {Record<string, unknown>} */ all) => (Object.hasOwn(all, subtask) ? all[subtask] : undefined);
  switch (place.split("/")[2]) {
    case "timeline":
      return from.timeline[from.timeline.findIndex((page) => page.cursor === params.get("cursor")) + 1];
    case "graph":
      return from.graph;
    case "rounds":
      return from.rounds;
    case "explain":
      return own(from.explain) ?? [];
    case "logs":
      return own(from.logs) ?? (from.has_all_logs ? [] : undefined);
    default:
      return from.timeline[0].status;
  }
}
