import { type JournalShape, MadeUpJournal } from '../../../cli/demo/made-up-journal.ts'
import { dayMs } from '../../../protocol/usage/dates.ts'

export interface Shape extends Pick<JournalShape, 'turns' | 'calls'> {
  rows: number
  projects: number
  /** They end with `lastDay`. */
  days: number
}

export const lastDay = '2026-12-31'

export class JournalWriter extends MadeUpJournal {
  constructor(root: string, number: number, { days, turns, calls }: Shape) {
    const startsAt = Date.parse(lastDay) - (days - 1) * dayMs
    super(root, { name: `service-${number}`, seed: number, startsAt, turns, calls })
  }

  /** Appends at least so many rows, spread around the clock over the shape's days. */
  grow(rows: number): void {
    const [firstRow, start] = [this.rows, this.time]
    const span = Date.parse(lastDay) - start
    while (this.rows < firstRow + rows) this.work(start + Math.floor((span * (this.rows - firstRow)) / rows))
    this.flush()
  }
}

export function writeJournals(root: string, shape: Shape): JournalWriter[] {
  return Array.from({ length: shape.projects }, (_, number) => {
    const journal = new JournalWriter(root, number, shape)
    journal.grow(shape.rows / shape.projects)
    return journal
  })
}
