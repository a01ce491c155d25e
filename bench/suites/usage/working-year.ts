import { randomUUID } from 'node:crypto'
import pLimit from 'p-limit'
import { MadeUpJournal } from '../../../cli/demo/made-up-journal.ts'
import { dayMs } from '../../../protocol/usage/dates.ts'
import { tempFolder } from '../../support/cleanup.ts'
import { runCommand } from '../../support/server.ts'
import { lastDay } from './journals.ts'
import type { Owner } from './owner.ts'

export const daysOfYear = 365

const hourMs = 3_600_000
/** Of a person's rows, in each of their checkouts. */
const shares = [0.6, 0.25, 0.1, 0.05]
export const projectsPerPerson = shares.length

const laptopsAtOnce = 5

/** Connects a laptop for each person, and sends their year with the real collector. Returns all the journals. */
export async function collectWorkingYears(owner: Owner, people: number, rows: number): Promise<MadeUpJournal[]> {
  const sent = await pLimit(laptopsAtOnce).map([...Array(people).keys()], async (person) => {
    const root = tempFolder()
    const journals = writeWorkingYear(root, person, rows)
    await runCommand(
      ['collect', '--once', '--all', '--from', root],
      await owner.connectLaptop(`Developer ${person + 1}`),
    )
    return journals
  })
  return sent.flat()
}

/** One person's journals: weekdays from nine to five in one of five zones, with executions of differing length. */
function writeWorkingYear(root: string, person: number, rows: number): MadeUpJournal[] {
  const startsAt = Date.parse(lastDay) - (daysOfYear - 1) * dayMs
  const nine = (1 + 3.5 * (person % 5)) * hourMs
  const mornings = Array.from({ length: daysOfYear }, (_, day) => startsAt + day * dayMs + nine).filter(
    (morning) => ![0, 6].includes(new Date(morning).getUTCDay()),
  )
  return shares.map((share, rank) => {
    const seed = 1000 + person * projectsPerPerson + rank
    const name = `repository-${(person + 7 * rank) % 30}`
    const journal = new MadeUpJournal(root, { name, seed, startsAt, turns: 1 + (seed % 7), calls: seed % 9 })
    while (journal.rows < rows * share) {
      const days = (mornings.length * journal.rows) / (rows * share)
      journal.planId ??= randomUUID()
      journal.work((mornings[Math.floor(days)] as number) + Math.floor((days % 1) * 8 * hourMs))
    }
    journal.flush()
    return journal
  })
}
