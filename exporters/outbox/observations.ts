// What an exporter is given for an item: its stored observation, with the names and the cost that a send adds.
import type { Transaction } from '../../db/connection.ts'
import type { DestinationRow } from '../../db/exporters/destinations.ts'
import type { Entry } from '../../db/exporters/outbox.ts'
import { describeProjects } from '../../db/exporters/payloads.ts'
import { priceEntries, withCost } from './costs.ts'
import { findLines } from './payloads.ts'
import { maybeSent } from './states.ts'

/** Returns the entries with the present names and costs. `lines` are from `findLines`. */
async function withPresentTerms(
  tx: Transaction,
  sendNames: boolean,
  entries: Entry[],
  lines: Buffer[][],
): Promise<Entry[]> {
  const [costs, projects] = await Promise.all([
    priceEntries(tx, entries, lines),
    sendNames ? describeProjects(tx, entries) : undefined,
  ])
  return entries.map((entry, index) => {
    const project = projects?.get(entry.projectId)
    const names = project ? { projectName: project.projectName, personName: project.personName } : null
    return { ...entry, names, costs: costs[index] ?? null }
  })
}

/** Returns the JSON of each item, in order, and the entries with the names and costs that are in it. */
export async function observationsToSend(
  tx: Transaction,
  { sendNames }: DestinationRow,
  entries: Entry[],
): Promise<{ entries: Entry[]; observations: Buffer[] }> {
  const lines = await findLines(tx, entries)
  const sending = await withPresentTerms(tx, sendNames, entries, lines)
  return { entries: sending, observations: completed(sending, lines) }
}

/** Returns the JSON of each item, in order, as it was sent. */
export async function observationsAsSent(
  tx: Transaction,
  { sendNames }: DestinationRow,
  entries: Entry[],
): Promise<Buffer[]> {
  const lines = await findLines(tx, entries)
  // A restore forgets the names and costs that an item was sent with, so the present ones are the best guess.
  const isForgotten = ({ code }: Entry): boolean => code === maybeSent
  const guesses = entries.some(isForgotten) ? await withPresentTerms(tx, sendNames, entries, lines) : []
  const asSent = entries.map((entry, index) => (isForgotten(entry) ? (guesses[index] as Entry) : entry))
  return completed(asSent, lines)
}

function completed(entries: Entry[], lines: Buffer[][]): Buffer[] {
  const observations: Buffer[] = []
  entries.forEach(({ places, names, costs }, index) => {
    const opening = names && Buffer.from(`${JSON.stringify(names).slice(0, -1)},`)
    lines[index]?.forEach((json, item) => {
      const priced = withCost(json, places[item] as number, costs)
      observations.push(opening ? Buffer.concat([opening, priced.subarray(1)]) : priced)
    })
  })
  return observations
}
