import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { itemStates } from '../../protocol/exporters/outbox.ts'
import { firstItems, halves, splitByResult } from './entries.ts'
import { withoutRepeats } from './same-place.ts'
import { advance, endConsent, transitions } from './states.ts'

const now = new Date(0)
const stored = { state: 'stored', block: 1, places: [0], code: null, reads: 0, wasSent: false, isWithdrawn: false }

/** Takes an item through events that its state allows, chosen by the numbers, and reports each step. */
function walk(choices, report) {
  let entry = stored
  for (const choice of choices) {
    // Consent can end in any state, and `endConsent` picks the event.
    const own = Object.keys(transitions[entry.state]).filter((it) => !/consent_ended|resend_cancelled/.test(it))
    const events = entry.state === 'stored' ? own : [...own, 'end']
    const event = events[choice % events.length]
    const details = ['accepted', 'uncertain'].includes(event) ? { code: event } : {}
    const [next = stored] = event === 'end' ? endConsent(entry, now) : advance(entry, event, now, details)
    report(event, next, entry)
    entry = next
  }
}

const forAnyWalk = (check) =>
  fc.assert(fc.property(fc.array(fc.nat(), { maxLength: 40, size: 'max' }), check), { numRuns: 2000 })

test('an item that may have arrived is sent again only after the owner has ordered that', () => {
  forAnyWalk((choices) => {
    let [mayHaveArrived, isOrdered, isRestored] = [false, false, false]
    walk(choices, (event, next, entry) => {
      // After a restore, the queue finds each such item unconfirmed again; e2e/exporters/restore.test.ts shows that.
      if (next.state === 'stored' && isRestored) mayHaveArrived = false
      if (event === 'call_started' && mayHaveArrived && !isOrdered) throw new Error(`Sent again from ${entry.state}`)
      if (['accepted', 'uncertain', 'restored'].includes(event) && next.state !== 'stored') {
        ;[mayHaveArrived, isOrdered] = [true, false]
      }
      if (event === 'accepted' || event === 'uncertain') expect(next.state).not.toBe('stored')
      if (event === 'resend_ordered' || event === 'resend_forced') isOrdered = true
      isRestored ||= event === 'restored'
    })
  })
})

test('once consent has ended, an item is not sent unless it is queued or resent anew', () => {
  forAnyWalk((choices) => {
    let hasEnded = false
    walk(choices, (event, next) => {
      if (event === 'call_started' && hasEnded) throw new Error('Sent without consent')
      if (event === 'end') hasEnded = true
      if (next.state === 'stored' || event === 'resend_ordered' || event === 'resend_forced') hasEnded = false
    })
  })
})

test('an item that waits for the sidecar always has a time at which it is due', () => {
  forAnyWalk((choices) =>
    walk(choices, (_event, { state, dueAt }) => {
      if (['pending', 'sending', 'resending', 'held'].includes(state) && !dueAt) throw new Error(`Stuck in ${state}`)
    }),
  )
})

test('an event that the table does not allow is refused', () => {
  expect(() => advance({ ...stored, state: 'confirmed' }, 'call_started', now)).toThrow('confirmed')
})

test('the diagram in the docs shows every change of state, and no other', () => {
  const drawn = [...readFileSync('docs/exporters.md', 'utf8').matchAll(/^ +(\w+) --> (\w+): (.+)$/gm)].flatMap(
    ([, from, to, events]) => events.split(', ').map((event) => `${from} ${event} ${to}`),
  )
  const changes = Object.entries(transitions).flatMap(([from, events]) =>
    Object.entries(events).flatMap(([event, to]) => (to === from ? [] : `${from} ${event} ${to}`)),
  )
  expect(drawn.sort()).toEqual(changes.sort())
})

const places = fc.uniqueArray(fc.nat(20), { minLength: 1 })
const placesIn = (entries) => entries.flatMap((it) => it.places).sort((a, b) => a - b)

test('cutting an entry loses no item and repeats none', () => {
  const property = fc.property(places, fc.integer({ min: 1, max: 25 }), (own, cut) => {
    const entry = { ...stored, places: own }
    const { taken, rest } = firstItems([entry], cut)
    const parts = splitByResult(
      entry,
      own.map((place) => ({ code: place % 3 })),
    )
    for (const entries of [[...taken, ...rest], halves(entry), parts.map(([part]) => part)]) {
      expect(placesIn(entries)).toEqual(placesIn([entry]))
    }
    for (const [part, { code }] of parts) expect(part.places.every((place) => place % 3 === code)).toBe(true)
  })
  fc.assert(property)
})

test('where two targets turn out to be one, an item that went to either does not wait to be sent', () => {
  const entry = fc.record({ block: fc.constant(1), places, state: fc.constantFrom(...itemStates) })
  const property = fc.property(entry, entry, (ours, theirs) => {
    const merged = withoutRepeats([ours, theirs], 1)
    expect(new Set(placesIn(merged))).toEqual(new Set(placesIn([ours, theirs])))
    const waits = ({ state }) => ['pending', 'refused', 'held'].includes(state)
    const gone = placesIn([ours, theirs].filter((it) => !waits(it)))
    expect(placesIn(merged.filter(waits)).filter((place) => gone.includes(place))).toEqual([])
  })
  fc.assert(property)
})
