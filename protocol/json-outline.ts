/** Measures JSON text from its brackets and commas, so that a limit can be checked before parsing it. */
export function outline(text: string): { values: number; documents: number; isOpen: boolean } {
  let [values, documents, depth] = [0, 0, 0]
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') at = endOfString(text, at)
    else if (character === ',') values += 1
    else if (character === '}' || character === ']') depth -= 1
    else if (character === '{' || character === '[') {
      values += 1
      if (depth++ === 0 && (at === 0 || text[at - 1] === '\n')) documents += 1
    }
  }
  return { values, documents, isOpen: depth > 0 && !text.endsWith('\n}') }
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - backslashes - 1] === '\\') backslashes += 1
    if (backslashes % 2 === 0) return end
  }
  return text.length
}
