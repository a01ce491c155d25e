import { MadeUpJournal } from '../../../cli/demo/made-up-journal.ts'
import { dayMs } from '../../../protocol/usage/dates.ts'
import { lastDay } from './journals.ts'

export const daysOfYear = 365

const hourMs = 3_600_000
/** Of a person's rows, in each of their checkouts. */
const shares = [0.6, 0.25, 0.1, 0.05]
export const projectsPerPerson = shares.length

/** One person's journals: weekdays from nine to five in one of five zones, with executions of differing length. */
export function writeWorkingYear(root: string, person: number, rows: number): MadeUpJournal[] {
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
      journal.work((mornings[Math.floor(days)] as number) + Math.floor((days % 1) * 8 * hourMs))
    }
    journal.flush()
    return journal
  })
}
