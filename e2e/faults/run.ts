// `npm run faults [-- --short] [--seed N] [FILE…]`: runs e2e/faults at full size, and prints what it counted.
import { parseArgs } from 'node:util'
import { startVitest, type TestCase } from 'vitest/node'
import { table } from '../../cli/terminal.ts'

const { values, positionals } = parseArgs({
  options: { short: { type: 'boolean' }, seed: { type: 'string', default: '1' } },
  allowPositionals: true,
})
process.env.TEST_SEED = values.seed
process.env.FAULTS_FORM = values.short ? 'short' : 'full'

const filters = positionals.length > 0 ? positionals.map((name) => `e2e/faults/${name}`) : ['e2e/faults/']
const vitest = await startVitest('test', filters, { watch: false, reporters: ['dot'] })
await vitest.close()

const modules = vitest.state.getTestModules().sort((a, b) => a.moduleId.localeCompare(b.moduleId))
const tests = modules.flatMap((module) => [...module.children.allTests()])
console.log(table([['OUTCOME', 'TRIED', 'FIGURES'], ...tests.map(rowOf)]))
const isSound = tests.length > 0 && modules.every((module) => module.ok()) && !process.exitCode
console.log(`\nSeed ${values.seed}, ${process.env.FAULTS_FORM} form: ${isSound ? 'no failure' : 'FAILED'}`)
process.exit(isSound ? 0 : 1)

function rowOf(test: TestCase): string[] {
  const { figures = {} } = test.meta() as { figures?: Record<string, number> }
  const result = test.result()
  const counts = Object.entries(figures).map(([name, count]) => `${count.toLocaleString('en')} ${name}`)
  return [result.state, test.name, (result.state === 'skipped' && result.note) || counts.join(', ')]
}
