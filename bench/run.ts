// `npm run bench [suite…]`: runs the files of bench/suites and prints one table. It exits with 1 on a missed target.
import { readdirSync } from 'node:fs'
import { availableParallelism, cpus, totalmem, type } from 'node:os'
import { cleanUp } from './support/cleanup.ts'
import { isMet, type Row } from './support/row.ts'
import { formatTable } from './support/table.ts'

const folder = new URL('suites/', import.meta.url)
const known = readdirSync(folder).flatMap((file) => /^([\w-]+)\.ts$/.exec(file)?.[1] ?? [])
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known
const unknown = chosen.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: ${known.join(', ')}.`)
  process.exit(2)
}
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)))

const rows: Row[] = []
for (const name of chosen) {
  console.error(`Running ${name}…`)
  try {
    const suite: { run(): Promise<Row[]> } = await import(new URL(`${name}.ts`, folder).href)
    rows.push(...(await suite.run()))
  } catch (error) {
    console.error(`The suite ${name} failed:`, error)
    process.exitCode = 1
  } finally {
    await cleanUp()
  }
}

const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`
console.log(`\n${formatTable(rows)}\n\n${hardware}, ${type()}, Node ${process.versions.node}`)
if (rows.some((row) => isMet(row) === false)) process.exitCode = 1
