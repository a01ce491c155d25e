import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../../../node_modules/', import.meta.url))
const maxFileBytes = 200_000

export interface SourceFile {
  path: string
  group: 'code' | 'tests' | 'settings' | 'Markdown'
  text: string
}

/** The installed packages' files that a person could have written: none that is huge, or minified. */
export function* realSource(): Generator<SourceFile> {
  for (const path of readdirSync(root, { recursive: true, encoding: 'utf8' }).sort()) {
    if (!/\.(?:[cm]?[jt]sx?|json|ya?ml|toml|md|sh|py)$/.test(path) || path.startsWith('.')) continue
    const status = statSync(join(root, path))
    if (!status.isFile() || status.size > maxFileBytes) continue
    const text = readFileSync(join(root, path), 'utf8')
    if (text.length < 200 * text.split('\n').length) yield { path, group: groupOf(path), text }
  }
}

function groupOf(path: string): SourceFile['group'] {
  if (path.endsWith('.md')) return 'Markdown'
  if (/\b(?:tests?|__tests__|spec)[./]/.test(path)) return 'tests'
  return /\.(?:json|ya?ml|toml)$/.test(path) ? 'settings' : 'code'
}
