// A request is priced when it is sent, by the report's own rule, so that a destination's costs add up to Spend. The
// entry keeps those costs, because a read-back must look for what was sent, whatever the prices are by then.
import type { Transaction } from '../../db/connection.ts'
import type { Entry } from '../../db/exporters/outbox.ts'
import { describeProjects } from '../../db/exporters/payloads.ts'
import { loadPricing } from '../../db/usage/prices.ts'
import { listSubscriptions } from '../../db/usage/subscriptions.ts'
import type { Observation } from '../../protocol/exporters/contract.ts'
import type { Costs } from '../../protocol/exporters/outbox.ts'
import type { PricedRow } from '../../protocol/usage/prices.ts'
import { isBySubscription } from '../../protocol/usage/subscriptions.ts'

// Parsing every item would slow each send. These two tell from its text that an item needs no price.
const requestOpening = Array.from(Buffer.from('{"contract":1,"kind":"model_usage"'))
const ownCost = /"costAmount":\d[^,]*,"costCurrency":"USD","costSource":"(?:reported|calculated)"/

/** Returns each entry's costs at the present prices. `lines` has the JSON of each entry's items. */
export async function priceEntries(tx: Transaction, entries: Entry[], lines: Buffer[][]): Promise<(Costs | null)[]> {
  const [subscriptions, projects] = await Promise.all([listSubscriptions(tx), describeProjects(tx, entries)])
  const unpriced = entries.map(({ projectId, places }, index) => {
    const project = projects.get(projectId)
    const isSubscribed = project !== undefined && isBySubscription(subscriptions, project)
    return { isSubscribed, requests: requestsToPrice(places, lines[index] as Buffer[], isSubscribed) }
  })
  const rows = unpriced.flatMap(({ requests }) => [...requests.values()])
  const price = await loadPricing(tx, rows)
  return unpriced.map(({ isSubscribed, requests }) => {
    const costs: Costs = { usd: {}, isBySubscription: isSubscribed }
    for (const [place, row] of requests) {
      const cost = price(row)
      if (cost) costs.usd[place] = cost.usd
    }
    return Object.keys(costs.usd).length > 0 ? costs : null
  })
}

/** Returns by place the requests that have no recorded cost, or all requests if a subscription pays for them. */
function requestsToPrice(places: number[], lines: Buffer[], isSubscribed: boolean): Map<number, PricedRow> {
  const requests = new Map<number, PricedRow>()
  lines.forEach((json, index) => {
    if (!requestOpening.every((byte, at) => json[at] === byte)) return
    const text = json.toString()
    if (!isSubscribed && ownCost.test(text)) return
    const { occurredAt, fields }: Observation = JSON.parse(text)
    const envelope = { v: fields.source ? 'transcript' : 2, ts: occurredAt } as const
    requests.set(places[index] as number, Object.assign(fields, envelope))
  })
  return requests
}

/** Adds its cost to the JSON of the item at that place, if the entry has one for it. */
export function withCost(json: Buffer, place: number, costs: Costs | null): Buffer {
  const usd = costs?.usd[place]
  if (usd === undefined) return json
  const observation: Observation = JSON.parse(json.toString())
  // A subscription's requests add nothing to Spend, so their value goes beside the cost.
  const amounts = costs?.isBySubscription ? { costAmount: 0, subscriptionValue: usd } : { costAmount: usd }
  Object.assign(observation.fields, amounts, {
    costCurrency: 'USD',
    costSource: 'calculated',
    costAvailability: 'complete',
  })
  return Buffer.from(JSON.stringify(observation))
}
