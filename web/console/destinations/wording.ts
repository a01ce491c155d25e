import { inFlightNotice, type Stopped } from '../../../protocol/exporters/console.ts'
import { counted } from '../format.ts'

export function dropWarning(unsent: number): string {
  return unsent === 0 ? 'No item is waiting to be sent.' : `This drops ${counted(unsent, 'pending item')}.`
}

export function describeStop({ dropped, wasInFlight }: Stopped): string {
  const flight = inFlightNotice(wasInFlight)
  return `Dropped ${counted(dropped, 'pending item')}. ${flight}`
}
