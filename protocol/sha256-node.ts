// `#sha256` in package.json leads here under Node, and to @noble/hashes in a browser. In a command that has only just
// started, Node's own hash is some fifty times as fast.
// biome-ignore lint/correctness/noNodejsModules: no page loads this file
import { hash } from 'node:crypto'

export function sha256(bytes: Uint8Array): Uint8Array {
  return hash('sha256', bytes, 'buffer')
}
