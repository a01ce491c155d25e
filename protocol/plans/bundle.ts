// A Plan's files and the hashes of its images, as the one text that a revision's `body` is. They lie in the body
// because wld keeps nothing else when it pulls a Plan and pushes it again.

export interface TextFile {
  /** The path within a Plan of several files, with "/" between its parts. A lone file has none. */
  path: string
  text: string
}

export interface ImageEntry {
  /** Where the image lies, as `resolvePath` gives it. */
  path: string
  /** The SHA-256 of its bytes, in hexadecimal. */
  hash: string
  size: number
}

export interface Bundle {
  files: TextFile[]
  images: ImageEntry[]
}

export const markdownName = /\.(md|markdown|mdx|mdown|mkd)$/i

const fileMarker = /^<!-- planhouse:file (.{1,1000}) -->[ \t]*$/
const imageMarker = /^<!-- planhouse:image ([0-9a-f]{64}) (\d{1,8}) (.{1,1000}) -->[ \t]*$/

export function packBundle({ files, images }: Bundle): string {
  // A line of a file that looks like a marker gets one more backslash, which `unpackBundle` takes off again.
  const parts = files.map(({ path, text }) => {
    const escaped = text.replace(/(?<![^\n])(?=\\*<!-- planhouse:)/g, '\\')
    return path ? `<!-- planhouse:file ${path} -->\n${escaped}` : escaped
  })
  const lines = images.map(({ path, hash, size }) => `<!-- planhouse:image ${hash} ${size} ${path} -->`)
  return [...parts, ...lines].join('\n')
}

/** Splits a body with LF line ends. A marker with a path that is not safe to write stays part of the text. */
export function unpackBundle(body: string): Bundle {
  if (!body.includes('<!-- planhouse:')) return { files: [{ path: '', text: body }], images: [] }
  const beforeMarkers: string[] = []
  const linesByPath = new Map<string, string[]>()
  const images = new Map<string, ImageEntry>()
  let lines = beforeMarkers
  for (const line of body.split('\n')) {
    const [, path = ''] = fileMarker.exec(line) ?? []
    const [, hash, size, imagePath = ''] = imageMarker.exec(line) ?? []
    if (isInside(path) && markdownName.test(path)) {
      lines = linesByPath.get(path) ?? []
      linesByPath.set(path, lines)
    } else if (hash && !images.has(imagePath)) {
      images.set(imagePath, { path: imagePath, hash, size: Number(size) })
    } else {
      lines.push(line.replace(/^\\(?=\\*<!-- planhouse:)/, ''))
    }
  }
  if (linesByPath.size === 0) linesByPath.set('', beforeMarkers)
  else if (beforeMarkers.some((line) => line.trim())) {
    // wld's agent may have written above the first marker.
    const readme = [...linesByPath.keys()].find((path) => isReadme(path) && !path.includes('/')) ?? 'README.md'
    linesByPath.set(readme, beforeMarkers.concat(linesByPath.get(readme) ?? []))
  }
  const files = Array.from(linesByPath, ([path, lines]) => ({ path, text: lines.join('\n') }))
  return { files: files.sort(inReadingOrder), images: [...images.values()].sort(inReadingOrder) }
}

/** Whether a path stays inside its folder on every system, is not hidden, and can stand in a marker. */
export function isInside(path: string): boolean {
  // "git~1" is what Windows also calls ".git", and a colon there names a drive or a stream.
  return fitsMarker(path) && !/^\w:|::|\\/.test(path) && path.split('/').every((part) => /^(?!\.|git~1$)./i.test(part))
}

export function fitsMarker(path: string): boolean {
  return /^[^\p{Cc}\p{Zl}\p{Zp}>]{1,500}$/u.test(path)
}

/** If not, the file need not be parsed for them. */
export function mayShowImages({ text }: TextFile): boolean {
  return /!\[|<img/i.test(text)
}

export function isReadme(path: string): boolean {
  return /(^|\/)readme\.\w+$/i.test(path)
}

/** In each folder: its README, its other files with numbers in their order, then its subfolders. */
export function inReadingOrder(a: { path: string }, b: { path: string }): number {
  const keyOf = (path: string): string => {
    const marked = path.replace(/[^/]+/g, (part, at: number) => {
      const isFolder = at + part.length < path.length
      return `${isFolder ? 'c' : isReadme(part) ? 'a' : 'b'}${part}`
    })
    return `${marked.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, '0'))}\0${path}`
  }
  const [left, right] = [keyOf(a.path), keyOf(b.path)]
  return left < right ? -1 : Number(left > right)
}

/**
 * The path that an address in the file `from` leads to, from the Plan's folder. It begins with "../" if it leaves
 * that folder, and with "/" if it starts at the repository's root. Undefined for a URL.
 */
export function resolvePath(from: string, address: string): string | undefined {
  if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(address)) return undefined
  const path = percentDecoded(address.replace(/[?#].*/s, ''))
  if (!path) return from
  const isFromRoot = path.startsWith('/')
  const parts = isFromRoot ? [] : from.split('/').slice(0, -1)
  for (const part of path.split('/')) {
    if (part === '..' && parts.length > 0 && parts.at(-1) !== '..') parts.pop()
    else if (part && part !== '.') parts.push(part)
  }
  return (isFromRoot ? '/' : '') + parts.join('/')
}

export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
