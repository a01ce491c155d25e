import { rules } from '@secretlint/secretlint-rule-preset-recommend'
import type { Finding } from './finding.ts'

// The first would let a comment in a transcript turn rules off. The others read files, or report more than the secret.
const unsuitable = /-(?:filter-comments|gcp|aws|privatekey|basicauth|database-connection-string)$/
const batchLength = 16 * 1024
const maxKeyLength = 2048

type Creator = Parameters<(typeof rules)[number]['create']>

/**
 * Runs secretlint's rules for providers' keys. They get only the words that could be one, in batches, which keeps the
 * time linear whatever their patterns do. Its engine is left out, because that profiles every call and keeps the marks.
 */
export function secretlint(report: (finding: Finding) => void): { scan(text: string): void; finish(): void } {
  let content = ''
  const context = {
    createTranslator: () => () => ({}),
    report: ({ range }: { range: [number, number] }) =>
      report({ label: 'provider key', value: content.slice(...range) }),
  }
  const scanners = rules
    .filter(({ meta }) => !unsuitable.test(meta.id))
    .map((rule) => rule.create(context as unknown as Creator[0], {}))
  const finish = (): void => {
    for (const scanner of scanners) scanner.file?.({ content })
    content = ''
  }
  const scan = (text: string): void => {
    for (const [word] of text.replace(/\\[nrt]/g, ' ').matchAll(/(?<![\w.+/=-])[\w.+/=-]{24}[\w.+/=-]*/g)) {
      content += `${word.slice(0, maxKeyLength)}\n`
      if (content.length > batchLength) finish()
    }
  }
  return { scan, finish }
}
