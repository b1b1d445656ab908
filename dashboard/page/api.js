import { lookUp, report } from "./report.js";

const TOKEN_KEY = "artel-token";
const PATIENCE_MS = 20_000;

/** A request that failed. A status of 0 means that no answer came. */
export class Trouble extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token */
export function rememberToken(token) {
  localStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, ""));
}

/**
 * @param {string} path Under `api/v1/`.
 * @returns {Promise<any>}
 */
export async function get(path) {
  if (report) {
    const found = lookUp(report, path);
    if (!found) throw new Trouble(404, "The report had no room for whatever this printed");
    return structuredClone(found);
  }
  const token = localStorage.getItem(TOKEN_KEY);
  let response, body;
  try {
    response = await fetch(`api/v1/${path}`, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    body = await response.json();
  } catch {
    throw new Trouble(0, "The dashboard's server does not answer");
  }
  if (!response.ok) throw new Trouble(response.status, body.error);
  return body;
}
