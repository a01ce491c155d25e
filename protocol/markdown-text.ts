// Escapes other people's words for the Markdown that we write, so that they cannot pass for our own structure.

export function escaped(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\*`<[]/g, '\\$&')
}

export function quoted(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/^/gm, '> ')
}

export function fenced(text: string, language = ''): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2)
  const fence = '`'.repeat(longestRun + 1)
  return `${fence}${language}\n${text}\n${fence}`
}
