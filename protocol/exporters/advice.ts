// What the console, the commands and `doctor` all say about a destination that is not simply delivering.
import { counted } from '../counted.ts'
import { explainCode, isAddressProblem } from './codes.ts'
import type { Concern, Destination } from './console.ts'

export const restoreAdvice =
  'Check that the approved projects are still the right ones, and that the old server has stopped. Then resume: new items go, and the unconfirmed ones are read back. Those that are not found go only when you resend them.'

/** This is for a restored destination that has no sidecar. */
export const otherKeyAdvice =
  'On a new machine, it starts only with the old sidecar-key.json. If that is lost, run "planhouse exporters rekey" and save the credentials again.'

export const placeQuestion = {
  question: 'Does the new address lead to the same place, or to another?',
  same: 'For a typo, or a service that has moved. Every item keeps its state, and nothing goes twice.',
  another: 'It has none of your data. Unsent items are dropped, and only what is recorded from now on goes.',
}

export type Remedy = 'install' | 'credentials' | 'address' | 'resume'

/** Says what ends a pause that has this code. */
export function pauseAdvice(code: string): { remedy: Remedy; text: string } {
  const waiting = 'Until then, items wait here.'
  if (code === 'restored') return { remedy: 'resume', text: restoreAdvice }
  if (code === 'exporter_missing') return { remedy: 'install', text: waiting }
  if (code === 'credentials_needed') return { remedy: 'credentials', text: waiting }
  const change = 'change the address and say that it is the same place'
  if (isAddressProblem(code)) return { remedy: 'address', text: `Nothing is lost. To go on, ${change}.` }
  if (code === 'wrong_project') {
    return { remedy: 'address', text: `Nothing is lost. Save the right credentials, or ${change}.` }
  }
  return { remedy: 'resume', text: 'Nothing is lost. Sending goes on when you save the credentials again, or resume.' }
}

export function describeConcern({ kind, items, code }: Concern, { hints, resending }: Destination): string {
  const some = counted(items, 'item')
  const cause = code ? explainCode(code, hints.codes) : ''
  switch (kind) {
    case 'unconfirmed':
      return `${some} may not have arrived. ${cause}`
    case 'missing':
      return `The destination accepted ${some}, but does not return them. It may have lost them, be far behind, or hide old ones.`
    case 'mismatched':
      return `The destination holds ${some} with other values than were sent, or more than once. Its totals may differ from the report's.`
    case 'rejected':
      return `The destination rejected ${some} for good. ${cause}`
    case 'read_back_failing':
      return `Reading back fails, so ${some} cannot be confirmed${resending > 0 ? ', and the resend waits' : ''}. ${cause}`
  }
}

/** Says what the report has and the destination does not, although nothing has gone wrong. */
export function describeKeptBack({ held, lateTotals }: Destination): string[] {
  const wait = 'A request goes once its laptop has read on ten minutes past it, and a turn of wld once it has finished.'
  return [
    held > 0 && `Not final yet: ${counted(held, 'item')}. ${wait}`,
    lateTotals > 0 &&
      `Grown after export: ${counted(lateTotals, 'item')}. The report has the growth, which is not sent.`,
  ].filter((sentence) => sentence !== false)
}

type Resend = Pick<Destination, 'canReadBack' | 'condition'>

export function resendWarning({ canReadBack }: Resend, withoutReadBack: boolean): string {
  if (withoutReadBack || canReadBack === false) {
    const reason = withoutReadBack ? 'Nothing is read back' : 'This exporter cannot read back'
    return `${reason}, so every item is sent again. If one did arrive, the destination counts it twice.`
  }
  const condition = canReadBack ? '' : ', if the exporter can do that'
  return `Each item is read back once more${condition}, and sent again if it is not found. That does not prove that it was lost: if it is only late, the destination counts it twice.`
}

export function describeResend(items: number, { canReadBack, condition }: Resend, withoutReadBack: boolean): string {
  const when = condition === 'paused' ? 'Once the destination is resumed, the' : 'The'
  const unless = withoutReadBack || canReadBack === false ? '' : ', except for those that a read-back finds'
  return `${when} sidecar will send ${counted(items, 'item')} again${unless}.`
}
