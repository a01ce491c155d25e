/** A secret that a rule found. */
export interface Finding {
  /** What the preview calls it: a kind of secret, or the name that it was assigned to. */
  label: string
  value: string
  /** The text just before it, by which a value too ordinary to remove everywhere is still removed here. */
  lead?: string
}

/** Every rule takes time in proportion to the text: a pattern either is bounded or consumes what it looks at. */
export type Rule = (text: string, report: (finding: Finding) => void) => void

/** A pattern for the start of a word, which may also follow an escape such as `\n` or `%20`. */
export const wordStart = String.raw`(?<!(?<!\\|%[0-9A-F])[A-Za-z0-9])`
