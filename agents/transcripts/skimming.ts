// Most of a transcript's bytes are text that usage does not need. These helpers recognise a line by its start.
//
// Inside a JSON string every quote is escaped, so a key with its quotes cannot be faked by a tool's output.

/** It is enough for the ids and paths that come before a line's type. */
export function startOf(line: Buffer): string {
  return line.toString('latin1', 0, 640)
}

const plainMembers = String.raw`(?:"\w+": ?(?:"[^"\\]*"|[\w.]+), ?)*?`

/** Matches the start of a line. In `shape`, `{` opens an object and passes over its members that nest nothing. */
export function linePattern(shape: string): RegExp {
  return new RegExp(`^${shape.replaceAll('":', '": ?').replaceAll(',', ', ?').replaceAll('{', `\\{${plainMembers}`)}`)
}
