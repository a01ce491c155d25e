import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { createLaptop, serve } from '../support/processes.ts'
import { createJournal } from './journal-writer.ts'

/** A running server, its owner's shell, and laptops on demand. */
export async function givenTeam(env, flags) {
  const server = await serve(env, flags)
  const owner = createLaptop(server.env)
  const report = (...args) => owner.json('report', '--start', '2026-10-28', '--end', '2026-11-06', ...args)
  return {
    server,
    owner,
    report,
    tokens: async () => (await report()).total.totals.tokens.value,
    async connectLaptop(person = 'Ada', extraEnv = {}) {
      const laptop = withJournals(createLaptop(extraEnv))
      const { device } = await laptop.json('connect', (await owner.json('invite', person)).url)
      return { ...laptop, device }
    },
  }
}

export function withJournals(laptop) {
  const root = join(laptop.home, '.wld', 'workflow-metrics')
  mkdirSync(root, { recursive: true })
  const journalWith = (tokens, options) => {
    const writer = createJournal({ root, ...options })
    writer.append(writer.usage(tokens))
    return writer
  }
  return { ...laptop, root, journalWith }
}
