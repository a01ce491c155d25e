/** `brew upgrade` deletes a formula's folder in the Cellar, and points its link under `opt` at the new one. */
export function lastingPath(path: string): string {
  return path.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/')
}
