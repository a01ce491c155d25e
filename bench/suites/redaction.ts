import { withoutTerminalCodes } from '../../client/redaction/printing.ts'
import { Redactor, withMarks } from '../../client/redaction/redactor.ts'
import type { Row } from '../support/row.ts'
import { type Corpus, casesOf, isHidden } from './redaction/corpus.ts'
import { heldOut } from './redaction/held-out.ts'
import { realSource } from './redaction/real-source.ts'
import { tuning } from './redaction/tuning.ts'

export function redact(printed: string): string {
  const [redactor, text] = [new Redactor(), withoutTerminalCodes(printed)]
  const found = redactor.scan(text)
  return withMarks(text, redactor.locator()(text, found))
}

function hiddenIn(name: string, corpus: Corpus): Row {
  const cases = [...casesOf(corpus)]
  const hidden = cases.filter((each) => isHidden(each, redact(each.text))).length
  const work = `Secrets hidden, of ${cases.length} in the ${name} corpus`
  return { work, result: { value: (100 * hidden) / cases.length, unit: '%' }, target: { atLeast: 99 } }
}

function changedInRealSource(): Row {
  let [lines, changed] = [0, 0]
  for (const { text } of realSource()) {
    const before = withoutTerminalCodes(text).split('\n')
    // A removal can join lines, so this counts the lines that are no longer there.
    const after = new Set(redact(text).split('\n'))
    lines += before.length
    changed += before.filter((line) => !after.has(line)).length
  }
  const work = `Lines changed, of ${lines} in node_modules`
  return { work, result: { value: (2000 * changed) / lines, unit: 'in 2,000' }, target: { atMost: 1 } }
}

export async function run(): Promise<Row[]> {
  return [hiddenIn('first', tuning), hiddenIn('second', heldOut), changedInRealSource()]
}
