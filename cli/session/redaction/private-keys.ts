import type { Rule } from './finding.ts'

const marker = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g
// Above the size of a 16,384-bit RSA key with a number before each line.
const maxKeyLength = 20_000
// A line break, with the indent, number or mark of the next line.
const maxGap = 40
const label = 'private key'

/** A PEM key, also one that is escaped, numbered, part of a diff or cut off at either end. */
export const privateKeys: Rule = (text, report) => {
  const markers = [...text.matchAll(marker)].map(({ 0: whole, 1: kind, index }) => ({
    opens: kind === 'BEGIN',
    start: index,
    end: index + whole.length,
  }))
  for (const [index, { opens, start, end }] of markers.entries()) {
    const [previous, next] = [markers[index - 1], markers[index + 1]]
    if (!opens && previous?.opens) continue
    const body = opens
      ? text.slice(end, Math.min(next?.start ?? text.length, end + maxKeyLength))
      : text.slice(Math.max(previous?.end ?? 0, start - maxKeyLength), start)
    const lines = [...body.matchAll(/(?<!\\)[A-Za-z\d/][A-Za-z\d+/=]{15,}/g)]
    // Code that names both markers has none of this between them.
    const isKey = lines.some(([line]) => /\d|[A-Z]{3}/.test(line)) || !/[^\w\s+/=\\-]/.test(body)
    const isWhole = opens && next?.opens === false && next.start - end <= maxKeyLength
    if (isWhole && isKey && body.trim()) report({ label, value: body.trim(), lead: text.slice(start, end) })
    let keyEnd = opens ? 0 : Number.NEGATIVE_INFINITY
    for (const { 0: value, index } of lines) {
      const goesOn = index - keyEnd <= maxGap && /^(?:[\s\d+→-]|\\+[nr])*$/.test(body.slice(keyEnd, index))
      const isLine = isWhole ? isKey : goesOn || (value.length >= 32 && /[A-Z]/.test(value))
      if (!isLine) continue
      report({ label, value })
      keyEnd = index + value.length
    }
  }
}
