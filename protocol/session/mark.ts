/** What stands in a Session where a secret was. */
export const mark = '[REDACTED]'

// Code comes first in the pattern, so that a mark inside it is passed over: a backslash would show there.
const codeOrMark = /^[ \t>]{0,40}(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t>]{0,40}\1|(?!.))|`[^`\n]*`|\[REDACTED\](?=[:([])/gms

/** Escapes what follows a mark, which Markdown would otherwise read as a link, or as a definition that it hides. */
export function withLiteralMarks(markdown: string): string {
  if (!markdown.includes(mark)) return markdown
  return markdown.replace(codeOrMark, (found) => (found === mark ? `${mark}\\` : found))
}
