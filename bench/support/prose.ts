import fc from 'fast-check'

const words = (
  'the a of to and in for with each every when after before is are can must will not only request queue worker ' +
  'table index retry limit event customer order payment deploy cache token schema migration timeout batch report ' +
  'writes reads keeps sends checks fails returns holds moves adds slow safe durable stale new first last same other'
).split(' ')

/** Made-up Markdown of about this length, with the mix of a Plan: headings, prose, lists, tables and code. */
export function madeUpPlan(length: number, seed = 1): string {
  const picks = fc.sample(fc.noBias(fc.constantFrom(...words)), { seed, numRuns: Math.ceil(length / 4) + 500 })
  const phrase = (count: number): string => picks.splice(-count).join(' ')
  const lines = (count: number, line: () => string): string => Array.from({ length: count }, line).join('\n')
  const sections = [`# ${phrase(5)}`]
  for (let total = 0; total < length; total += sections.at(-1)?.length ?? 0) {
    const extras = [
      () => lines(5, () => `- ${phrase(6)} \`${phrase(1)}\` ${phrase(4)}`),
      () => `| a | b | c |\n|---|---|---|\n${lines(4, () => `| ${phrase(2)} | ${phrase(3)} | ${phrase(6)} |`)}`,
      () => `\`\`\`ts\n${lines(6, () => `const ${phrase(1)} = await ${phrase(1)}('${phrase(3)}')`)}\n\`\`\``,
    ]
    const extra = extras[sections.length % extras.length]?.()
    sections.push(`## ${phrase(4)}\n\n${phrase(40)} **${phrase(2)}** ${phrase(25)}.\n\n${extra}\n\n${phrase(60)}.`)
  }
  return sections.join('\n\n')
}
