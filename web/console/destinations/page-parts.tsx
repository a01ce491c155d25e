// What the pages of destinations share.
import type { VNode } from 'preact'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { Link } from '../address.tsx'

export interface TabProps {
  destination: Destination
  reload(): void
}

export const liveMs = 1500
export const toOverview = { destination: undefined, tab: undefined }

export function BackLink(): VNode {
  return (
    <Link to={toOverview} class="back" toTop>
      All destinations
    </Link>
  )
}
