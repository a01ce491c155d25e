import { entryOf } from '../protocol/maps.ts'
import type { Item } from '../protocol/session/model.ts'

export interface SubagentWork {
  /** Its name or task, which the viewer shows on its fold. */
  label: string
  /** The call that started it, if that is known. It may be another subagent's. */
  call: Item | undefined
  items: Item[]
}

// An id starts with the number of its segment, and no Session has this many.
const firstNumber = 1000

/** Puts each subagent's items after the call that started it, or else where its time falls. */
export function withSubagents(items: Item[], subagents: SubagentWork[]): Item[] {
  const following = new Map<Item | undefined, [SubagentWork, number][]>()
  for (const [index, subagent] of subagents.entries()) {
    const start = subagent.items[0]?.time ?? ''
    const call = subagent.call ?? items.findLast(({ time = '' }) => time <= start) ?? items.at(-1)
    entryOf(following, call, () => []).push([subagent, index + 1])
  }
  const all: Item[] = []
  const addAfter = (call: Item | undefined, abandoned: true | undefined): void => {
    for (const [{ label, items: own }, number] of following.get(call) ?? []) {
      for (const item of own) {
        // Each subagent's ids start with a number of its own, so they stay as the Session grows.
        const id = item.id.replace(/^\d+/, String(firstNumber + number))
        // A subagent's prompt comes from the agent that started it.
        const speaker = item.kind === 'user' ? (call?.speaker ?? item.speaker) : 'Subagent'
        add(item, { ...item, id, speaker, subagent: label, abandoned: abandoned ?? item.abandoned })
      }
    }
  }
  const add = (item: Item, shown: Item): void => {
    all.push(shown)
    addAfter(item, shown.abandoned)
  }
  addAfter(undefined, undefined)
  for (const item of items) add(item, item)
  return all
}
