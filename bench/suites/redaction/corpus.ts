// A model-composed corpus: every form is crossed with every way of printing and every kind of value.
import { createHash } from 'node:crypto'

export interface Corpus {
  /** Texts in which `{secret}` stands for the value. */
  forms: string[]
  printings: Record<string, (text: string) => string>
  /** Each makes a value from a source of random characters. */
  values: Record<string, (pick: (alphabet: string, length: number) => string) => string>
}

export const lower = 'abcdefghijklmnopqrstuvwxyz'
export const upper = lower.toUpperCase()
export const digits = '0123456789'
export const hex = `${digits}abcdef`
export const alphanumeric = lower + upper + digits

export function eachLine(change: (line: string, number: number) => string): (text: string) => string {
  return (text) =>
    text
      .split('\n')
      .map((line, index) => change(line, index + 8))
      .join('\n')
}

export interface Case {
  form: string
  printing: string
  kind: string
  secret: string
  text: string
}

export function* casesOf({ forms, printings, values }: Corpus, seed = ''): Generator<Case> {
  let serial = 0
  const pick = (alphabet: string, length: number): string => {
    const bytes = createHash('shake256', { outputLength: length }).update(`${seed} ${serial++}`).digest()
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('')
  }
  for (const form of forms) {
    for (const [printing, print] of Object.entries(printings)) {
      for (const [kind, make] of Object.entries(values)) {
        const secret = make(pick)
        yield { form, printing, kind, secret, text: print(form.replaceAll('{secret}', () => secret)) }
      }
    }
  }
}

/** A secret is hidden if no six characters in a row are left of it. */
export function isHidden({ secret, form }: Case, redacted: string): boolean {
  const runs = Array.from({ length: secret.length - 5 }, (_, at) => secret.slice(at, at + 6))
  return runs.every((run) => !redacted.includes(run) || form.includes(run))
}
