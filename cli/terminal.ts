import { once } from 'node:events'
import type { Option } from '@clack/prompts'
import { Failure } from '../protocol/errors.ts'

/** A command's result, for people and for `--json`. */
export interface Output {
  text: string
  json: unknown
  exitCode?: number
}

// These are the control codes other than tab and newline, and the Unicode marks that reorder what follows them.
const unsafe = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/** Spells out what a terminal would act on. The spelling is also a JSON escape, so JSON keeps its value. */
export function inert(text: string): string {
  return text.replace(unsafe, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function printResult(output: Output, asJson: boolean): void {
  process.stdout.write(`${inert(asJson ? JSON.stringify(output.json, null, 2) : output.text)}\n`)
  process.exitCode = output.exitCode ?? 0
}

/** Prints a result piece by piece, and waits whenever the reader is behind. */
export async function printPieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(inert(piece))) await once(process.stdout, 'drain')
}

/** Progress, hints and errors go to stderr, and leave stdout to the result. */
export function printNote(text: string): void {
  process.stderr.write(`${inert(text)}\n`)
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim()
}

export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? []
  const pad = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')
  return rows.map((row) => pad(row).trimEnd()).join('\n')
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY)
}

/** Returns the trimmed answer, which is empty if the input ends first. */
export async function ask(question: string): Promise<string> {
  const { createInterface } = await import('node:readline')
  const prompt = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await new Promise<string>((resolve) => {
    prompt.on('close', () => resolve('')).question(inert(question), resolve)
  })
  prompt.close()
  return answer.trim()
}

/** Lets the user pick from a list. It throws if they cancel. */
export async function pickOne<T>(message: string, options: Option<T>[]): Promise<T> {
  const { isCancel, select } = await import('@clack/prompts')
  const chosen = await select<T>({ message, options, maxItems: 12, output: process.stderr })
  if (isCancel(chosen)) throw new Failure('declined', 'Stopped. Nothing was changed.')
  return chosen as T
}

/** Throws unless the user answers "y" or "yes". */
export async function confirm(question: string): Promise<void> {
  if (!/^y(es)?$/i.test(await ask(`${question} [y/N] `))) throw new Failure('declined', 'Stopped. Nothing was changed.')
}
